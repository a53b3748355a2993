"""The host's own turns are in the agent's file too, and must not come back from it."""

import time

import pytest

from support.scripts import script
from support.transcripts import CodexFile, adopt, conversation, shows, turns
from support.waiting import until
from threadhost.features.transcripts.recorder import CLOCK_SLACK


def chunk(text, message_id):
    return ["update", "agent_message_chunk", {"content": {"type": "text", "text": text}, "messageId": message_id}]


def call(title, call_id):
    return ["update", "tool_call", {"toolCallId": call_id, "title": title, "status": "completed"}]


class OwnTurn:
    """A turn of the scripted agent that waits at a gate, while the test writes what a real one would."""

    def __init__(self, host, editor, view, *steps, after=()):
        self.host, self.view, self.gate = host, view, f"g{len(view.turns)}"
        steps = [*steps, ["gate", self.gate], *after]
        self.prompt, self.id = script(*steps), editor.start(view, *steps)
        host.at_gate(self.gate)

    def end(self):
        self.host.open_gate(self.gate)
        ended_at = self.view.ended(self.id)["endedAt"]
        until(lambda: time.time() > ended_at + 2 * CLOCK_SLACK, "a time that is plainly after the turn")


@pytest.fixture
def view(editor, session):
    return adopt(editor, session.agent, session.id)


def test_a_thread_that_began_in_the_host_gets_only_the_outside_turns(host, editor, kind):
    view = editor.create(kind.agent)
    own = OwnTurn(host, editor, view, ["say", "ok"])
    session = kind(host.root, host.workspace, host.prompts()[0]["params"]["sessionId"]).turn(own.prompt, "ok")
    own.end()
    session.turn("outside", "ok")
    shows(view, [own.prompt, "ok"], ["outside", "ok"])
    assert [turn["origin"] for turn in turns(view)] == ["editor", "transcript"]


def test_the_same_words_typed_outside_later_are_another_turn(host, editor, session, view):
    own = OwnTurn(host, editor, view, chunk("ok", "m1"))
    session.prompt(own.prompt)
    session.finish("ok", "m1")
    own.end()
    session.turn(own.prompt, "ok")
    shows(view, ["one", "1"], [own.prompt, "ok"], [own.prompt, "ok"])


def test_a_prompt_that_recovery_sent_twice_is_one_turn(host, editor, session, view):
    own = OwnTurn(host, editor, view, ["say", "ok"])
    session.prompt(own.prompt)
    session.turn(f"The conversation so far ...\n{own.prompt}", "ok")
    own.end()
    session.turn("outside", "x")
    shows(view, ["one", "1"], [own.prompt, "ok"], ["outside", "x"])


def test_records_that_are_written_after_the_turn_ended_are_known_by_their_ids(host, editor, session, view):
    own = OwnTurn(host, editor, view, call("ls", "c1"), chunk("ok", "m1"))
    session.prompt(own.prompt)
    own.end()
    session.run("ls", "a.txt", "c1")
    session.finish("ok", "m1")
    session.turn("outside", "x")
    shows(view, ["one", "1"], [own.prompt, "ls", "ok"], ["outside", "x"])


@pytest.mark.parametrize("kind", [CodexFile])
def test_work_with_no_prompt_that_reaches_the_file_before_acp_is_shown_once(host, editor, session, view):
    own = OwnTurn(host, editor, view, chunk("ok", "m1"))
    session.prompt(own.prompt)
    session.finish("ok", "m1")
    own.end()
    session.run("ls", "a.txt", "c1")
    session.finish("more", "m2")
    late = OwnTurn(host, editor, view, call("ls", "c1"), chunk("more", "m2"))  # the file is read before each prompt
    late.end()
    assert conversation(view) == [["one", "1"], [own.prompt, "ok"], [late.prompt, "ls", "more"]]


def test_two_writers_items_are_told_apart(host, editor, session, view):
    own = OwnTurn(host, editor, view, after=[call("ls", "c1"), chunk("ours", "m1")])
    session.prompt(own.prompt)
    session.prompt("outside")
    session.run("ls", "a.txt", "c1")
    session.say("theirs")
    session.say("ours", "m1")
    session.finish("theirs too")
    own.end()
    shows(view, ["one", "1"], [own.prompt, "ls", "ours"], ["outside", "theirs", "theirs too"])


@pytest.mark.processes
def test_what_the_agent_said_after_the_host_died_is_added_to_that_turn(host, editor, session, view):
    own = OwnTurn(host, editor, view, chunk("ok", "m1"), call("ls", "c1"), chunk("the first ha", "m2"))
    until(lambda: conversation(view)[-1][-1] == "the first ha", "the text")
    session.prompt(own.prompt)
    session.say("ok", "m1")
    session.run("ls", "a.txt", "c1")
    host.crash()
    session.say("the first half and the second", "m2")
    session.run("make", "done")
    session.finish("ok")

    view = host.editor().watch(view.id)
    shows(view, ["one", "1"], [own.prompt, "ok", "ls", "the first half and the second", "make", "ok"])
    assert turns(view)[1]["status"] == "interrupted"


def test_history_that_a_new_session_was_born_with_is_not_repeated(host, editor, kind):
    """As when a thread is forked with the agent's own session/fork."""
    earlier = kind(host.state, host.workspace).turn("inherited", "x").records()[1:]
    view = editor.create(kind.agent)
    own = OwnTurn(host, editor, view, ["say", "ok"])
    session = kind(host.root, host.workspace, host.prompts()[0]["params"]["sessionId"])
    for record in earlier:
        session.write(record | {"sessionId": session.id, "timestamp": "2026-01-01T00:00:00Z"})
    session.turn(own.prompt, "ok")
    own.end()
    session.turn("outside", "x")
    shows(view, [own.prompt, "ok"], ["outside", "x"])


def test_a_steer_is_not_a_turn_though_the_next_turn_begins_at_once(host, editor, session, view):
    host.faults(steering=True)
    own = OwnTurn(host, editor, view)
    session.prompt(own.prompt)
    queued = editor.start(view, ["say", "next"])
    message = script(["say", "joined"])
    assert editor.ask("turn/steer", view, turnId=own.id, prompt=[{"type": "text", "text": message}]) == {
        "outcome": "steered",
        "turnId": own.id,
    }
    session.turn(message, "joined")
    own.end()
    view.ended(queued)
    assert [turn["id"] for turn in turns(view)[1:]] == [own.id, queued]
    assert view.text(own.id) == "joined"


def test_an_outside_turn_just_before_a_steered_one_is_kept(host, editor, session, view):
    host.faults(steering=True)
    first = OwnTurn(host, editor, view)
    first.end()
    late = type(session)(host.state, host.workspace, session.id)
    begins = len(late.records())
    late.turn("outside", "x")
    written = time.time()
    until(lambda: time.time() > written + 2 * CLOCK_SLACK, "a time that is plainly after the outside turn")
    own = OwnTurn(host, editor, view)
    editor.ask("turn/steer", view, turnId=own.id, prompt=[{"type": "text", "text": script()}])
    for record in late.records()[begins:]:
        session.write(record)
    own.end()
    until(lambda: ["outside", "x"] in conversation(view), "the outside turn")
