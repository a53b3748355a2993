"""The only way from a change to a client: commit, then publish."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.model.events import Batch, Change, Marks, Memo, merged
from threadhost.model.private import PrivateKey
from threadhost.store import space, writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader

log = logging.getLogger(__name__)

T = TypeVar("T")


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
    """Writes all threads' changes of one pass of the event loop in one transaction, and then publishes them."""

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
        except Exception as error:
            problem = as_host_error(error)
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
        space.delete_thread(self.database, thread_id)

    def write_private(self, key: PrivateKey[T], values: Mapping[str, T]) -> None:
        """Store a private value for each of several threads, under a key that their actors never read."""
        with self.database.transaction() as db:
            for thread_id, value in values.items():
                writing.put_memo(db, thread_id, Memo(key.name, WIRE.dump(value)))


def notify_all(listeners: list[Callable[[Any], None]], news: Any) -> None:
    """Call each listener. One's bug does not keep the news from the rest."""
    for listener in listeners[:]:
        try:
            listener(news)
        except Exception:
            log.exception("A listener failed")
