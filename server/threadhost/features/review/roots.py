"""Which folder a thread's checkpoints cover."""

import contextlib
import os

from threadhost.errors import HostError
from threadhost.features.review.git import is_work_tree, work_tree_of
from threadhost.model.thread import Thread

MAX_REPOSITORIES = 32


def root_of(folder: str) -> str | None:
    """The top of the work tree that holds `folder`, or the folder itself if it holds repositories."""
    if top := work_tree_of(folder):
        return top
    if not repositories_in(folder):
        return None
    return None if (real := os.path.realpath(folder)) == os.path.realpath(os.path.expanduser("~")) else real


def repositories_in(folder: str) -> list[str]:
    """The names of the repositories that lie directly in the folder."""
    with contextlib.suppress(OSError), os.scandir(folder) as children:
        folders = (child for child in children if child.is_dir(follow_symlinks=False) and child.name[0] != ".")
        return [child.name for child in folders if is_work_tree(child.path)]
    return []


def require_few_repositories(root: str) -> None:
    if not is_work_tree(root) and len(repositories_in(root)) > MAX_REPOSITORIES:
        raise HostError("refused", f"{root} holds more than {MAX_REPOSITORIES} repositories. Work in one of them.")


def require_present(thread: Thread, folder: str) -> None:
    """Refuse work in a folder of the thread's that was moved or deleted, and say how to go on."""
    if not os.path.isdir(folder):
        raise HostError(
            "folderMissing",
            f"The thread's folder, {folder}, is gone. If it was moved, run `threadhost fork {thread.id[:8]}` in the"
            " new place to go on there, or put a link at the old path.",
        )
