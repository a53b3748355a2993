"""Opening the store's file: versions, damage, and a full disk."""

import contextlib
import logging
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from threadhost.errors import HostError
from threadhost.store.log_sync import LOG_BYTES, LogSync
from threadhost.store.migrations import MIGRATIONS

log = logging.getLogger(__name__)

FILE_NAME = "threads.db"
RESERVE_BYTES = 2 * 1024 * 1024
DELETE_RESERVE_BYTES = 3 * 1024 * 1024
_RANDOM_BYTES = 256 * 1024  # more than a file system compresses at once
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DiskFull(HostError):
    """A write for which there was no room."""


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in _DAMAGE_CODES


def _fill(file: Path, size: int) -> None:
    if not file.exists() or file.stat().st_size != size:
        file.write_bytes(os.urandom(_RANDOM_BYTES) * (size // _RANDOM_BYTES))


def connect_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None)


class Database:
    """Turns every SQLite error into a HostError. `set_aside` is where a damaged file was moved at this start."""

    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = folder / FILE_NAME
        self.set_aside: Path | None = None
        self._log_sync = LogSync(self.path)
        self._using_reserves = False
        self._suspect = folder / "threads.suspect"
        self._reserve = folder / "threads.reserve"
        self._delete_reserve = folder / "threads.delete-reserve"
        try:
            try:
                self._open(migrations)
            except sqlite3.OperationalError:  # even reading needs a new file, for which a full disk has no room
                (self._reserve if self._reserve.exists() else self._delete_reserve).unlink(missing_ok=True)
                self._open(migrations)
        except (sqlite3.Error, OSError) as error:
            raise HostError("storeFailed", f"Cannot open {self.path}: {error}") from None
        self._reserved = False
        with contextlib.suppress(HostError):
            self.require_room()

    def _open(self, migrations: Sequence[str]) -> None:
        version = self._stored_version()
        if version > len(migrations):
            raise HostError(
                "storeFailed",
                f"{self.path} was written by a newer threadhost (format {version}; this one knows "
                f"{len(migrations)}). It is untouched. Upgrade threadhost.",
            )
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.connection.close)
            if version == 0:
                self.connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            # NORMAL survives a crash of the host, and a power cut damages nothing; FULL would sync every chunk.
            # Some builds write zeros over all that is deleted, which takes as much free space as the thread is large.
            self.connection.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = {LOG_BYTES};"
                "PRAGMA wal_autocheckpoint = 0; PRAGMA secure_delete = FAST;"
            )
            for number, step in enumerate(migrations[version:], version + 1):
                with self.connection:  # rolls a failed step back
                    self.connection.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
            on_failure.pop_all()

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
        self._limit_log()

    def _limit_log(self) -> None:
        if not self._using_reserves and self._log_sync.after_commit():
            self.checkpoint()

    def require_room(self) -> None:
        """Hold a little disk space, to be given up when the disk fills so that the failure can be recorded.

        A second reserve is given up only for a delete, which needs room before it frees any.
        """
        if self._reserved:
            return
        try:
            _fill(self._reserve, RESERVE_BYTES)
            if self.free_bytes() > 2 * DELETE_RESERVE_BYTES:
                _fill(self._delete_reserve, DELETE_RESERVE_BYTES)
        except OSError as error:
            self._make_room()
            raise HostError("storeFailed", f"Cannot write in {self.path.parent}: {error.strerror}") from None
        self._reserved = self._delete_reserve.exists()

    def _make_room(self) -> None:
        self._reserved = False
        self.checkpoint()
        with contextlib.suppress(OSError):
            self._reserve.unlink()

    @contextlib.contextmanager
    def using_reserves(self) -> Iterator[None]:
        """Give up all the space that is held, for work that frees more. The body makes its own checkpoints."""
        self._reserved = False
        for reserve in (self._reserve, self._delete_reserve):
            with contextlib.suppress(OSError):
                reserve.unlink()
        self._using_reserves = True
        try:
            self.checkpoint()
            yield
        finally:
            self._using_reserves = False

    def checkpoint(self, truncate: bool = False) -> None:
        """Move the log into the file, unless that would use up the disk and still not finish. Waits for no reader."""
        self._log_sync.wait()
        with contextlib.suppress(HostError, sqlite3.Error, OSError), self._setting("busy_timeout", 0):
            if self.pragma("page_count") * self.pragma("page_size") - self.path.stat().st_size <= self.free_bytes():
                self.connection.execute(f"PRAGMA wal_checkpoint({'TRUNCATE' if truncate else 'PASSIVE'})").fetchall()

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path.parent).free

    def pragma(self, name: str) -> int:
        return int(self.query(f"PRAGMA {name}")[0][0])

    def run(self, script: str) -> None:
        """Run statements that make their own transactions."""
        try:
            self.connection.executescript(script)
        except sqlite3.Error as error:
            raise self._problem("write", error) from None
        self._limit_log()

    @contextlib.contextmanager
    def _setting(self, name: str, value: int) -> Iterator[None]:
        usual = self.pragma(name)
        self.query(f"PRAGMA {name} = {value}")
        try:
            yield
        finally:
            self.query(f"PRAGMA {name} = {usual}")

    def _problem(self, verb: str, error: sqlite3.Error) -> HostError:
        message = f"Cannot {verb} {self.path}: {error}"
        log.error("%s", message)
        if _is_damage(error):
            with contextlib.suppress(OSError):
                self._suspect.touch()
            message += ". Run `threadhost stop`: the next start keeps the damaged file aside and begins a new one."
        if _code(error) == sqlite3.SQLITE_FULL:
            return DiskFull("storeFailed", f"{message}. `threadhost storage` shows what can be deleted.")
        return HostError("storeFailed", message)

    def close(self) -> None:
        self._log_sync.close()
        self.connection.close()
