"""A fork's checkpoints, and the files of a fork that has a worktree of its own."""

import os
from collections.abc import Iterable

from attrs import evolve

from threadhost.features.forks.history import ForkHistory
from threadhost.features.review import records
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.git import is_work_tree, split
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.revert import RevertPlan, carry_out
from threadhost.features.review.work_trees import WorkTrees
from threadhost.runtime.actor import ThreadActor

Records = dict[int, TurnCheckpoints]


class InheritedCheckpoints:
    """Lets a fork hold the checkpoints of the turns that it keeps. Each method gives their records, by new index."""

    def __init__(self, work_trees: WorkTrees, source: ThreadActor, kept: ForkHistory, fork_id: str) -> None:
        self._work_trees = work_trees
        self._source = source
        self._kept = kept
        self._fork_id = fork_id
        self._known = records.all_checkpoints(source.state)

    async def in_same_folder(self, root: str) -> Records:
        if own := await self._kept_in(root):
            await self._work_trees[root].do(lambda checkpoints: checkpoints.shadow.hold(self._fork_id, _ids(own)))
        return own

    async def in_worktree(self, root: str, worktree: str) -> Records:
        """The worktree is given the files as they were at the fork's point."""
        own = await self._kept_in(root)
        point = self._checkpoint_at_fork(root, own) or await self._work_trees[root].take(self._source)

        def populate_worktree(checkpoints: Checkpoints, origin: Checkpoints) -> None:
            changes = checkpoints.between(self._copy(origin, checkpoints, [point, *_ids(own)]), point).changes
            carry_out(checkpoints.shadow, RevertPlan([it for it in changes if not _is_nested(root, it.path)]))

        async with self._work_trees[root].held() as origin:
            await self._work_trees[worktree].do(lambda checkpoints: populate_worktree(checkpoints, origin))
        return {index: evolve(record, root=worktree) for index, record in own.items()}

    async def in_moved_folder(self, new_root: str) -> Records:
        """Nothing, unless the folder looks like the same project. No file is written."""
        root = self._known[max(self._known)].root if self._known else new_root
        if root == new_root:
            return await self.in_same_folder(root)
        if not (own := await self._kept_in(root)):
            return {}

        def carry_over(checkpoints: Checkpoints, origin: Checkpoints) -> bool:
            if same := _looks_alike(origin, own[max(own)].ids[1], new_root):
                self._copy(origin, checkpoints, _ids(own))
            return same

        async with self._work_trees[root].held() as origin:
            same = await self._work_trees[new_root].do(lambda checkpoints: carry_over(checkpoints, origin))
        return {index: evolve(record, root=new_root) for index, record in own.items() if same}

    def _copy(self, origin: Checkpoints, target: Checkpoints, ids: Iterable[str]) -> str:
        """Returns a checkpoint of the target as it is."""
        present, wanted = target.take(self._fork_id), set(ids)
        target.shadow.copy_from(origin.shadow, wanted, present)
        target.shadow.hold(self._fork_id, wanted)
        return present

    async def _kept_in(self, root: str) -> Records:
        return {
            new: await self._work_trees.closed(self._source, old, record)
            for new, old in enumerate(self._kept.indexes)
            if (record := self._known.get(old)) and record.root == root
        }

    def _checkpoint_at_fork(self, root: str, own: Records) -> str | None:
        """None for the files as they are now."""
        if self._kept.is_all:
            return None
        if last := own.get(len(self._kept.history) - 1):
            return last.after
        following = self._known.get(len(self._kept.history))
        return following.before if following and following.root == root else None


def _ids(own: Records) -> set[str]:
    return {id for record in own.values() for id in record.ids}


def _looks_alike(checkpoints: Checkpoints, id: str, folder: str) -> bool:
    """Whether the folder has most of the checkpoint's files."""
    paths = split(checkpoints.shadow.git("ls-tree", "-rz", "--name-only", id))
    return 2 * sum(os.path.lexists(os.path.join(folder, path)) for path in paths) > len(paths) or not paths


def _is_nested(root: str, path: str) -> bool:
    """Git could not check a submodule out into a folder that has files."""
    return any(is_work_tree(os.path.join(root, folder)) for folder in folders_above(path))
