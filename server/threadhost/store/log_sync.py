"""Moving SQLite's log into the store's file in another thread, since that waits for the disk."""

import contextlib
import logging
import os
import sqlite3
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

# SQLite cuts the log back to this size when it begins it again, so a larger one has not been moved yet.
LOG_BYTES = 4 * 1024 * 1024
LOG_LIMIT_BYTES = 32 * 1024 * 1024
QUICK_PASS_SECONDS = 0.005
SIZE_CHECK_SECONDS = 0.01
_RETRY_BYTES = 1024 * 1024
_PASSES = 5

log = logging.getLogger(__name__)


class LogSync:
    """The log can begin again only if nothing is written while its end is moved.

    A steady stream leaves no such gap. So the writer moves the end itself, once a pass has shown that this is quick.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._log = f"{path}-wal"
        self._worker = ThreadPoolExecutor(1, "log-sync")
        self._move: Future[bool] | None = None
        self._size_at_move = 0
        self._next_look = 0.0
        self._is_at_limit = False

    def after_commit(self) -> bool:
        """Start a move if one is due. True if the writer is to move the rest of the log now."""
        if (now := time.monotonic()) < self._next_look:
            return False
        self._next_look = now + SIZE_CHECK_SECONDS
        try:
            size = os.stat(self._log).st_size
        except OSError:
            return False
        was_at_limit, self._is_at_limit = self._is_at_limit, size > LOG_LIMIT_BYTES
        if self._is_at_limit:
            if not was_at_limit:
                log.warning(
                    "%s is over %d MB, so all threads pause while the disk takes it", self._log, LOG_LIMIT_BYTES >> 20
                )
            return True
        if self._move and not self._move.done():
            return False
        finished_move, self._move = self._move, None
        if size <= LOG_BYTES:
            self._size_at_move = 0
        elif size > self._size_at_move + _RETRY_BYTES:
            self._size_at_move, self._move = size, self._worker.submit(self._run)
        elif finished_move:
            return finished_move.result()
        return False

    def wait(self) -> None:
        if self._move:
            self._move.result()

    def close(self) -> None:
        self._worker.shutdown()

    def _run(self) -> bool:
        """True if the last pass was quick, and no reader held it back.

        A failure loses nothing: the log stays, and the host's own connection reports what is wrong.
        """
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True)) as connection,
        ):
            for _ in range(_PASSES):
                began = time.monotonic()
                busy, pages, moved = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
                if time.monotonic() - began < QUICK_PASS_SECONDS:
                    return bool(not busy and moved == pages)
        return False
