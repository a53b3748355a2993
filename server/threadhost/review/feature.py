"""Checkpoints around each turn, and the door to everything else in this package."""

import asyncio
import logging
from typing import TYPE_CHECKING, Any

from attrs import evolve

from threadhost.live.errands import Errands
from threadhost.live.feature import Feature
from threadhost.live.thread import LiveThread
from threadhost.problems import Problem, as_problem
from threadhost.review import records
from threadhost.review.changes import Changes, Sides, Viewer, overlap_warning
from threadhost.review.git import work_tree_of
from threadhost.review.records import Span
from threadhost.review.reported import reported_edits
from threadhost.review.reverter import Reverted, Reverter
from threadhost.review.sites import Site, Sites, close_late
from threadhost.threads.model import Json, Thread, Turn

if TYPE_CHECKING:
    from threadhost.services import Services

log = logging.getLogger(__name__)


class Review(Feature):
    def __init__(self, services: "Services") -> None:
        self.sites = Sites(services.state_dir)
        self._reader = services.threads.reader
        self._viewer = Viewer(services.threads, self.sites)
        self._reverter = Reverter(services.threads, self.sites, services.buffers)
        self._errands = Errands()
        self._at_work: dict[str, Site] = {}

    # For the faces

    async def changes(self, thread_id: str, turn_id: str | None = None) -> Changes:
        """Of one turn, or of the whole thread."""
        return await self._viewer.changes(thread_id, turn_id)

    async def file(self, thread_id: str, path: str, turn_id: str | None = None) -> Sides:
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

    async def before_turn(self, thread: LiveThread, turn: Turn) -> None:
        if not thread.run or not (root := work_tree_of(thread.journal.thread.cwd)):
            return
        site = self._at_work[thread.id] = self.sites[root]
        site.working[thread.id] = site.disturb(thread.id)
        taking = asyncio.create_task(site.take(thread))
        either: list[asyncio.Future[Any]] = [taking, thread.run.stop]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            taking.cancel()
            await asyncio.gather(taking, return_exceptions=True)
        if taking.cancelled():
            return
        if error := taking.exception():
            text = f"No checkpoint was taken, so this turn cannot be reverted: {as_problem(error).message}"
            thread.journal.notice(turn.id, "checkpointFailed", text)
        elif not site.leaves_out(thread.journal.thread.cwd):
            self._close_previous(thread, turn, root, taking.result())
            records.put_span(thread.journal, turn.index, Span(root=root, before=taking.result()))

    def _close_previous(self, thread: LiveThread, turn: Turn, root: str, checkpoint: str) -> None:
        for index in reversed(range(turn.index)):
            if span := records.span_of(thread.journal.memo, index):
                if span.root == root:
                    close_late(thread, index, checkpoint)
                return

    async def after_turn(self, thread: LiveThread, turn: Turn) -> None:
        journal = thread.journal
        span = records.span_of(journal.memo, turn.index)
        if span is None:
            own = (entry for entry in journal.entries.values() if entry.turn_id == turn.id)
            if edits := reported_edits(own, journal.thread.cwd):
                journal.update_turn(turn.id, changed_files=len(edits))
            return
        site = self.sites[span.root]
        try:
            after = await site.take(thread)
            span = evolve(span, after=after, others=sorted(site.working.pop(thread.id)))
            records.put_span(journal, turn.index, span)
            found = await site.do(lambda checkpoints: checkpoints.between(span.before, after))
        except Problem as problem:
            journal.notice(turn.id, "checkpointFailed", f"The checkpoint after this turn failed: {problem.message}")
            return
        journal.update_turn(turn.id, changed_files=len(found.changes))
        if span.others and found.changes:
            journal.notice(turn.id, "sharedFolder", overlap_warning(self._reader, span.others))

    def turn_ended(self, thread: LiveThread, turn: Turn) -> None:
        if site := self._at_work.pop(thread.id, None):
            site.working.pop(thread.id, None)

    async def thread_deleted(self, thread: Thread, memo: Json) -> None:
        for root in memo.get(records.ROOTS, []):
            try:
                await self.sites[root].do(lambda checkpoints: checkpoints.release(thread.id))
            except Problem as problem:
                log.warning("Cannot free the checkpoints of thread %s: %s", thread.id, problem)

    async def close(self) -> None:
        await self._errands.close()
