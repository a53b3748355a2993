"""Checkpoints around each turn, and the entry point of this package."""

import asyncio
import logging
from typing import TYPE_CHECKING, Any

from attrs import evolve

from threadhost.errors import HostError, as_host_error
from threadhost.features.review import records
from threadhost.features.review.changes import Changes, ChangeViewer, FileVersions, overlap_warning
from threadhost.features.review.git import work_tree_of
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.reported import reported_edits
from threadhost.features.review.reverter import Reverted, Reverter
from threadhost.features.review.work_trees import WorkTree, WorkTrees, close_late
from threadhost.model.thread import Json, Thread, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.errands import Errands
from threadhost.runtime.feature import Feature

if TYPE_CHECKING:
    from threadhost.services import Services

log = logging.getLogger(__name__)


class Review(Feature):
    def __init__(self, services: "Services") -> None:
        self.work_trees = WorkTrees(services.state_dir)
        self._reader = services.threads.reader
        self._viewer = ChangeViewer(services.threads, self.work_trees)
        self._reverter = Reverter(services.threads, self.work_trees, services.buffers)
        self._errands = Errands()
        self._at_work: dict[str, WorkTree] = {}

    # For the frontends

    async def changes(self, thread_id: str, turn_id: str | None = None) -> Changes:
        """Of one turn, or of the whole thread."""
        return await self._viewer.changes(thread_id, turn_id)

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
        return await self._errands.finish(self._reverter.revert(thread_id, turn_id, paths, hunks, onward))

    async def undo(self, thread_id: str, revert_id: str | None = None) -> Reverted:
        return await self._errands.finish(self._reverter.undo(thread_id, revert_id))

    # Hooks

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if not thread.run or not (root := work_tree_of(thread.state.thread.cwd)):
            return
        work_tree = self._at_work[thread.id] = self.work_trees[root]
        work_tree.working[thread.id] = work_tree.note_writer(thread.id)
        taking = asyncio.create_task(work_tree.take(thread))
        either: list[asyncio.Future[Any]] = [taking, thread.run.stop]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            taking.cancel()
            await asyncio.gather(taking, return_exceptions=True)
        if taking.cancelled():
            return
        if error := taking.exception():
            text = f"No checkpoint was taken, so this turn cannot be reverted: {as_host_error(error).message}"
            thread.state.notice(turn.id, "checkpointFailed", text)
        elif not work_tree.leaves_out(thread.state.thread.cwd):
            self._close_previous(thread, turn, root, taking.result())
            records.put_span(thread.state, turn.index, TurnCheckpoints(root=root, before=taking.result()))

    def _close_previous(self, thread: ThreadActor, turn: Turn, root: str, checkpoint: str) -> None:
        for index in reversed(range(turn.index)):
            if span := records.span_of(thread.state.memo, index):
                if span.root == root:
                    close_late(thread, index, checkpoint)
                return

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        state = thread.state
        span = records.span_of(state.memo, turn.index)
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

    async def thread_deleted(self, thread: Thread, memo: Json) -> None:
        for root in memo.get(records.ROOTS, []):
            try:
                await self.work_trees[root].do(lambda checkpoints: checkpoints.release(thread.id))
            except HostError as problem:
                log.warning("Cannot free the checkpoints of thread %s: %s", thread.id, problem)

    async def close(self) -> None:
        await self._errands.close()
