"""Opening the store's file: versions, damage, and a full disk."""

import contextlib
import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from threadhost.errors import HostError
from threadhost.store.migrations import MIGRATIONS

log = logging.getLogger(__name__)

FILE_NAME = "threads.db"
RESERVE_BYTES = 2 * 1024 * 1024
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE_CODES


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None)


class Database:
    """Turns every SQLite error into a HostError. `set_aside` is where a damaged file was moved at this start."""

    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = folder / FILE_NAME
        self.set_aside: Path | None = None
        self._suspect = folder / "threads.suspect"
        self._reserve = folder / "threads.reserve"
        try:
            version = self._stored_version()
            if version > len(migrations):
                raise HostError(
                    "storeFailed",
                    f"{self.path} was written by a newer threadhost (format {version}; this one knows "
                    f"{len(migrations)}). It is untouched. Upgrade threadhost.",
                )
            self.connection = sqlite3.connect(self.path, isolation_level=None)
            # NORMAL survives a crash of the host, and a power cut damages nothing; FULL would sync every chunk.
            self.connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;"
            )
            for number, step in enumerate(migrations[version:], version + 1):
                with self.connection:  # rolls a failed step back
                    self.connection.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
        except (sqlite3.Error, OSError) as error:
            raise HostError("storeFailed", f"Cannot open {self.path}: {error}") from None
        self._reserved = False
        with contextlib.suppress(HostError):
            self.require_room()

    def _stored_version(self) -> int:
        if not self.path.exists():
            return 0
        try:
            with contextlib.closing(connect_read_only(self.path)) as probe:
                version: int = probe.execute("PRAGMA user_version").fetchone()[0]
                probe.execute("SELECT count(*) FROM sqlite_master").fetchone()
                sound = not self._suspect.exists() or probe.execute("PRAGMA quick_check").fetchone()[0] == "ok"
        except sqlite3.Error as error:
            if not _is_damage(error):
                raise
            sound = False
        if not sound:
            self._move_aside()
        self._suspect.unlink(missing_ok=True)
        return version if sound else 0

    def _move_aside(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("damaged-%Y%m%d-"), dir=self.path.parent))
        for file in self.path.parent.glob(f"{FILE_NAME}*"):
            file.rename(folder / file.name)
        self.set_aside = folder / FILE_NAME
        log.error("The store was damaged, and is kept as %s", self.set_aside)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        try:
            return self.connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._problem("read", error) from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self.connection:
                self.connection.execute("BEGIN")
                yield self.connection
        except sqlite3.Error as error:
            self._make_room()
            raise self._problem("write", error) from None
        except ValueError as error:
            raise HostError("storeFailed", f"Cannot store a value: {error}") from None

    def require_room(self) -> None:
        """Hold a little disk space, to be given up when the disk fills so that the failure can be recorded."""
        if self._reserved:
            return
        try:
            if not self._reserve.exists() or self._reserve.stat().st_size != RESERVE_BYTES:
                self._reserve.write_bytes(os.urandom(RESERVE_BYTES))
        except OSError as error:
            self._make_room()
            raise HostError("storeFailed", f"Cannot write in {self.path.parent}: {error.strerror}") from None
        self._reserved = True

    def _make_room(self) -> None:
        self._reserved = False
        with contextlib.suppress(sqlite3.Error):
            self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        with contextlib.suppress(OSError):
            self._reserve.unlink()

    def _problem(self, verb: str, error: sqlite3.Error) -> HostError:
        message = f"Cannot {verb} {self.path}: {error}"
        log.error("%s", message)
        if _is_damage(error):
            with contextlib.suppress(OSError):
                self._suspect.touch()
            message += ". Run `threadhost stop`: the next start keeps the damaged file aside and begins a new one."
        return HostError("storeFailed", message)

    def close(self) -> None:
        self.connection.close()
