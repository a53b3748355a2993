"""Approvals and questions, from the agent's request to its answer."""

import pytest

from support.waiting import until

FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
QUESTION = ["request", "elicitation/create", {"mode": "form", "message": "Which name?", "requestedSchema": FORM}]


def call(call_id="a", **fields):
    return ["update", "tool_call", {"toolCallId": call_id, "title": f"run {call_id}", **fields}]


def outcomes(host):
    return {record["permission"]: record["outcome"].get("optionId") for record in host.log("permission")}


def test_any_editor_may_approve_and_the_first_answer_wins(host, editor):
    view = editor.create()
    turn = editor.start(view, call("a"), call("b"), ["ask", "a", "b"])
    view.asking(2)
    other = host.editor()
    late = other.watch(view.id)
    first, second = late.asking(2)
    assert late.thread["status"] == "waiting"
    assert other.respond(view, second, "no")
    assert not editor.respond(view, second, "yes")
    assert editor.respond(view, first, "yes")
    view.ended(turn)
    assert outcomes(host) == {"a": "yes", "b": "no"}


def test_an_approval_shows_the_diff_from_an_earlier_update(editor):
    diff = {"type": "diff", "path": "/a", "oldText": "1", "newText": "2"}
    view = editor.create()
    editor.start(view, call(), ["update", "tool_call_update", {"toolCallId": "a", "content": [diff]}], ["ask", "a"])
    (asked,) = view.asking()
    assert (asked["title"], asked["content"], asked["toolCallId"]) == ("run a", [diff], view.of("toolCall")[0]["id"])


def test_a_wrong_answer_is_refused_and_the_approval_stays_open(editor):
    view = editor.create()
    editor.start(view, call(), ["ask", "a"])
    (asked,) = view.asking()
    answer = {"threadId": view.id, "entryId": asked["id"], "optionId": "yes"}
    assert "maybe" in editor.error("threadhost/permission/respond", answer | {"optionId": "maybe"})["message"]
    assert "e99" in editor.error("threadhost/permission/respond", answer | {"entryId": "e99"})["message"]
    assert editor.respond(view, asked, "yes")


def test_a_cancel_withdraws_approvals_and_closes_tool_calls(host, editor):
    view = editor.create()
    turn = editor.start(view, call(), ["ask", "a"])
    (asked,) = view.asking()
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    assert not editor.respond(view, asked, "yes")
    assert outcomes(host) == {"a": None}
    assert host.log(answered="cancelled")
    assert {entry["status"] for entry in view.entries.values()} == {"cancelled"}


@pytest.mark.parametrize("at_once", [False, True])
def test_the_agent_may_withdraw_its_request(host, editor, at_once):
    view = editor.create()
    params = '{"sessionId": "$SESSION", "toolCall": {"toolCallId": "a"}, "options": [{"optionId": "y", "name": "Y"}]}'
    ask = ["stdout", f'{{"jsonrpc": "2.0", "id": "q", "method": "session/request_permission", "params": {params}}}']
    withdraw = ["stdout", '{"jsonrpc": "2.0", "method": "$/cancel_request", "params": {"requestId": "q"}}']
    steps = [["stdout", f"{ask[1]}\n{withdraw[1]}"]] if at_once else [ask, ["gate", "a"], withdraw]
    editor.start(view, *steps, ["gate", "never"])
    until(lambda: view.of("permission"), "the request")
    host.open_gate("a")
    until(lambda: view.thread["status"] == "running" and view.of("permission")[0]["status"] == "cancelled", "it to go")
    assert until(lambda: host.log(id="q"), "the reply")[0]["error"]["code"] == -32800


def test_rules_come_before_the_default_and_apply_with_no_restart(host, editor):
    view = editor.create()
    (host.workspace / "link").symlink_to(host.workspace / ".env")
    host.configure('[permissions]\ndefault = "allow"\n[[permissions.rules]]\npath = ".env"\naction = "deny"')
    editor.play(view, call("a", locations=[{"path": "link"}]), call("b"), ["ask", "a", "b"])
    assert outcomes(host) == {"a": "no", "b": "yes"}
    assert ([notice["code"] for notice in view.of("notice")], view.of("permission")) == (["permissionDenied"], [])


@pytest.mark.parametrize(
    ("approve", "expected"),
    [(None, ["no", "no"]), ("all", ["yes", "yes"]), ("reads", ["yes", "no"]), ("none", ["no", "no"])],
)
def test_an_unattended_turn_is_never_left_waiting(host, approve, expected):
    script = host.editor(attended=False, origin="cli")
    view = script.create()
    steps = [call("a", kind="read"), call("b", kind="edit"), ["ask", "a", "b"], QUESTION]
    assert view.ended(script.start(view, *steps, approve=approve))["status"] == "completed"
    assert list(outcomes(host).values()) == expected
    assert host.log("asked")[0]["reply"]["result"] == {"action": "decline"}


def test_an_unattended_turn_asks_a_person_who_is_there_and_goes_on_when_they_have_left(host, editor):
    host.configure(editor=100)
    script = host.editor(attended=False)
    view = script.create()
    editor.watch(view.id)
    turn = script.start(view, call(), ["ask", "a"])
    view.asking()
    editor.kill()
    host.clock.expire(100)
    assert view.ended(turn)["status"] == "completed"
    assert outcomes(host) == {"a": "no"}


def test_an_editors_turn_waits_for_whoever_comes(host, editor):
    host.configure(editor=0)
    view = editor.create()
    turn = editor.start(view, ["gate", "a"], call(), ["ask", "a"])
    editor.kill()
    host.open_gate("a")
    later = host.editor()
    until(lambda: later.ask("thread/get", view)["thread"]["status"] == "waiting", "the request")
    seen = later.watch(view.id)
    assert later.respond(seen, seen.asking()[0], "yes")
    assert seen.ended(turn)["status"] == "completed"


def test_a_question_is_answered_once_and_its_answer_is_not_stored(host, editor):
    view = editor.create()
    turn = editor.start(view, QUESTION)
    (asked,) = until(lambda: view.of("question"), "the question")
    assert (asked["message"], asked["requestedSchema"]) == ("Which name?", FORM)
    answer = {"threadId": view.id, "entryId": asked["id"], "action": "accept"}
    assert "name" in editor.error("threadhost/question/respond", answer)["message"]
    answer["content"] = {"name": "hunter2"}
    assert [editor.call("threadhost/question/respond", answer)["accepted"] for _ in range(2)] == [True, False]
    view.ended(turn)
    assert host.log("asked")[0]["reply"]["result"] == {"action": "accept", "content": {"name": "hunter2"}}
    assert not any(b"hunter2" in file.read_bytes() for file in host.home.glob("threads.db*"))


def test_a_question_may_link_only_to_the_web(host, editor):
    view = editor.create()
    editor.play(view, ["request", "elicitation/create", {"mode": "url", "message": "Go", "url": "command:evil"}])
    assert (host.log("asked")[0]["reply"]["error"]["code"], view.of("question")) == (-32602, [])
