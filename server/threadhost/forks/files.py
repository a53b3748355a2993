"""A fork's checkpoints, and the files of a fork that has a worktree of its own."""

import os

from attrs import evolve

from threadhost.forks.history import Kept
from threadhost.live.thread import LiveThread
from threadhost.review import records
from threadhost.review.checkpoints import Checkpoints
from threadhost.review.git import is_work_tree
from threadhost.review.ignores import folders_above
from threadhost.review.records import Span
from threadhost.review.revert import Plan, carry_out
from threadhost.review.sites import Sites


async def inherit(
    sites: Sites, source: LiveThread, kept: Kept, fork_id: str, root: str, moved_to: str | None
) -> dict[int, Span]:
    """Let the fork hold the checkpoints of the turns that it keeps. Returns their spans, by their new index.

    `root` is the source's work tree. If the fork has `moved_to` another, that is given the files of the fork's point.
    """
    known = {index: span for index, span in records.spans_of(source.journal.memo).items() if span.root == root}
    spans = {new: await sites.closed(source, old, known[old]) for new, old in enumerate(kept.indexes) if old in known}
    ids = {id for span in spans.values() for id in (span.before, span.after) if id}
    if not moved_to:
        if ids:
            await sites[root].do(lambda checkpoints: checkpoints.vault.hold(fork_id, ids))
        return spans
    point = _checkpoint_at(kept, known, spans) or await sites[root].take(source)

    def furnish(checkpoints: Checkpoints, origin: Checkpoints) -> None:
        start = checkpoints.take(fork_id)
        checkpoints.vault.copy_from(origin.vault, {point, *ids}, present=start)
        checkpoints.vault.hold(fork_id, ids)
        changes = checkpoints.between(start, point).changes
        carry_out(checkpoints.vault, Plan([change for change in changes if not _is_nested(root, change.path)]))

    async with sites[root].held() as origin:
        await sites[moved_to].do(lambda checkpoints: furnish(checkpoints, origin))
    return {index: evolve(span, root=moved_to) for index, span in spans.items()}


def _checkpoint_at(kept: Kept, known: dict[int, Span], spans: dict[int, Span]) -> str | None:
    """None for the files as they are now."""
    if kept.is_all:
        return None
    if last := spans.get(len(kept.history) - 1):
        return last.after
    following = known.get(len(kept.history))
    return following.before if following else None


def _is_nested(root: str, path: str) -> bool:
    """Git could not check a submodule out into a folder that has files."""
    return any(is_work_tree(os.path.join(root, folder)) for folder in folders_above(path))
