"""Messages that are sent during a turn, and the reasons for refusals."""

import json

import pytest

from support.scripts import script
from support.waiting import PATIENCE, until

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]
FAILED = ["update", "tool_call_update", {"toolCallId": "c", "status": "failed"}]
MESSAGE = [{"type": "text", "text": script(["say", "joined"])}]


def test_a_steer_joins_its_turn_once(host, editor):
    host.faults(steering=True)
    view = editor.create("claude")
    turn = editor.start(view, ["say", "a"], ["gate", "g"])
    host.at_gate("g")
    for _ in range(2):
        assert editor.ask("turn/steer", view, turnId=turn, prompt=MESSAGE, steerId="s") == {
            "outcome": "steered",
            "turnId": turn,
        }
    host.open_gate("g")
    view.ended(turn)
    assert [entry["kind"] for entry in view.entries.values()] == ["message", "steer", "message"]
    assert (view.of("steer")[0]["prompt"], view.text(), view.thread["steerable"]) == (MESSAGE, "ajoined", True)


def test_a_steer_waits_for_an_agent_that_is_starting(host, editor):
    host.faults(steering=True, start="gate")
    view = editor.create("claude")
    turn = editor.start(view, ["gate", "never"])
    reply = editor.begin("threadhost/turn/steer", {"threadId": view.id, "turnId": turn, "prompt": MESSAGE})
    host.at_gate("start")
    host.open_gate("start")
    assert reply.get(timeout=PATIENCE)["result"]["outcome"] == "steered"


@pytest.mark.parametrize("steering", [None, "refuse"])
def test_a_steer_that_cannot_join_is_queued_once_under_the_same_approval(host, editor, steering):
    host.faults(steering=steering)
    view = editor.create()
    turn = editor.start(view, ["gate", "g"], approve="ask")
    host.at_gate("g")
    for _ in range(2):
        assert editor.ask("turn/steer", view, turnId=turn, prompt=MESSAGE, steerId="s") == {
            "outcome": "queued",
            "turnId": "s",
        }
    host.open_gate("g")
    assert (view.ended("s")["approve"], view.turns[turn]["status"], view.of("steer")) == ("ask", "completed", [])


def test_a_reason_joins_the_turn(host, editor):
    host.faults(steering=True)
    view = editor.create("claude")
    editor.start(view, CALL, ["ask", "c"], FAILED, ["gate", "never"])
    editor.ask("permission/respond", view, entryId=view.asking()[0]["id"], optionId="no", reason="use make")
    assert "use make" in json.dumps(until(lambda: host.log(method="_session/steering"), "the reason"))
    assert (view.of("permission")[0]["reason"], len(view.turns)) == ("use make", 1)


def test_an_agent_that_cannot_be_steered_is_interrupted_with_the_reason(host, editor):
    view = editor.create()
    turn = editor.start(view, CALL, ["ask", "c"], FAILED, ["gate", "never"])
    editor.ask("permission/respond", view, entryId=view.asking()[0]["id"], optionId="no", reason=f"use make {script()}")
    assert view.ended(turn)["status"] == "cancelled"
    assert (
        "I did not allow “deploy”.\nuse make"
        in until(lambda: host.prompts()[1:], "it")[0]["params"]["prompt"][0]["text"]
    )
