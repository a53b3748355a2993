"""What turns changed on the disk, and taking it back."""

from attrs import evolve

from threadhost.errors import HostError
from threadhost.features.review.changes import Changes, FileVersions
from threadhost.features.review.diffs import FileDiff
from threadhost.features.review.feature import Review
from threadhost.features.review.reverter import Reverted
from threadhost.model.thread import Turn
from threadhost.runtime.registry import ThreadRegistry

__all__ = ["Changes", "FileDiff", "FileVersions", "Reverted", "ReviewApi"]


class ReviewApi:
    """Where `turn_id` may be None, that means the newest turn that changed files, or else the newest turn."""

    def __init__(self, threads: ThreadRegistry, review: Review) -> None:
        self._threads = threads
        self._review = review

    async def turn_changes(self, thread_id: str, turn_id: str | None, onward: bool = False) -> Changes:
        turn = await self._turn(thread_id, turn_id)
        return evolve(await self._review.changes(thread_id, turn.id, onward), turn_id=turn.id, turn_index=turn.index)

    async def thread_changes(self, thread_id: str) -> Changes:
        return await self._review.changes(thread_id)

    async def file(self, thread_id: str, path: str, turn_id: str | None) -> FileVersions:
        """Both sides of one file. Here no `turn_id` means across the whole thread."""
        return await self._review.file(thread_id, path, turn_id)

    async def revert_turn(
        self,
        thread_id: str,
        turn_id: str | None,
        paths: list[str] | None = None,
        hunks: list[str] | None = None,
        onward: bool = False,
    ) -> Reverted:
        turn = await self._turn(thread_id, turn_id)
        reverted = await self._review.revert(thread_id, turn.id, paths, hunks, onward)
        return evolve(reverted, turn_id=turn.id, turn_index=turn.index)

    async def revert_thread(self, thread_id: str, paths: list[str] | None = None) -> Reverted:
        return await self._review.revert(thread_id, self._turn_at(thread_id, 0).id, paths, onward=True)

    async def undo(self, thread_id: str, revert_id: str | None = None) -> Reverted:
        return await self._review.undo(thread_id, revert_id)

    async def _turn(self, thread_id: str, turn_id: str | None) -> Turn:
        (thread := self._threads.get(thread_id)).commit()
        if turn_id is not None:
            return thread.reader.existing_turn(thread_id, turn_id)
        return await self._review.newest_changing_turn(thread) or self._turn_at(thread_id, thread.state.turn_count - 1)

    def _turn_at(self, thread_id: str, index: int) -> Turn:
        if turn := self._threads.get(thread_id).reader.turn_at(thread_id, index):
            return turn
        raise HostError("notFound", f"Thread {thread_id[:8]} has no turns.")
