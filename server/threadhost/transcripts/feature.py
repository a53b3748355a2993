"""Where transcripts meet the life of a thread."""

import asyncio
import weakref

from threadhost.agents.catalog import agent_named
from threadhost.codec import WIRE
from threadhost.live.feature import Feature
from threadhost.live.thread import LiveThread
from threadhost.threads.journal import now
from threadhost.threads.model import Json, Thread, Turn
from threadhost.transcripts.archive import Archive
from threadhost.transcripts.cursor import MEMO, Cursor
from threadhost.transcripts.follower import Follower
from threadhost.transcripts.formats import archive_for
from threadhost.transcripts.reading import OnProgress
from threadhost.transcripts.watching import Watcher


class Transcripts(Feature):
    """A thread is followed if it has a cursor, which it gets at its import or at its first turn."""

    def __init__(self) -> None:
        self.cannot_list: set[tuple[str, ...]] = set()
        """The commands of agents that were started for a list and had none. A start takes seconds."""
        self._watcher = Watcher()
        self._followers: weakref.WeakValueDictionary[str, Follower] = weakref.WeakValueDictionary()
        self._following: dict[str, asyncio.Task[None]] = {}
        self._closed = False

    def attach(self, thread: LiveThread, archive: Archive, imported: bool = False) -> None:
        if MEMO not in thread.journal.memo:
            cursor = Cursor(program=archive.program, root=str(archive.root), since=now(), imported=imported)
            thread.journal.remember(MEMO, WIRE.dump(cursor))

    async def read_all(self, thread: LiveThread, on_progress: OnProgress) -> None:
        """If the client that asked goes away, the rest is read all the same."""
        if MEMO in thread.journal.memo:
            try:
                await self._follower(thread).import_all(on_progress)
            finally:
                self._wake(thread)

    def thread_watched(self, thread: LiveThread, watched: bool) -> None:
        if watched or thread.id in self._following:
            self._wake(thread)

    def before_accept(self, thread: LiveThread) -> None:
        if MEMO in thread.journal.memo:
            self._follower(thread).before_accept()

    async def before_turn(self, thread: LiveThread, turn: Turn) -> None:
        record = thread.journal.thread
        agent = agent_named(record.agent, thread.context.config.latest())
        if archive := archive_for(agent, thread.env, record.cwd):
            self.attach(thread, archive)
            await self._follower(thread).before_turn(turn, archive)

    def turn_ended(self, thread: LiveThread, turn: Turn) -> None:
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

    def _follower(self, thread: LiveThread) -> Follower:
        return self._followers.get(thread.id) or self._followers.setdefault(thread.id, Follower(thread, self._watcher))

    def _wake(self, thread: LiveThread) -> None:
        if MEMO in thread.journal.memo and not (self._closed or thread.pen.closed):
            (follower := self._follower(thread)).wake()
            if thread.id not in self._following:
                self._following[thread.id] = asyncio.create_task(self._follow(thread.id, follower))

    async def _follow(self, thread_id: str, follower: Follower) -> None:
        try:
            await follower.follow()
        finally:
            self._following.pop(thread_id, None)
