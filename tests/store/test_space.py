"""Giving space back: after a delete, on a full disk, and by age."""

import contextlib
import json
import sqlite3

import pytest

from support.waiting import until
from threadhost.features.storage import shrinker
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


def test_a_large_released_store_is_rewritten_only_when_asked_and_not_during_a_turn(host, monkeypatch):
    monkeypatch.setattr(shrinker, "QUICK_REWRITE_BYTES", 0)
    as_released(host)
    editor = host.editor()
    editor.ask("thread/delete", large_thread(editor))
    turn = editor.start(view := editor.create(), ["gate", "a"])
    assert "when no turn is running" in editor.call("threadhost/storage/compact", {})["warnings"][0]
    host.open_gate("a")
    view.ended(turn)
    assert editor.call("threadhost/storage/compact", {})["freedBytes"] > MB
    assert store_size(host) < MB / 2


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


def test_usage_names_the_parts_and_the_largest_threads(host, editor):
    small, large = editor.create(), large_thread(editor)
    usage = editor.call("threadhost/storage/usage", {})
    assert [thread["threadId"] for thread in usage["threads"]] == [large.id, small.id]
    assert usage["threads"][0]["bytes"] == pytest.approx(2 * MB, rel=0.01)
    assert {part["name"]: part["bytes"] for part in usage["parts"]}["conversations"] > 2 * MB
    assert large.id[:8] in host.cli("storage").stdout


def test_prune_deletes_only_old_unused_threads_and_only_when_told_to(host, editor):
    old, watched = large_thread(editor), editor.create()
    editor.ask("thread/unsubscribe", old)

    def listed():
        return {thread["id"] for thread in editor.call("threadhost/thread/list", {})["threads"]}

    assert "No thread" in host.cli("storage", "prune", "--older-than", "1", "--yes").stdout
    unasked = host.cli("storage", "prune", "--older-than", "0")
    assert (unasked.returncode, old.id[:8] in unasked.stdout, "--yes" in unasked.stderr) == (1, True, True)
    assert editor.call("threadhost/storage/prune", {"before": 1e12, "threadIds": []})["threads"] == []
    assert listed() == {old.id, watched.id}
    done = json.loads(host.cli("storage", "prune", "--older-than", "0", "--yes", "--json").stdout)
    assert (listed(), done["freedBytes"] > MB, "has it open" in done["warnings"][0]) == ({watched.id}, True, True)
