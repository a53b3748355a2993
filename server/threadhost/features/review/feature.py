"""Checkpoints around each turn, and the entry point of this package."""

import logging
from pathlib import Path

from attrs import evolve

from threadhost.errors import HostError, as_host_error
from threadhost.features.review import records
from threadhost.features.review.changes import Changes, ChangeViewer, FileVersions, overlap_warning
from threadhost.features.review.git import work_tree_of
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.reported import reported_edits
from threadhost.features.review.reverter import Reverted, Reverter
from threadhost.features.review.work_trees import WorkTree, WorkTrees, close_late
from threadhost.features.workspace.documents import Buffers
from threadhost.model.thread import Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver
from threadhost.runtime.registry import ThreadRegistry

log = logging.getLogger(__name__)


class Review(TurnObserver):
    """Takes a checkpoint before and after each turn, shows the difference, and takes it back."""

    def __init__(self, threads: ThreadRegistry, buffers: Buffers, state_dir: Path) -> None:
        self.work_trees = WorkTrees(state_dir)
        self._reader = threads.reader
        self._tasks = threads.context.tasks
        self._viewer = ChangeViewer(threads, self.work_trees)
        self._reverter = Reverter(threads, self.work_trees, buffers)
        self._at_work: dict[str, WorkTree] = {}

    async def changes(self, thread_id: str, turn_id: str | None = None, onward: bool = False) -> Changes:
        """The changes of one turn, with `onward` of the later ones too, or of the whole thread."""
        return await self._viewer.changes(thread_id, turn_id, onward)

    async def newest_changing_turn(self, thread: ThreadActor) -> Turn | None:
        return await self._viewer.newest_changing_turn(thread)

    async def require_revertible(self, thread_id: str, turn_id: str) -> None:
        """Raise whatever would refuse a revert from this turn onward."""
        await self._reverter.require_revertible(thread_id, turn_id)

    async def file(self, thread_id: str, path: str, turn_id: str | None = None) -> FileVersions:
        return await self._viewer.file(thread_id, path, turn_id)

    async def revert(
        self,
        thread_id: str,
        turn_id: str,
        paths: list[str] | None = None,
        hunks: list[str] | None = None,
        onward: bool = False,
    ) -> Reverted:
        return await self._tasks.submit(self._reverter.revert(thread_id, turn_id, paths, hunks, onward))

    async def undo(self, thread_id: str, revert_id: str | None = None) -> Reverted:
        return await self._tasks.submit(self._reverter.undo(thread_id, revert_id))

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if not (root := work_tree_of(thread.state.thread.cwd)):
            return
        work_tree = self._at_work[thread.id] = self.work_trees[root]
        work_tree.working[thread.id] = work_tree.note_writer(thread.id)
        try:
            before = await work_tree.take(thread)
        except Exception as error:
            text = f"No checkpoint was taken, so this turn cannot be reverted: {as_host_error(error).message}"
            thread.state.notice(turn.id, "checkpointFailed", text)
            return
        if not work_tree.leaves_out(thread.state.thread.cwd):
            self._close_previous(thread, turn, root, before)
            records.put_span(thread.state, turn.index, TurnCheckpoints(root=root, before=before))

    def _close_previous(self, thread: ThreadActor, turn: Turn, root: str, checkpoint: str) -> None:
        for index in reversed(range(turn.index)):
            if span := records.span_of(thread.state, index):
                if span.root == root:
                    close_late(thread, index, checkpoint)
                return

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        state = thread.state
        span = records.span_of(state, turn.index)
        if span is None:
            own = (entry for entry in state.entries.values() if entry.turn_id == turn.id)
            if edits := reported_edits(own, state.thread.cwd):
                state.update_turn(turn.id, changed_files=len(edits))
            return
        work_tree = self.work_trees[span.root]
        try:
            after = await work_tree.take(thread)
            span = evolve(span, after=after, others=sorted(work_tree.working.pop(thread.id)))
            records.put_span(state, turn.index, span)
            found = await work_tree.do(lambda checkpoints: checkpoints.between(span.before, after))
        except HostError as problem:
            state.notice(turn.id, "checkpointFailed", f"The checkpoint after this turn failed: {problem.message}")
            return
        state.update_turn(turn.id, changed_files=len(found.changes))
        if span.others and found.changes:
            state.notice(turn.id, "sharedFolder", overlap_warning(self._reader, span.others))

    def turn_ended(self, thread: ThreadActor, turn: Turn) -> None:
        if work_tree := self._at_work.pop(thread.id, None):
            work_tree.working.pop(thread.id, None)

    async def free_checkpoints(self, thread: ThreadActor) -> None:
        """Drop the checkpoints of a thread that has been deleted."""
        for root in records.roots_of(thread.state):
            try:
                await self.work_trees[root].do(lambda checkpoints: checkpoints.release(thread.id))
            except HostError as problem:
                log.warning("Cannot free the checkpoints of thread %s: %s", thread.id, problem)
