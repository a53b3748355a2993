"""A fork's checkpoints, and the files of a fork that has a worktree of its own."""

import os

from attrs import evolve

from threadhost.features.forks.history import ForkHistory
from threadhost.features.review import records
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.git import is_work_tree
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.revert import RevertPlan, carry_out
from threadhost.features.review.work_trees import WorkTrees
from threadhost.runtime.actor import ThreadActor


async def inherit(
    work_trees: WorkTrees, source: ThreadActor, kept: ForkHistory, fork_id: str, root: str, moved_to: str | None
) -> dict[int, TurnCheckpoints]:
    """Let the fork hold the checkpoints of the turns that it keeps. Returns their spans, by their new index.

    `root` is the source's work tree. If the fork has `moved_to` another, that is given the files of the fork's point.
    """
    known = {index: span for index, span in records.spans_of(source.state).items() if span.root == root}
    spans = {
        new: await work_trees.closed(source, old, known[old]) for new, old in enumerate(kept.indexes) if old in known
    }
    ids = {id for span in spans.values() for id in (span.before, span.after) if id}
    if not moved_to:
        if ids:
            await work_trees[root].do(lambda checkpoints: checkpoints.shadow.hold(fork_id, ids))
        return spans
    point = _checkpoint_at(kept, known, spans) or await work_trees[root].take(source)

    def populate_worktree(checkpoints: Checkpoints, origin: Checkpoints) -> None:
        start = checkpoints.take(fork_id)
        checkpoints.shadow.copy_from(origin.shadow, {point, *ids}, present=start)
        checkpoints.shadow.hold(fork_id, ids)
        changes = checkpoints.between(start, point).changes
        carry_out(checkpoints.shadow, RevertPlan([change for change in changes if not _is_nested(root, change.path)]))

    async with work_trees[root].held() as origin:
        await work_trees[moved_to].do(lambda checkpoints: populate_worktree(checkpoints, origin))
    return {index: evolve(span, root=moved_to) for index, span in spans.items()}


def _checkpoint_at(
    kept: ForkHistory, known: dict[int, TurnCheckpoints], spans: dict[int, TurnCheckpoints]
) -> str | None:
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
