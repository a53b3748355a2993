"""Giving the store's space back to the disk, and deleting when the disk is full."""

import contextlib
from collections.abc import Callable

from threadhost.store import writing
from threadhost.store.database import Database, DiskFull

STEP = 256  # rows or pages
_INCREMENTAL = 2


def delete_thread(database: Database, thread_id: str) -> None:
    """In one transaction. If the disk has no room for that, in many small ones, with the thread's own row last."""

    def delete_all() -> None:
        with database.transaction() as db:
            writing.delete_thread(db, thread_id)

    def delete_some(count: int) -> bool:
        with database.transaction() as db:
            return writing.delete_newest_rows(db, thread_id, count)

    try:
        delete_all()
    except DiskFull:
        with database.using_reserves():
            _in_steps(database, delete_some)
            delete_all()
        shrink_on_full_disk(database)


def can_shrink(database: Database) -> bool:
    """False for a store that an earlier version made, until it has been rewritten."""
    return database.pragma("auto_vacuum") == _INCREMENTAL


def used_bytes(database: Database) -> int:
    return (database.pragma("page_count") - database.pragma("freelist_count")) * database.pragma("page_size")


def unused_bytes(database: Database) -> int:
    return database.pragma("freelist_count") * database.pragma("page_size")


def shrink(database: Database, pages: int = STEP) -> bool:
    """Cut some unused pages off the file. False if there were none to cut."""
    if not (can_shrink(database) and unused_bytes(database)):
        return False
    database.run(f"PRAGMA incremental_vacuum({pages})")
    return True


def shrink_on_full_disk(database: Database) -> None:
    with database.using_reserves(), contextlib.suppress(DiskFull):
        _in_steps(database, lambda pages: shrink(database, pages))
    database.checkpoint(truncate=True)


def rewrite(database: Database) -> None:
    """Copy the store without its unused pages, in one transaction. From then on it can shrink in steps."""
    try:
        database.run("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
    finally:
        database.checkpoint(truncate=True)


def _in_steps(database: Database, step: Callable[[int], bool]) -> None:
    """Repeat `step` until it returns False. A checkpoint lets the log be used again, so it need not grow."""
    size = STEP
    while True:
        try:
            if not step(size):
                return
            size = min(STEP, size * 2)
        except DiskFull:
            if not (size := size // 4):
                raise
        database.checkpoint()
