"""The only way from a change to a client: commit, then publish."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from threadhost.errors import HostError
from threadhost.model.events import Batch, Change, Marks, Memo, merged
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader

log = logging.getLogger(__name__)


class WriteBuffer:
    """One thread's changes on their way to the store. If a write fails they are dropped, and `on_failure` is told."""

    def __init__(
        self, committer: "Committer", thread_id: str, seq: int, on_failure: Callable[[HostError], None]
    ) -> None:
        self.thread_id = thread_id
        self.seq = seq
        self.pending: list[Change] = []
        self.on_failure = on_failure
        self.closed = False
        self._committer = committer

    def emit(self, change: Change) -> None:
        if not self.closed:
            if not self.pending:
                self._committer.schedule(self)
            self.pending.append(change)

    def commit(self) -> None:
        """Store and publish now, not at the end of this pass of the loop. Raises HostError."""
        if self.pending and (problem := self._committer.write([self])):
            raise problem


class Committer:
    """Changes made in one pass of the event loop share a transaction. There is no timer."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.reader = Reader(database.query)
        self.listeners: list[Callable[[Batch], None]] = []
        self._waiting: dict[WriteBuffer, None] = {}

    def schedule(self, buffer: WriteBuffer) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self.flush)
        self._waiting[buffer] = None

    def flush(self) -> None:
        buffers, self._waiting = [buffer for buffer in self._waiting if buffer.pending], {}
        if buffers:
            self.write(buffers)

    def write(self, buffers: list[WriteBuffer]) -> HostError | None:
        work = [(buffer, merged(buffer.pending)) for buffer in buffers]
        try:
            with self.database.transaction() as db:
                for buffer, changes in work:
                    writing.write(db, buffer.thread_id, buffer.seq + 1, changes)
        except HostError as problem:
            if len(buffers) == 1:
                buffers[0].pending = []
                buffers[0].on_failure(problem)
                return problem
            for buffer in buffers:  # so that one thread's bad write fails no other
                self.write([buffer])
            return None
        batches = []
        for buffer, changes in work:
            buffer.pending = []
            if events := [change for change in changes if not isinstance(change, Memo | Marks)]:
                buffer.seq += 1
                batches.append(Batch(buffer.thread_id, buffer.seq, events))
        for batch in batches:
            notify_all(self.listeners, batch)
        return None

    def delete(self, thread_id: str) -> None:
        with self.database.transaction() as db:
            writing.delete_thread(db, thread_id)

    def remember(self, key: str, value: Any) -> None:
        """A memo of the host's own, stored at once. Read it with `reader.memo("", key)`."""
        with self.database.transaction() as db:
            writing.put_memo(db, "", Memo(key, value))


def notify_all(listeners: list[Callable[[Any], None]], news: Any) -> None:
    """One listener's bug must not keep the news from the rest."""
    for listener in listeners[:]:
        try:
            listener(news)
        except Exception:
            log.exception("A listener failed")
