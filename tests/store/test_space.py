"""Giving space back: after a delete, on a full disk, and by age."""

import contextlib
import sqlite3

import pytest

from support.waiting import until
from threadhost.store import space, writing
from threadhost.store.database import Database, DiskFull
from threadhost.store.migrations import MIGRATIONS

MB = 2**20


def store_size(host):
    return sum(file.stat().st_size for file in host.home.glob("threads.db*"))


def large_thread(editor, megabytes=2):
    editor.play(view := editor.create(), ["say", "x", megabytes * MB])
    return view


def as_released(host):
    with contextlib.closing(sqlite3.connect(host.home / "threads.db")) as db:
        db.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")


@pytest.mark.parametrize("released", [False, True])
def test_a_delete_gives_the_space_back_and_other_threads_stay_whole(host, released):
    if released:
        as_released(host)
    editor = host.editor()
    large, kept = large_thread(editor), editor.create()
    editor.play(kept, ["say", "kept"])
    editor.ask("thread/delete", large)
    until(lambda: store_size(host) < MB / 2, "the store to shrink")
    host.stop()
    assert host.editor().watch(kept.id).entries == kept.entries


def test_a_delete_that_has_no_room_for_one_transaction_goes_in_small_ones(tmp_path, monkeypatch):
    database, delete_some = Database(tmp_path), writing.delete_newest_rows
    with database.transaction() as db:
        rows = [(thread, number) for thread in ("gone", "kept") for number in range(100)]
        db.executemany("INSERT INTO entries VALUES (?, ?, 'turn', 1, 0, NULL, '{}')", rows)

    def refuse_above_ten(count):
        if count > 10:
            raise DiskFull("storeFailed", "full")

    def delete_all(db, thread_id):
        refuse_above_ten(db.execute("DELETE FROM entries WHERE thread = ?", (thread_id,)).rowcount)

    monkeypatch.setattr(writing, "delete_thread", delete_all)
    monkeypatch.setattr(writing, "delete_newest_rows", lambda *given: refuse_above_ten(given[2]) or delete_some(*given))
    space.delete_thread(database, "gone")
    assert database.query("SELECT thread, count(*) FROM entries GROUP BY thread") == [("kept", 100)]
