"""Moving SQLite's log into the store's file in another thread, since that waits for the disk."""

import contextlib
import os
import sqlite3
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

# SQLite cuts the log back to this size when it begins it again, so a larger one has not been moved yet.
LOG_BYTES = 4 * 1024 * 1024
LOG_LIMIT_BYTES = 32 * 1024 * 1024
_RETRY_BYTES = 1024 * 1024
_PASSES = 5
_LOOK_SECONDS = 0.01


class LogSync:
    """The log can begin again only if nothing is written while its end is moved. So each move makes several passes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._log = f"{path}-wal"
        self._worker = ThreadPoolExecutor(1, "log-sync")
        self._move: Future[None] | None = None
        self._size_at_move = 0
        self._next_look = 0.0

    def after_commit(self) -> bool:
        """Start a move if one is due. True if writes have left no gap for so long that the writer must make one."""
        if (now := time.monotonic()) < self._next_look:
            return False
        self._next_look = now + _LOOK_SECONDS
        try:
            size = os.stat(self._log).st_size
        except OSError:
            return False
        if size <= LOG_BYTES:
            self._size_at_move = 0
        elif size > LOG_LIMIT_BYTES:
            return True
        elif size > self._size_at_move + _RETRY_BYTES and (self._move is None or self._move.done()):
            self._size_at_move, self._move = size, self._worker.submit(self._run)
        return False

    def wait(self) -> None:
        if self._move:
            self._move.result()

    def close(self) -> None:
        self._worker.shutdown()

    def _run(self) -> None:
        """A failure loses nothing: the log stays, and the host's own connection reports what is wrong."""
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True)) as connection,
        ):
            before = None
            for _ in range(_PASSES):
                if (moved := connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()) == before:
                    return
                before = moved
