"""Where transcripts meet the life of a thread."""

import weakref
from collections.abc import Awaitable, Callable

import anyio

from threadhost.acp.catalog import agent_named
from threadhost.errors import HostError
from threadhost.features.transcripts.cursor import CURSOR, TranscriptCursor
from threadhost.features.transcripts.directory import SessionDirectory
from threadhost.features.transcripts.follower import TranscriptFollower
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.sync import OnProgress
from threadhost.features.transcripts.watching import Watcher
from threadhost.model.state import now
from threadhost.model.thread import Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver
from threadhost.tasks import Tasks


class Transcripts(TurnObserver):
    """Follows the session files of each thread that has a cursor, which it gets at its import or its first turn."""

    def __init__(self, tasks: Tasks) -> None:
        self.cannot_list: set[tuple[str, ...]] = set()
        """The commands of agents that were started for a list and had none. A start takes seconds."""
        self._watcher = Watcher(tasks)
        self._tasks = tasks
        self._followers: weakref.WeakValueDictionary[str, TranscriptFollower] = weakref.WeakValueDictionary()
        self._following: dict[str, anyio.CancelScope] = {}

    def attach(self, thread: ThreadActor, directory: SessionDirectory, imported: bool = False) -> None:
        if not _is_followed(thread):
            cursor = TranscriptCursor(
                program=directory.program, root=str(directory.root), since=now(), imported=imported
            )
            thread.state.remember(CURSOR, cursor)

    async def read_all(self, thread: ThreadActor, on_progress: OnProgress) -> None:
        """If the client that asked goes away, the rest is read all the same."""
        if _is_followed(thread):
            try:
                await self._follower(thread).import_all(on_progress)
            finally:
                self._wake(thread)

    def subscribers_changed(self, thread: ThreadActor) -> None:
        if thread.subscriptions or thread.id in self._following:
            self._wake(thread)

    def catch_up_for_prompt(self, thread: ThreadActor) -> Callable[[], Awaitable[None]] | None:
        """What to wait for before a prompt is accepted, if anything."""
        return self._follower(thread).before_accept if _is_followed(thread) and not thread.runner else None

    def refuse_while_importing(self, thread: ThreadActor) -> None:
        if (follower := self._followers.get(thread.id)) and follower.imports:
            raise HostError("refused", "This session is still being imported. Send the prompt when that has finished.")

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if turn.origin == "agent":
            return
        record = thread.state.thread
        agent = agent_named(record.agent, thread.context.config.latest())
        assert thread.runner
        if directory := directory_for(agent, thread.runner.launch.env, record.cwd):
            self.attach(thread, directory)
            await self._follower(thread).before_turn(turn, directory)

    def turn_ended(self, thread: ThreadActor, turn: Turn) -> None:
        self._wake(thread)

    def stop_following(self, thread_id: str) -> None:
        if scope := self._following.pop(thread_id, None):
            scope.cancel()

    def _follower(self, thread: ThreadActor) -> TranscriptFollower:
        return self._followers.get(thread.id) or self._followers.setdefault(
            thread.id, TranscriptFollower(thread, self._watcher)
        )

    def _wake(self, thread: ThreadActor) -> None:
        if _is_followed(thread) and not thread.buffer.closed:
            (follower := self._follower(thread)).wake()
            if thread.id not in self._following:
                self._following[thread.id] = self._tasks.start(self._follow(thread.id, follower))

    async def _follow(self, thread_id: str, follower: TranscriptFollower) -> None:
        try:
            await follower.follow()
        finally:
            self._following.pop(thread_id, None)


def _is_followed(thread: ThreadActor) -> bool:
    return thread.state.recall(CURSOR) is not None
