"""Events in, ACP updates out, with no host."""

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from support.acp_schema import check_update
from threadhost.frontends.acp.encoder import UpdateEncoder
from threadhost.model.events import Append, EntryEvent, TurnEvent
from threadhost.model.thread import Media, Notice, Permission, Plan, Text, Thread, ToolCall, Turn, TurnError

THREAD = Thread(id="th", agent="plain", cwd="/", created_at=0, updated_at=0, last_activity_at=0)
QUEUED = Turn(id="t", index=0, prompt=[{"type": "text", "text": "hello"}], origin="cli", created_at=0)
RUNNING = evolve(QUEUED, status="running", started_at=1)
CALL = ToolCall(id="c", turn_id="t", title="Run")
OPTIONS = [
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]
ASK = Permission(id="p", turn_id="t", title="Run", tool_call_id="c", options=OPTIONS)
STOP = {"name": "stop", "description": "ours"}


@pytest.fixture
def encoder():
    return UpdateEncoder([STOP], booleans=False)


def tell(encoder, *values):
    events = [v if isinstance(v, Append) else TurnEvent(v) if isinstance(v, Turn) else EntryEvent(v) for v in values]
    updates = list(encoder.tell(events))
    for update in updates:
        check_update(update)
    return updates


def texts(updates):
    return [update["content"]["text"].strip() for update in updates]


@given(st.lists(st.tuples(st.text(), st.sampled_from(["append", "whole", "missed"]))))
def test_text_goes_out_once_however_it_arrives(steps):
    encoder, whole, behind = UpdateEncoder([], False), "", False
    updates = list(encoder.tell([EntryEvent(Text(id="e", text=""))]))
    for piece, how in [*steps, ("", "whole")]:
        whole += piece
        if how == "append" and not behind:
            updates += encoder.tell([Append("e", piece)])
        elif not (behind := how == "missed"):
            updates += encoder.tell([EntryEvent(Text(id="e", text=whole))])
    assert "".join(update["content"]["text"] for update in updates) == whole


def test_an_append_is_one_chunk_of_its_entrys_kind(encoder):
    tell(encoder, Text(id="e", kind="thought", text="a"))
    assert tell(encoder, Append("e", "b")) == [
        {"sessionUpdate": "agent_thought_chunk", "messageId": "e", "content": {"type": "text", "text": "b"}}
    ]


def test_a_prompt_is_shown_once_when_its_turn_starts(encoder):
    assert tell(encoder, QUEUED) == []
    assert texts(tell(encoder, RUNNING)) == ["hello"]
    assert tell(encoder, RUNNING, evolve(RUNNING, status="completed")) == []


def test_a_prompt_comes_before_entries_that_precede_its_turn_in_a_batch(encoder):
    answer = Text(id="e", turn_id="t", text="hi")
    assert texts(tell(encoder, answer, evolve(RUNNING, status="completed"))) == ["hello", "hi"]


def test_withdrawn_and_own_prompts_are_not_shown(encoder):
    assert tell(encoder, QUEUED, evolve(QUEUED, status="cancelled")) == []
    encoder.own_turns.add("t")
    assert tell(encoder, RUNNING, evolve(RUNNING, status="cancelled")) == []


@pytest.mark.parametrize(
    ("status", "error", "said"),
    [
        ("cancelled", None, "> The turn was stopped."),
        ("failed", TurnError(code="agentError", message="No\ncredit"), "> The turn failed: No\n> credit"),
        ("interrupted", TurnError(code="hostStopped", message="Gone"), "> The turn was interrupted: Gone"),
    ],
)
def test_a_bad_end_is_said_once(encoder, status, error, said):
    ended = evolve(RUNNING, status=status, error=error)
    assert texts(tell(encoder, RUNNING, ended, evolve(ended, changed_files=1))) == ["hello", said]


def test_a_call_is_announced_whole_and_then_by_what_changed(encoder):
    diff = {"type": "diff", "path": "/a", "newText": "b"}
    call = evolve(CALL, tool_kind="novel", content=[diff, {"type": "terminal", "terminalId": "1"}], input={})
    [first] = tell(encoder, call)
    assert (first["sessionUpdate"], first["kind"], first["content"]) == ("tool_call", "other", [diff])
    assert tell(encoder, call) == []
    assert tell(encoder, evolve(call, status="cancelled")) == [
        {"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "failed"}
    ]


@pytest.mark.parametrize(
    ("status", "option", "shown"),
    [("answered", "yes", "in_progress"), ("answered", "no", "failed"), ("cancelled", None, "failed")],
)
def test_a_calls_status_stands_still_until_its_approval_is_settled(encoder, status, option, shown):
    tell(encoder, CALL, ASK)
    assert tell(encoder, evolve(CALL, status="running")) == []
    assert [update["status"] for update in tell(encoder, evolve(ASK, status=status, option_id=option))] == [shown]


def test_a_finished_call_is_not_reopened_by_its_approval(encoder):
    tell(encoder, CALL, ASK, evolve(CALL, status="completed"))
    assert tell(encoder, evolve(ASK, status="answered", option_id="yes")) == []


def test_notices_and_media_are_told_once_and_a_plan_at_each_change(encoder):
    image = {"type": "image", "data": "AA==", "mimeType": "image/png"}
    entries = (
        Notice(id="n", code="x", text="Note"),
        Media(id="m", content=image),
        Plan(id="l", items=[{"content": "a"}]),
    )
    note, picture, plan = tell(encoder, *entries)
    assert (texts([note]), picture["content"], plan["entries"][0]["content"]) == (["> Note"], image, "a")
    assert tell(encoder, *entries) == [plan]


def test_only_what_changed_about_the_thread_is_told(encoder):
    commands = [{"name": "stop", "description": "theirs"}, {"name": "init", "description": "theirs"}]
    thread = evolve(THREAD, commands=commands)
    assert encoder.thread(thread) == [
        {"sessionUpdate": "available_commands_update", "availableCommands": [STOP, commands[1]]}
    ]
    assert encoder.thread(evolve(thread, last_activity_at=5)) == []
    assert encoder.thread(evolve(thread, mode="plan", usage={"used": 1, "size": 2})) == [
        {"sessionUpdate": "current_mode_update", "currentModeId": "plan"},
        {"sessionUpdate": "usage_update", "used": 1, "size": 2},
    ]
