"""What turns changed on the disk, and taking it back."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence

from attrs import evolve

from threadhost.errors import HostError
from threadhost.features.review.blame import BlameSpan
from threadhost.features.review.changes import Changes, FileVersions, Wanted
from threadhost.features.review.diffs import FileDiff
from threadhost.features.review.feature import Review
from threadhost.features.review.outcome import Reverted
from threadhost.features.review.reverter import LastRevert
from threadhost.features.review.selection import LineRange, Selection, Side
from threadhost.model.events import Batch, EntryEvent, Event, TurnEvent
from threadhost.model.thread import Thread, ToolCall, Turn
from threadhost.paths import is_within
from threadhost.runtime.committer import notify_all
from threadhost.runtime.registry import ThreadRegistry

__all__ = [
    "BlameSpan",
    "Changes",
    "FileDiff",
    "FileVersions",
    "LastRevert",
    "LineRange",
    "Reverted",
    "ReviewApi",
    "Selection",
    "Side",
    "Wanted",
]

_EVERYTHING = Selection()


class ReviewApi:
    """Changes and reverts. A `turn_id` of None means the newest turn that changed files, or else the newest turn."""

    def __init__(self, threads: ThreadRegistry, review: Review) -> None:
        self._threads = threads
        self._tasks = threads.context.tasks
        self._viewer = review.viewer
        self._reverter = review.reverter
        self.blame = review.blame.spans
        self.on_changed: list[Callable[[str], None]] = []
        review.reverter.on_written.append(lambda thread_id: notify_all(self.on_changed, thread_id))
        threads.on_batch.append(self._committed)

    async def turn_changes(
        self, thread_id: str, turn_id: str | None, onward: bool = False, wanted: Wanted | None = None
    ) -> Changes:
        turn = await self._turn(thread_id, turn_id)
        changes = await self._viewer.changes(thread_id, turn.id, onward, wanted)
        return evolve(changes, turn_id=turn.id, turn_index=turn.index)

    async def thread_changes(self, thread_id: str, wanted: Wanted | None = None) -> Changes:
        return await self._viewer.changes(thread_id, wanted=wanted)

    async def file(self, thread_id: str, path: str, turn_id: str | None) -> FileVersions:
        """Both sides of one file. Here no `turn_id` means across the whole thread."""
        return await self._viewer.file(thread_id, path, turn_id)

    async def revert_turn(
        self,
        thread_id: str,
        turn_id: str | None,
        selection: Selection = _EVERYTHING,
        onward: bool = False,
        preview: bool = False,
    ) -> Reverted:
        """A revert is finished even if its client leaves. A `preview` writes nothing."""
        turn = await self._turn(thread_id, turn_id)
        reverted = await self._tasks.submit(self._reverter.revert(thread_id, turn.id, selection, onward, preview))
        return evolve(reverted, turn_id=turn.id, turn_index=turn.index)

    async def revert_thread(
        self, thread_id: str, selection: Selection = _EVERYTHING, preview: bool = False
    ) -> Reverted:
        first = self._turn_at(thread_id, 0)
        return await self._tasks.submit(self._reverter.revert(thread_id, first.id, selection, True, preview))

    async def undo(self, thread_id: str, revert_id: str | None = None) -> Reverted:
        return await self._tasks.submit(self._reverter.undo(thread_id, revert_id))

    async def last_revert(self, thread_id: str | None, folders: Sequence[str]) -> LastRevert | None:
        """The newest revert that can be undone: of that thread, or else of any thread of these folders."""
        reader = self._threads.reader
        if thread_id is not None:
            return await self._reverter.last(reader.thread(thread_id).id.__eq__)
        return await self._reverter.last(lambda id: belongs_to(reader.thread(id), folders))

    @contextlib.contextmanager
    def listening(self, on_changed: Callable[[str], None]) -> Iterator[None]:
        """Hear the id of each thread whose changes may differ from what was last shown."""
        self.on_changed.append(on_changed)
        try:
            yield
        finally:
            self.on_changed.remove(on_changed)

    def offers_hover(self) -> bool:
        return self._threads.config.latest().blame.hover

    def _committed(self, batch: Batch) -> None:
        if any(map(_may_follow_a_write, batch.events)):
            notify_all(self.on_changed, batch.thread_id)

    async def _turn(self, thread_id: str, turn_id: str | None) -> Turn:
        (thread := self._threads.get(thread_id)).commit()
        if turn_id is not None:
            return thread.reader.existing_turn(thread_id, turn_id)
        return await self._viewer.newest_changing_turn(thread) or self._turn_at(thread_id, thread.state.turn_count - 1)

    def _turn_at(self, thread_id: str, index: int) -> Turn:
        if turn := self._threads.get(thread_id).reader.turn_at(thread_id, index):
            return turn
        raise HostError("notFound", f"Thread {thread_id[:8]} has no turns.")


def belongs_to(thread: Thread, folders: Sequence[str]) -> bool:
    """Whether the thread works in one of these folders, below one, or in a worktree that was made from one."""
    places = [thread.cwd, *([thread.worktree.repository] if thread.worktree else [])]
    tops = [os.path.realpath(folder) for folder in folders]
    return any(is_within(place, top) for place in map(os.path.realpath, places) for top in tops)


def _may_follow_a_write(event: Event) -> bool:
    if isinstance(event, EntryEvent) and isinstance(call := event.entry, ToolCall):
        return not call.open and call.tool_kind not in ("read", "search", "think", "fetch")
    if not (isinstance(event, TurnEvent) and event.turn.ended):
        return False
    # A completed turn has no count only if it had neither a checkpoint nor a reported edit.
    return event.turn.changed_files is not None or event.turn.status != "completed"
