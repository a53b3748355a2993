"""Reading the store from another thread, for work that would hold up the host's loop."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from threadhost.errors import HostError
from threadhost.store.database import connect_read_only
from threadhost.store.reading import Reader

T = TypeVar("T")


@contextlib.contextmanager
def own_reader(path: Path, frozen: bool = False) -> Iterator[Reader]:
    """A `frozen` reader sees one moment, and keeps the write-ahead log from shrinking meanwhile."""

    def query(sql: str, parameters: Sequence[Any]) -> list[Any]:
        try:
            return connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise HostError("storeFailed", f"Cannot read {path}: {error}") from None

    with contextlib.closing(connect_read_only(path)) as connection:
        query("PRAGMA cache_size = -500", ())
        if frozen:
            query("BEGIN", ())
        yield Reader(query)


async def read_in_worker(path: Path, read: Callable[[Reader], T]) -> T:
    def work() -> T:
        with own_reader(path, frozen=True) as reader:
            return read(reader)

    return await asyncio.to_thread(work)
