"""Long strings are stored once, apart from their rows, and every client can get them."""

import contextlib
import json
import sqlite3
from unittest import mock

import pytest

from support.stored import StoredThreads
from threadhost.model.events import EntryEvent
from threadhost.model.thread import ToolCall, entry_id
from threadhost.store import old_rows, writing
from threadhost.store.database import Database
from threadhost.store.migrations import MIGRATIONS
from threadhost.store.reading import Reader

SIZE = 600_000
NEWEST = {"beforeIndex": 2**31 - 1}


def text_of(entry):
    return entry["content"][0]["content"]["text"]


def stored_characters(host):
    with contextlib.closing(sqlite3.connect(host.home / "threads.db")) as db:
        return db.execute("SELECT total(length(text)) FROM contents").fetchone()[0]


def test_a_released_client_gets_whole_entries_and_a_new_one_reads_them_on_demand(editor):
    view = editor.create()
    editor.play(view, ["calls", 1, SIZE])
    (live,) = view.of("toolCall")
    assert len(text_of(live)) == SIZE
    assert editor.ask("thread/history", view, **NEWEST)["entries"] == [live]

    (short,) = editor.ask("thread/history", view, **NEWEST, abridge=True)["entries"]
    (omitted,) = short["omitted"]
    assert len(json.dumps(short)) < 3000
    assert (omitted["path"], omitted["length"]) == (["content", 0, "content", "text"], SIZE)
    parts = [editor.ask("content/read", view, id=omitted["id"], part=part) for part in range(3)]
    assert ("".join(part["text"] for part in parts), parts[0]["parts"]) == (text_of(live), 3)
    refusal = editor.error("threadhost/content/read", {"threadId": editor.create().id, "id": omitted["id"]})
    assert "has no content" in refusal["message"]


def test_events_are_abridged_only_for_the_client_that_asked(host, editor):
    view, other = editor.create(), host.editor()
    abridged = other.watch(view.id)
    other.ask("thread/subscribe", view, abridge=True)
    abridged.ended(editor.play(view, ["calls", 1, SIZE])["id"])
    assert ["omitted" in it.of("toolCall")[0] for it in (view, abridged)] == [False, True]


def test_content_is_shared_by_threads_and_forks_and_goes_with_the_last_of_them(host, editor):
    first, second = editor.create(), editor.create()
    for view in (first, second):
        editor.play(view, ["calls", 1, SIZE])
    fork = editor.watch(editor.ask("thread/fork", first)["thread"]["id"])
    for view in (first, second):
        assert stored_characters(host) == SIZE
        editor.ask("thread/delete", view)
    assert len(text_of(editor.ask("thread/history", fork, **NEWEST)["entries"][0])) == SIZE
    editor.ask("thread/delete", fork)
    assert stored_characters(host) == 0


def test_a_call_can_be_updated_after_it_was_stored_and_forgotten(host, editor):
    view = editor.create()
    late = ["update", "tool_call_update", {"toolCallId": "call0", "title": "late"}]
    turn = editor.start(view, ["calls", 1, SIZE], ["ask", "other"], late)
    editor.respond(view, view.asking()[0], "yes")
    view.ended(turn)
    stored = editor.ask("thread/history", view, **NEWEST)["entries"][0]
    assert (stored["title"], len(text_of(stored))) == ("late", SIZE)


def test_the_terminal_reads_a_turn_that_takes_several_pages(host, editor):
    view = editor.create()
    editor.play(view, ["say", "the start"], ["calls", 4, SIZE], ["say", "the end"])
    assert len(editor.ask("thread/history", view, **NEWEST, splitTurns=True)["entries"]) == 3
    assert json.loads(host.cli("show", "--json").stdout)["entries"] == sorted(
        view.entries.values(), key=lambda entry: entry["index"]
    )
    for command in ("show", "watch"):
        shown = host.cli(command).stdout
        assert [part for part in ("the start", "call 0", "call 3", "the end") if shown.count(part) < 1] == []


@pytest.mark.parametrize("steps_before_the_kill", range(4))
def test_rows_of_format_1_read_the_same_at_each_step_of_their_move(tmp_path, steps_before_the_kill):
    calls = [
        ToolCall(id=entry_id(n), turn_id="t", index=n, title="c", status="completed", output=str(n) * SIZE)
        for n in range(3)
    ]
    with (
        mock.patch("support.stored.Database", lambda folder: Database(folder, MIGRATIONS[:1])),
        mock.patch.object(writing, "_store_long_strings", lambda db, thread_id, item: item),
    ):
        old = StoredThreads(tmp_path)
        old.add("a", [])
        old.change("a", *map(EntryEvent, calls))
    old.database.close()
    for steps in (steps_before_the_kill, 100):
        with contextlib.closing(Database(tmp_path)) as database:
            for _ in range(steps):
                old_rows.move_next(database)
            reader = Reader(database.query)
            assert (list(reader.entries("a", "t")), reader.seq("a")) == (calls, 2)
            longest, left = database.query(
                "SELECT max(length(data)), (SELECT count(*) FROM rows_to_move) FROM entries"
            )[0]
    assert (longest < 3000, left) == (True, 0)
