"""When the index is brought up to date: for a query, and after turns have stopped for a while."""

import asyncio
import contextlib
import logging
import sqlite3
import zlib
from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from attrs import frozen

from threadhost.errors import HostError
from threadhost.features.search.index import Index, Match, remove_index
from threadhost.features.search.words import Query
from threadhost.model.thread import Thread
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import PAGE, Reader
from threadhost.store.worker_reads import own_reader

T = TypeVar("T")
log = logging.getLogger(__name__)

FILE_NAME = "search.db"
QUIET_SECONDS = 5.0


@frozen(kw_only=True)
class Found:
    """There is one match for each thread, in the same order."""

    threads: list[Thread]
    next_cursor: str | None
    matches: list[Match]


class Search:
    """The full-text index, kept by one worker thread."""

    def __init__(self, threads: ThreadRegistry, state_dir: Path) -> None:
        self._threads = threads
        self._committer = threads.context.committer
        self._tasks = threads.context.tasks
        self._path = state_dir / FILE_NAME
        self._stale: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._closing = False
        self._worker = ThreadPoolExecutor(1, "search")
        # Only the worker touches these.
        self._open = contextlib.ExitStack()
        self._handles: tuple[Index, Reader] | None = None
        threads.on_batch.append(lambda batch: self._stale.add(batch.thread_id))
        threads.on_changed.append(lambda _: self._postpone())
        threads.on_deleted.append(self._deleted)

    async def search(self, text: str, folder: str | None = None, cursor: str | None = None, limit: int = PAGE) -> Found:
        """The threads that hold every word of `text` in one passage, newest first."""
        query = Query.parse(text)

        def find(index: Index, store: Reader) -> Found:
            hits = index.find(query)
            threads, next_cursor = store.threads(folder, cursor, limit, among=hits)
            matches = [index.match(query, thread.id, hits[thread.id]) for thread in threads]
            return Found(threads=threads, next_cursor=next_cursor, matches=matches)

        return await self._tasks.submit(self._when_current(find))

    async def close(self) -> None:
        self._closing = True
        if self._timer:
            self._timer.cancel()
        await asyncio.get_running_loop().run_in_executor(self._worker, self._open.close)
        self._worker.shutdown()

    def _deleted(self, thread_id: str) -> None:
        self._stale.add(thread_id)
        self._postpone()

    def _postpone(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self._closing:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(QUIET_SECONDS, lambda: self._tasks.start(self._catch_up()))

    async def _catch_up(self) -> None:
        try:
            await self._when_current(lambda index, store: None, but={thread.id for thread in self._threads.busy})
        except HostError as problem:
            log.warning("%s", problem)

    async def _when_current(self, use: Callable[[Index, Reader], T], but: Set[str] = frozenset()) -> T:
        self._committer.flush()
        stale, self._stale = self._stale - but, self._stale & but
        return await asyncio.get_running_loop().run_in_executor(self._worker, self._work, stale, use)

    # In the worker

    def _work(self, stale: set[str], use: Callable[[Index, Reader], T]) -> T:
        try:
            try:
                return use(*self._caught_up(stale))
            except (sqlite3.DatabaseError, zlib.error) as error:
                log.warning("Rebuilding %s: %s", self._path, error)
                self._forget()
                remove_index(self._path)
                return use(*self._caught_up(stale))
        except (sqlite3.Error, OSError) as error:
            raise HostError("storeFailed", f"Cannot write the search index {self._path}: {error}") from None

    def _caught_up(self, stale: set[str]) -> tuple[Index, Reader]:
        try:
            if self._handles:
                self._handles[0].catch_up(self._handles[1], stale)
            else:
                store = self._open.enter_context(own_reader(self._committer.database.path))
                index = self._open.enter_context(contextlib.closing(Index(self._path, self._stop_if_closing)))
                index.catch_up(store)
                self._handles = index, store
        except BaseException:
            self._forget()  # so that the next call compares every thread, those in `stale` among them
            raise
        return self._handles

    def _forget(self) -> None:
        self._handles = None
        self._open.close()

    def _stop_if_closing(self) -> None:
        if self._closing:
            raise HostError("refused", "The host is stopping")
