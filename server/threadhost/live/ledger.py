"""The only way from a change to a client: commit, then publish."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from threadhost.problems import Problem
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader
from threadhost.threads.events import Batch, Change, Marks, Memo, merged

log = logging.getLogger(__name__)


class Pen:
    """One thread's changes on their way to the store. If a write fails they are dropped, and `on_failure` is told."""

    def __init__(self, ledger: "Ledger", thread_id: str, seq: int, on_failure: Callable[[Problem], None]) -> None:
        self.thread_id = thread_id
        self.seq = seq
        self.pending: list[Change] = []
        self.on_failure = on_failure
        self.closed = False
        self._ledger = ledger

    def emit(self, change: Change) -> None:
        if not self.closed:
            if not self.pending:
                self._ledger.schedule(self)
            self.pending.append(change)

    def commit(self) -> None:
        """Store and publish now, not at the end of this pass of the loop. Raises Problem."""
        if self.pending and (problem := self._ledger.write([self])):
            raise problem


class Ledger:
    """Changes made in one pass of the event loop share a transaction. There is no timer."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.reader = Reader(database.query)
        self.listeners: list[Callable[[Batch], None]] = []
        self._waiting: dict[Pen, None] = {}

    def schedule(self, pen: Pen) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self.flush)
        self._waiting[pen] = None

    def flush(self) -> None:
        pens, self._waiting = [pen for pen in self._waiting if pen.pending], {}
        if pens:
            self.write(pens)

    def write(self, pens: list[Pen]) -> Problem | None:
        work = [(pen, merged(pen.pending)) for pen in pens]
        try:
            with self.database.transaction() as db:
                for pen, changes in work:
                    writing.write(db, pen.thread_id, pen.seq + 1, changes)
        except Problem as problem:
            if len(pens) == 1:
                pens[0].pending = []
                pens[0].on_failure(problem)
                return problem
            for pen in pens:  # so that one thread's bad write fails no other
                self.write([pen])
            return None
        batches = []
        for pen, changes in work:
            pen.pending = []
            if events := [change for change in changes if not isinstance(change, Memo | Marks)]:
                pen.seq += 1
                batches.append(Batch(pen.thread_id, pen.seq, events))
        for batch in batches:
            tell_all(self.listeners, batch)
        return None

    def delete(self, thread_id: str) -> None:
        with self.database.transaction() as db:
            writing.delete_thread(db, thread_id)

    def remember(self, key: str, value: Any) -> None:
        """A memo of the host's own, stored at once. Read it with `reader.memo("", key)`."""
        with self.database.transaction() as db:
            writing.put_memo(db, "", Memo(key, value))


def tell_all(listeners: list[Callable[[Any], None]], news: Any) -> None:
    """One listener's bug must not keep the news from the rest."""
    for listener in listeners[:]:
        try:
            listener(news)
        except Exception:
            log.exception("A listener failed")
