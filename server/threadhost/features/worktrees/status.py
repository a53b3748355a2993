"""A worktree against its base: how far apart they are, and in what."""

import contextlib
from pathlib import Path

from threadhost.errors import HostError
from threadhost.features.review.changes import Changes, FileVersions
from threadhost.features.review.diffs import patches
from threadhost.features.review.git import Git
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.features.review.versions import Change, Version, is_binary
from threadhost.features.worktrees import cleanup, publishing
from threadhost.features.worktrees.git import SUBMODULE, snapshot
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.features.worktrees.trees import Entry, differences
from threadhost.features.worktrees.wording import listed
from threadhost.model.worktree import WorktreeStatus


class _UserObjects(ShadowRepository):
    """The objects of the user's own repository, for the code that makes diffs of checkpoints."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.folder = Path(git.folder)


async def status(tree: OpenWorktree, proposed: str) -> WorktreeStatus:
    source, own, name = tree.source, tree.own, tree.worktree.branch
    base, tip = tree.worktree.base, None
    with contextlib.suppress(HostError):
        base, tip = await tree.base()
    head = await (own.commit_of("HEAD") if tree.exists else source.commit_of(f"refs/heads/{name}"))
    uncommitted = await own.uncommitted() if tree.exists else []
    ahead = behind = 0
    changed = set(uncommitted)
    if head and tip:
        behind, ahead = map(int, (await source.git("rev-list", "--left-right", "--count", f"{tip}...{head}")).split())
        if tree.exists:
            changed = set(await own.paths("diff", "--name-only", "--no-renames", await _start(tree, tip), "--"))
            changed |= set(await own.paths("ls-files", "--others", "--exclude-standard"))
    record, work = tree.records.read(), await cleanup.unlanded_work(tree)
    if tree.exists and head == record.own_commit and ahead:
        proposed = await own.message_of(head)
    parts = [f"{ahead} ahead, {behind} behind {base}" if ahead or behind else f"level with {base}"]
    parts = (parts if tip else ["no base branch"]) + [f"{len(uncommitted)} uncommitted"] * bool(uncommitted)
    can_push = tree.exists and bool(await publishing.remote_for(tree, base))
    return WorktreeStatus(
        branch=(await own.branch() if tree.exists else None) or name,
        base=base,
        ahead=ahead,
        behind=behind,
        uncommitted=len(uncommitted),
        changed_files=len(changed),
        summary=", ".join(parts) if tree.exists else "discarded" if tree.worktree.removed else "its folder is gone",
        message=proposed,
        can_undo=tree.records.landing() is not None,
        can_push=can_push,
        can_open_pull_request=can_push and bool(publishing.gh_program(tree)),
        problem=record.problem,
        keep_reason=work and f"It has {work}.",
    )


async def _start(tree: OpenWorktree, tip: str) -> str:
    """The newest commit of the base that the worktree's files include, also while a merge is open."""
    merging = await tree.own.commit_of("MERGE_HEAD")
    return await tree.own.git("merge-base", tip, "HEAD", *filter(None, [merging]), allow=[1]) or tip


async def _differences(tree: OpenWorktree) -> list[Change]:
    tree.require_folder()
    start = await _start(tree, (await tree.base())[1])

    def compare(git: Git) -> list[Change]:
        found = differences(git, start, snapshot(git))
        return [Change(path, _version(git, old), _version(git, new)) for path, (old, new) in found.items()]

    return await tree.own.do(compare)


def _version(git: Git, entry: Entry | None) -> Version | None:
    if entry and entry.mode == SUBMODULE:
        text = f"Subproject commit {entry.id}\n".encode()
        return Version(int(SUBMODULE, 8), git.line("hash-object", "-w", "--stdin", feed=[text]))
    return Version(int(entry.mode, 8), entry.id) if entry else None


async def changes(tree: OpenWorktree) -> Changes:
    found = await _differences(tree)
    made = await tree.own.do(lambda git: patches(_UserObjects(git), found))
    too_long = [patch.change.path for patch in made if patch.too_long]
    warnings = [f"Too long to show as a diff: {listed(too_long)}."] if too_long else []
    return Changes(root=tree.worktree.path, files=[it.shown() for it in made], revertible=False, warnings=warnings)


async def file(tree: OpenWorktree, path: str) -> FileVersions:
    """Both sides as a checkout would have them, so after the user's filters."""
    if not (change := next((change for change in await _differences(tree) if change.name == path), None)):
        raise HostError("notFound", f"{path!r} is not among the changes")

    def read(git: Git) -> FileVersions:
        sides = {name: side for name, side in (("before", change.before), ("after", change.after)) if side}
        texts = {name: git("cat-file", "--filters", f"--path={change.path}", side.id) for name, side in sides.items()}
        if any(map(is_binary, texts.values())):
            raise HostError("refused", f"{path} is a binary file")
        return FileVersions(**{name: text.decode(errors="replace") for name, text in texts.items()})

    return await tree.own.do(read)
