"""The store's file: other versions, damage and a full disk."""

import contextlib
import os
import resource
import sqlite3
import subprocess

import psutil
import pytest

from support.waiting import until
from threadhost.errors import HostError
from threadhost.store.database import Database
from threadhost.store.migrations import MIGRATIONS


@pytest.mark.processes
def test_a_newer_store_is_refused_untouched(host):
    Database(host.home, [*MIGRATIONS, "CREATE TABLE future (a)"]).close()
    before = (host.home / "threads.db").read_bytes()
    done = host.cli("lsp")
    assert (done.returncode, "newer threadhost" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert (host.home / "threads.db").read_bytes() == before


def test_a_migration_is_applied_whole_or_not_at_all(tmp_path):
    Database(tmp_path).close()
    with pytest.raises(HostError):
        Database(tmp_path, [*MIGRATIONS, "CREATE TABLE half (a); NONSENSE"])
    database = Database(tmp_path, [*MIGRATIONS, "CREATE TABLE half (a)"])
    assert database.query("PRAGMA user_version") == [(len(MIGRATIONS) + 1,)]


def test_a_damaged_store_is_kept_aside_each_time(host):
    for damage in (b"first", b"second"):
        (host.home / "threads.db").write_bytes(damage * 1000)
        editor = host.editor()
        assert editor.play(editor.create(), ["say", "ok"])["status"] == "completed"
        assert "damaged-" in editor.got("window/showMessage")[0]["message"]
        host.stop()
    assert {file.read_bytes() for file in host.home.glob("damaged-*/threads.db")} == {b"first" * 1000, b"second" * 1000}


@pytest.mark.processes
def test_damage_found_later_says_what_to_do(host, editor):
    view = editor.create()
    editor.play(view, ["say", "a"])
    host.cli("stop")
    with contextlib.closing(sqlite3.connect(host.home / "threads.db")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'entries'").fetchone()
    with open(host.home / "threads.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "threadhost stop" in host.editor().error("threadhost/thread/subscribe", {"threadId": view.id})["message"]
    host.cli("stop")
    assert host.editor().call("threadhost/thread/list", {})["threads"] == []
    assert len(list(host.home.glob("damaged-*/threads.db"))) == 1


@pytest.fixture
def small_disk(host):
    disk = host.root / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    host.home = disk
    host.env["THREADHOST_HOME"] = str(disk)
    host.configure()
    yield disk
    host.close()
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with contextlib.suppress(OSError):
        (disk / "filler").write_bytes(os.urandom(16 * 2**20))


@pytest.mark.processes
def test_a_full_disk_fails_the_turn_visibly_and_damages_nothing(host, small_disk):
    editor = host.editor()
    view = editor.create()
    turn = editor.start(view, ["say", "kept "], ["gate", "a"], *[["say", "x", 100_000]] * 60, ["gate", "never"])
    until(view.text, "the first text")
    fill(small_disk)
    host.open_gate("a")
    error = view.ended(turn)["error"]
    assert (error["code"], "full" in error["message"]) == ("storeFailed", True)
    prompt = {"threadId": view.id, "prompt": [{"type": "text", "text": "more"}]}
    assert "No space" in editor.error("threadhost/turn/start", prompt)["message"]
    (small_disk / "filler").unlink()
    assert editor.play(view, ["say", "again"])["status"] == "completed"
    host.crash()
    assert host.editor().watch(view.id).entries == view.entries
    assert view.text().startswith("kept ")


@pytest.mark.processes
@pytest.mark.parametrize("restart", [False, True])
def test_a_thread_can_be_deleted_on_a_full_disk_and_then_there_is_room(host, small_disk, restart):
    editor = host.editor()
    view, kept = editor.create(), editor.create()
    editor.play(kept, ["say", "kept"])
    assert editor.play(view, *[["say", "x", 20_000]] * 500)["error"]["code"] == "storeFailed"
    if restart:
        host.stop()
    fill(small_disk)
    done = host.cli("delete", view.id)
    assert done.returncode == 0, done.stderr
    until(lambda: (small_disk / "threads.db").stat().st_size < 2**20, "the store to shrink")
    editor = host.editor()
    kept = editor.watch(kept.id)
    assert editor.play(kept, ["say", " on"])["status"] == "completed"
    assert kept.text() == "kept on"


@pytest.mark.processes
def test_a_read_only_folder_is_named(host, small_disk):
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    done = host.cli("lsp")
    assert (done.returncode, str(small_disk) in done.stderr, "Read-only" in done.stderr) == (1, True, True)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs prlimit")
@pytest.mark.processes
def test_a_turn_whose_end_cannot_be_stored_warns_and_ends_once_it_can(host, editor):
    view = editor.create()
    turn = editor.start(view, ["say", "kept"], ["gate", "a"], ["say", " lost"])
    until(view.text, "the first text")
    process = psutil.Process(host.pid())
    process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    host.open_gate("a")
    assert "Cannot write" in until(lambda: editor.got("window/showMessage"), "the warning")[0]["message"]
    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert (view.ended(turn)["error"]["code"], view.text(), view.endings) == ("storeFailed", "kept", [turn])


@contextlib.contextmanager
def refusing(host, statement):
    """Make one kind of write fail, as a full disk would."""
    with contextlib.closing(sqlite3.connect(host.home / "threads.db", isolation_level=None)) as db:
        db.execute(f"CREATE TRIGGER refuse BEFORE {statement} BEGIN SELECT RAISE(ABORT, 'refused'); END")
        yield
        db.execute("DROP TRIGGER refuse")


@pytest.mark.processes
def test_a_turn_that_cannot_be_marked_interrupted_at_the_start_is_marked_later(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "never"])
    host.at_gate("never")
    host.crash()
    with refusing(host, "UPDATE ON turns"):
        again = host.editor()
    assert again.watch(view.id).ended(turn)["status"] == "interrupted"


def test_a_thread_that_cannot_be_deleted_goes_on_with_its_subscribers(host, editor):
    view = editor.create()
    with refusing(host, "DELETE ON threads"):
        assert editor.error("threadhost/thread/delete", {"threadId": view.id})["data"]["code"] == "storeFailed"
    assert editor.play(view, ["say", "a"])["status"] == "completed"
