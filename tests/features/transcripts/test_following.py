"""A thread while another process writes its session."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from support.scripts import script
from support.transcripts import ClaudeFile, CodexFile, adopt, conversation, notices, shows, turns
from support.waiting import until

ONE = ["one", "1"]


@pytest.fixture
def view(editor, session):
    return adopt(editor, session.agent, session.id)


def test_an_outside_turn_is_shown_as_it_happens(editor, session, view):
    with session.held():
        session.prompt("two")
        session.run("ls", "a.txt")
        until(lambda: conversation(view) == [ONE, ["two", "ls"]], "the call")
        running = turns(view)[1]
        assert (running["status"], running["origin"], view.thread["status"]) == ("running", "transcript", "running")
        refusal = editor.error("threadhost/turn/cancel", {"threadId": view.id, "turnId": running["id"]})
        assert refusal["data"]["code"] == "refused"
        session.finish("2")
        shows(view, ONE, ["two", "ls", "2"])
    assert (turns(view)[1]["status"], view.endings) == ("completed", [running["id"]])


def test_sixty_short_turns_only_ever_add(session, view):
    """Every reply is the same two letters, and every prompt the same one."""
    apply, shrank = view.apply, []

    def apply_and_compare(batch):
        before = conversation(view)
        apply(batch)
        after = conversation(view)
        if [new[: len(old)] for old, new in zip(before, after, strict=False)] != before:
            shrank.append((before, after))

    view.apply = apply_and_compare
    with session.held():
        for number in range(60):
            session.prompt("y")
            session.run("make", "done")
            if number % 10 == 0:
                until(lambda count=number + 2: len(view.turns) == count, "the turn")
            session.finish("ok")
        shows(view, ONE, *[["y", "make", "ok"]] * 60)
    assert shrank == []


def test_a_half_written_line_waits_for_its_end(host, session, view, kind):
    scratch = kind(host.state, host.workspace, session.id)
    scratch.last = session.last
    start = scratch.path.stat().st_size
    scratch.prompt("two")
    cut = scratch.path.stat().st_size + 30
    scratch.finish("2")
    with session.held():
        session.write(scratch.path.read_bytes()[start:cut])
        until(lambda: conversation(view) == [ONE, ["two"]], "the prompt")
        session.write(scratch.path.read_bytes()[cut:])
        shows(view, ONE, ["two", "2"])
    assert notices(view) == []


@pytest.mark.processes
def test_a_turn_whose_writer_dies_is_ended(host, editor):
    session = ClaudeFile(host.root, host.workspace)
    session.prompt("one")
    session.call("Bash", {"command": "sleep"})
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as writer,
        session.held(pid=writer.pid),
    ):
        view = adopt(editor, "claude", session.id)
        assert view.thread["status"] == "running"
        writer.kill()
        shows(view, ["one", "sleep"])
    assert turns(view)[0]["status"] == view.of("toolCall")[0]["status"] == "cancelled"


def test_a_turn_with_no_mark_of_its_end_is_ended_when_its_writer_is_idle(host, editor):
    session = ClaudeFile(host.root, host.workspace)
    session.prompt("one")
    session.say("1")
    with session.held("idle"):
        view = adopt(editor, "claude", session.id)
        shows(view, ONE)
    assert turns(view)[0]["status"] == "completed"


def test_a_prompt_is_refused_while_another_process_has_the_session(host, editor, session, view):
    with session.held():
        session.prompt("two")
        refused = editor.play(view, ["say", "no"])
        assert (refused["status"], refused["error"]["code"]) == ("failed", "sessionBusy")
        assert f"Another {session.agent} process" in refused["error"]["message"]
        assert host.log() == []
        session.finish("2")
    editor.play(view, ["say", "3"])
    shows(view, ONE, ["two", "2"], [script(["say", "no"])], [script(["say", "3"]), "3"])


def test_a_record_of_a_process_whose_pid_was_reused_holds_nothing(host, editor):
    session = ClaudeFile(host.root, host.workspace).turn("one", "1")
    with session.held(started_at=1000):
        assert editor.play(adopt(editor, "claude", session.id), ["say", "k"])["status"] == "completed"


def test_an_agent_that_keeps_no_record_of_writers_is_judged_by_its_file(host, editor, session):
    for folder in (".claude/sessions", ".codex/thread-writer-locks"):
        shutil.rmtree(host.root / folder, ignore_errors=True)
    session.prompt("two")
    view = adopt(editor, session.agent, session.id)
    assert editor.play(view, ["say", "k"])["error"]["code"] == "sessionBusy"
    os.utime(session.path, (time.time() - 3600,) * 2)
    assert editor.play(view, ["say", "k"])["status"] == "completed"


def test_turns_added_while_nobody_watched_come_before_the_next_prompt(host, editor, session, view):
    editor.play(view, ["say", "2"])
    host.stop()
    session.turn("three", "3")
    editor = host.editor()
    turn = editor.start(view, ["say", "4"])
    view = editor.watch(view.id)
    view.ended(turn)
    shows(view, ONE, [script(["say", "2"]), "2"], ["three", "3"], [script(["say", "4"]), "4"])


def test_the_agent_loads_its_session_again_after_an_outside_turn(host, editor, session, view):
    editor.play(view, ["say", "k"])
    editor.play(view, ["say", "k"])
    assert len(host.log(method="session/load")) == 1
    session.turn("outside", "x")
    editor.play(view, ["say", "k"])
    assert len(host.log(method="session/load")) == 2


@pytest.mark.parametrize("replace", [False, True], ids=["in place", "by rename"])
def test_a_file_that_is_rewritten_adds_only_what_is_new(host, session, view, replace):
    start = session.path.read_bytes()
    session.turn("two", "2" * 3000)
    shows(view, ONE, ["two", "2" * 3000])
    path, session.path = session.path, host.root / "next"
    session.write(start)
    for length in (1, 9000):  # shorter than what was read, and then longer
        session.turn("again", "3" * length)
    if replace:
        session.path.replace(path)
    else:
        with path.open("r+b") as file:
            file.write(session.path.read_bytes())
    shows(view, ONE, ["two", "2" * 3000], ["again", "3"], ["again", "3" * 9000])


def test_a_file_that_is_truncated_loses_nothing(session, view):
    size = session.path.stat().st_size
    session.turn("two", "2" * 3000)
    shows(view, ONE, ["two", "2" * 3000])
    os.truncate(session.path, size)
    session.turn("three", "3")
    shows(view, ONE, ["two", "2" * 3000], ["three", "3"])


def test_the_thread_says_once_that_its_file_is_gone_and_follows_it_when_it_is_back(host, editor, session, view):
    path = session.path
    session.path = path.rename(host.root / "away")
    until(lambda: notices(view), "the notice")
    assert str(path) in view.of("notice")[0]["text"]
    adopt(host.editor(), session.agent, session.id)
    session.turn("two", "2").path.rename(path)
    shows(view, ONE, ["two", "2"])
    assert notices(view) == ["transcriptLost"]


def test_a_file_that_now_holds_another_session_is_not_read(host, session, view, kind):
    kind(host.root, host.workspace).turn("other", "x").path.replace(session.path)
    until(lambda: notices(view) == ["transcriptLost"], "the notice")
    assert conversation(view) == [ONE]


def test_a_codex_session_that_is_rewound_goes_on_in_its_new_file(host, editor):
    session = CodexFile(host.root, host.workspace).turn("one", "1")
    base = session.base()
    view = adopt(editor, "codex", session.turn("two", "2").id)
    CodexFile(host.root, host.workspace, session.id, "_next", history_base=base).turn("two again", "2")
    shows(view, ONE, ["two", "2"], ["two again", "2"])
    assert notices(view) == ["rewound"]


def test_deleting_a_followed_thread_leaves_the_agents_file(editor, session, view):
    before = session.path.read_bytes()
    editor.call("threadhost/thread/delete", {"threadId": view.id})
    assert session.path.read_bytes() == before
    again = adopt(editor, session.agent, session.id)
    session.turn("two", "2")
    shows(again, ONE, ["two", "2"])
