"""Git worktrees for threads. These calls block, and run nothing that the user's git configuration names."""

import contextlib
import os
from pathlib import Path

from threadhost.errors import HostError
from threadhost.features.review.git import Git, GitFailed, split, work_tree_of
from threadhost.model.worktree import Worktree


def _git(folder: str) -> Git:
    """A checkout and a status would otherwise run the user's smudge and clean filters."""
    keys = split(Git.of_user(folder)("config", "-z", "--name-only", "--get-regexp", r"^filter\.", allow=[1]))
    drivers = {key.rpartition(".")[0] for key in keys}
    off = {"clean": "", "smudge": "", "process": "", "required": "false"}
    return Git.of_user(folder, {f"{driver}.{name}": value for driver in drivers for name, value in off.items()})


def create(home: Path, name: str, cwd: str, repository: str | None = None) -> tuple[Worktree, str]:
    """A worktree on a new branch at the commit that `cwd` is on, and the folder in it that stands for `cwd`."""
    top = work_tree_of(cwd)
    if top is None:
        raise HostError("refused", f"A worktree needs a git repository, and {cwd} is not in one")
    git = Git.of_user(top)
    commit = git.line("rev-parse", "--quiet", "--verify", "HEAD^{commit}", allow=[1])
    if not commit:
        raise HostError("refused", f"A worktree needs a commit to start from, and {top} has none yet")
    repository = repository or top
    path = os.path.realpath(home / "worktrees" / f"{os.path.basename(repository)}-{name}")
    worktree = Worktree(path=path, branch=f"threadhost/{name}", repository=repository)
    git("worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", worktree.branch, path, commit)
    try:
        # Apart from `worktree add`, since the new branch can bring in configuration of its own.
        _git(path)("read-tree", "--reset", "-u", "HEAD")
        inside = os.path.normpath(os.path.join(path, os.path.relpath(os.path.realpath(cwd), top)))
        os.makedirs(inside, exist_ok=True)
    except (GitFailed, OSError):
        remove(worktree)
        raise
    return worktree, inside


def holds_work(worktree: Worktree) -> bool:
    """Any file that its commit lacks, ignored ones too, or a commit that only its own branch has."""
    if not os.path.exists(worktree.path):
        return False
    git = _git(worktree.path)
    # `status` would go into a submodule, whose configuration may name filters, and cannot see into marked files.
    for row in split(git("ls-files", "-z", "--stage", "-v")):
        about, _, name = row.partition("\t")
        tag, mode, *_ = about.split()
        whole = os.path.join(worktree.path, name)
        if mode == "160000" and os.path.isdir(whole) and os.listdir(whole):
            return True
        if tag != "H" and os.path.lexists(whole):
            return True
    if git("status", "--porcelain", "--untracked-files=normal", "--ignored", "--ignore-submodules=dirty"):
        return True
    return _has_own_commits(git, worktree, "HEAD")


def remove(worktree: Worktree) -> None:
    """With all that is in it. The branch stays if it has commits that no other has."""
    git = Git.of_user(worktree.repository)
    git("worktree", "remove", "--force", worktree.path)
    with contextlib.suppress(GitFailed):  # It was renamed or deleted, or is checked out somewhere else.
        if not _has_own_commits(git, worktree, f"refs/heads/{worktree.branch}"):
            git("branch", "--quiet", "-D", worktree.branch)


def _has_own_commits(git: Git, worktree: Worktree, tip: str) -> bool:
    others = [f"--exclude={worktree.branch}", "--branches", "--tags", "--remotes"]
    return bool(git("rev-list", "--max-count=1", tip, "--not", *others, "--"))
