"""Where transcripts meet the life of a thread."""

import asyncio
import weakref

from threadhost.acp.catalog import agent_named
from threadhost.codec import WIRE
from threadhost.features.transcripts.cursor import MEMO, TranscriptCursor
from threadhost.features.transcripts.directory import SessionDirectory
from threadhost.features.transcripts.follower import TranscriptFollower
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.sync import OnProgress
from threadhost.features.transcripts.watching import Watcher
from threadhost.model.state import now
from threadhost.model.thread import Json, Thread, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.feature import Feature


class Transcripts(Feature):
    """A thread is followed if it has a cursor, which it gets at its import or at its first turn."""

    def __init__(self) -> None:
        self.cannot_list: set[tuple[str, ...]] = set()
        """The commands of agents that were started for a list and had none. A start takes seconds."""
        self._watcher = Watcher()
        self._followers: weakref.WeakValueDictionary[str, TranscriptFollower] = weakref.WeakValueDictionary()
        self._following: dict[str, asyncio.Task[None]] = {}
        self._closed = False

    def attach(self, thread: ThreadActor, directory: SessionDirectory, imported: bool = False) -> None:
        if MEMO not in thread.state.memo:
            cursor = TranscriptCursor(
                program=directory.program, root=str(directory.root), since=now(), imported=imported
            )
            thread.state.remember(MEMO, WIRE.dump(cursor))

    async def read_all(self, thread: ThreadActor, on_progress: OnProgress) -> None:
        """If the client that asked goes away, the rest is read all the same."""
        if MEMO in thread.state.memo:
            try:
                await self._follower(thread).import_all(on_progress)
            finally:
                self._wake(thread)

    def thread_watched(self, thread: ThreadActor, watched: bool) -> None:
        if watched or thread.id in self._following:
            self._wake(thread)

    def before_accept(self, thread: ThreadActor) -> None:
        if MEMO in thread.state.memo:
            self._follower(thread).before_accept()

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        record = thread.state.thread
        agent = agent_named(record.agent, thread.context.config.latest())
        if directory := directory_for(agent, thread.env, record.cwd):
            self.attach(thread, directory)
            await self._follower(thread).before_turn(turn, directory)

    def turn_ended(self, thread: ThreadActor, turn: Turn) -> None:
        self._wake(thread)

    async def thread_deleted(self, thread: Thread, memo: Json) -> None:
        if task := self._following.pop(thread.id, None):
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        self._closed = True
        for task in self._following.values():
            task.cancel()
        await asyncio.gather(*self._following.values(), return_exceptions=True)
        await self._watcher.close()

    def _follower(self, thread: ThreadActor) -> TranscriptFollower:
        return self._followers.get(thread.id) or self._followers.setdefault(
            thread.id, TranscriptFollower(thread, self._watcher)
        )

    def _wake(self, thread: ThreadActor) -> None:
        if MEMO in thread.state.memo and not (self._closed or thread.buffer.closed):
            (follower := self._follower(thread)).wake()
            if thread.id not in self._following:
                self._following[thread.id] = asyncio.create_task(self._follow(thread.id, follower))

    async def _follow(self, thread_id: str, follower: TranscriptFollower) -> None:
        try:
            await follower.follow()
        finally:
            self._following.pop(thread_id, None)
