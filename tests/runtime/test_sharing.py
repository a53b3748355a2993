"""Every client is a cursor over the store: joining, leaving, falling behind, and a host that dies."""

import pytest

from support.scripts import words
from support.waiting import PATIENCE, until


def test_a_turn_outlives_its_editor_and_resumes_from_the_cursor(host, editor):
    view = editor.create()
    turn = editor.start(view, ["say", "one "], ["gate", "a"], ["stream", 300], ["gate", "b"], ["say", "end"])
    until(view.text, "the first text")
    editor.kill()
    host.open_gate("a")
    host.at_gate("b")
    host.editor().watch(view.id, resume=view)
    host.open_gate("b")
    assert view.ended(turn)["status"] == "completed"
    assert view.text() == f"one {words(300)}end"


def test_joining_mid_stream_loses_and_repeats_nothing(host, editor):
    late = [host.editor() for _ in range(3)]
    view = editor.create()
    turn = editor.start(view, ["stream", 1500, 0.001])
    views = []
    for number, other in enumerate(late):
        until(lambda n=number: len(view.text()) > 1000 * n, "more text")
        views.append(other.watch(view.id))
    for seen in views:
        seen.ended(turn)
        assert seen.text() == words(1500)


@pytest.mark.processes
def test_what_was_shown_survives_a_crash_of_the_host(host, editor):
    view = editor.create()
    call = ["update", "tool_call", {"toolCallId": "a", "title": "open"}]
    running = editor.start(view, call, ["stream", 100_000, 0.001])
    queued = editor.start(view, ["say", "still here"])
    until(lambda: len(view.text()) > 5000, "some text")
    host.crash()
    again = host.editor()
    assert again.ask("thread/get", view)["thread"]["status"] == "idle"
    after = again.watch(view.id)
    assert after.text(running).startswith(view.text(running))
    assert (after.turns[running]["status"], after.of("toolCall")[0]["status"]) == ("interrupted", "cancelled")
    assert (after.ended(queued)["status"], after.text(queued)) == ("completed", "still here")
    assert len({prompt["params"]["sessionId"] for prompt in host.prompts()}) == 1


def test_a_stalled_editor_holds_up_nobody_and_catches_up(host, editor):
    view = editor.create()
    stalled = host.editor()
    behind = stalled.watch(view.id)
    stalled.reading.clear()
    turn = editor.play(view, *[["say", "x", 20_000]] * 400)
    editor.ask("thread/configure", view, title="Renamed meanwhile")
    stalled.reading.set()
    until(lambda: behind.seq == view.seq, "the stalled editor to catch up")
    assert (behind.text(), behind.endings, behind.thread) == ("x" * 8_000_000, [turn["id"]], view.thread)
    until(lambda: stalled.got("threadhost/thread/changed")[-1]["thread"] == view.thread, "its list to be current")


def test_history_comes_in_pages(host, editor):
    view = editor.create()
    view.ended([editor.start(view, ["say", str(number)]) for number in range(60)][-1])
    newest = editor.ask("thread/subscribe", view)
    assert ([turn["index"] for turn in newest["turns"]], newest["hasMore"]) == (list(range(10, 60)), True)
    older = editor.ask("thread/history", view, beforeIndex=10, limit=7)
    assert ([entry["text"] for entry in older["entries"]], older["hasMore"]) == (list("3456789"), True)
    assert not editor.ask("thread/history", view, beforeIndex=3)["hasMore"]


def test_a_cursor_from_the_future_gets_the_newest_page(editor):
    view = editor.create()
    editor.play(view, ["say", "a"])
    page = editor.ask("thread/subscribe", view, afterSeq=10_000)
    assert (page["seq"], len(page["entries"])) == (view.seq, 1)


def test_unsubscribing_stops_the_events(host, editor):
    view = editor.create()
    other = host.editor()
    seen = other.watch(view.id)
    other.ask("thread/unsubscribe", seen)
    editor.play(view, ["say", "a"])
    other.ask("thread/get", seen)
    assert seen.turns == {}


def test_threads_are_listed_by_folder_newest_first_in_pages(host, editor):
    folders = [host.workspace, host.workspace / "sub", host.root / "work space too"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    made = [editor.call("threadhost/thread/create", {"cwd": str(folder)})["thread"] for folder in folders * 2]
    inside = sorted((t for t in made if "too" not in t["cwd"]), key=lambda t: (t["updatedAt"], t["id"]), reverse=True)
    first = editor.call("threadhost/thread/list", {"cwd": str(host.workspace), "limit": 3})
    rest = editor.call("threadhost/thread/list", {"cwd": str(host.workspace), "cursor": first["nextCursor"]})
    assert (first["threads"] + rest["threads"], "nextCursor" in rest) == (inside, False)
    assert editor.call("threadhost/thread/get", {"threadId": made[0]["id"][:8]})["thread"] == made[0]


@pytest.mark.processes
def test_one_editor_exiting_leaves_the_others_alone(host, editor):
    leaving, pid = host.editor(), host.pid()
    leaving.call("shutdown", None)
    leaving.send(method="exit")
    assert leaving.process.wait(timeout=PATIENCE) == 0
    assert editor.play(editor.create(), ["say", "ok"])["status"] == "completed"
    assert host.pid() == pid
