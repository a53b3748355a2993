"""SQLite's log is moved into the store by another thread, and stays short under a stream with no gaps."""

import contextlib
import math
import threading
from unittest import mock

import pytest

from support.stored import StoredThreads
from threadhost.store import log_sync
from threadhost.store.database import Database, connect_read_only
from threadhost.store.log_sync import LOG_BYTES

MORE_THAN_THE_LOG = ["x" * (LOG_BYTES + 2_000_000)]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(log_sync, "SIZE_CHECK_SECONDS", 0)
    monkeypatch.setattr(log_sync, "QUICK_PASS_SECONDS", math.inf)
    store = StoredThreads(tmp_path)
    with contextlib.closing(store.database):
        yield store


def writer_must_not_wait():
    return mock.patch.object(Database, "checkpoint", side_effect=AssertionError("the writer waited for the disk"))


@contextlib.contextmanager
def reader_holds_the_log(store):
    with contextlib.closing(connect_read_only(store.database.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM threads").fetchall()
        yield


def log_size(store):
    return (store.folder / "threads.db-wal").stat().st_size


def write_during_a_move(store):
    """Fill the log, have a transaction open from before the move until after it, and then write once more."""
    sync, go = store.database._log_sync, threading.Event()
    sync._worker.submit(go.wait)
    try:
        store.add("a", MORE_THAN_THE_LOG)
        with store.database.transaction() as db:
            db.execute("INSERT INTO marks VALUES ('a', 'during')")
            go.set()
            sync.wait()
    finally:
        go.set()
    store.add("b", ["after"])


def test_another_thread_moves_the_log_into_the_store(store):
    with writer_must_not_wait():
        store.add("a", MORE_THAN_THE_LOG)
        store.database._log_sync.wait()
        assert store.database.path.stat().st_size > LOG_BYTES
        store.add("b", ["after a gap"])
    assert log_size(store) <= LOG_BYTES


def test_with_no_gap_the_writer_moves_the_end_of_the_log(store):
    write_during_a_move(store)
    assert log_size(store) <= LOG_BYTES
    assert store.reader.is_marked("a", "during")


def test_the_writer_does_not_wait_for_a_slow_disk_until_the_log_is_at_its_limit(store, monkeypatch):
    monkeypatch.setattr(log_sync, "QUICK_PASS_SECONDS", 0)
    with writer_must_not_wait():
        write_during_a_move(store)
    assert log_size(store) > LOG_BYTES

    monkeypatch.setattr(log_sync, "LOG_LIMIT_BYTES", LOG_BYTES)
    with mock.patch.object(Database, "checkpoint") as checkpoint:
        store.add("c", ["at the limit"])
    checkpoint.assert_called_once()


def test_the_pause_at_the_limit_is_logged_once_each_time_that_it_is_reached(store, monkeypatch, caplog):
    monkeypatch.setattr(log_sync, "LOG_LIMIT_BYTES", LOG_BYTES)
    with reader_holds_the_log(store):
        store.add("a", MORE_THAN_THE_LOG)
        store.add("b", ["still at the limit"])
    assert caplog.text.count("is over 4 MB, so all threads pause") == 1

    store.database.checkpoint()
    store.add("c", ["below the limit"])
    store.add("d", MORE_THAN_THE_LOG)
    assert caplog.text.count("all threads pause") == 2


def test_the_writer_leaves_a_log_that_a_reader_held_back_to_the_other_thread(store):
    with reader_holds_the_log(store), writer_must_not_wait():
        write_during_a_move(store)
    assert log_size(store) > LOG_BYTES
