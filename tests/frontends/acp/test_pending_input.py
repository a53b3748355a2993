"""Approvals and questions."""

import pytest

from support.waiting import PATIENCE, until

DIFF = {"type": "diff", "path": "/a.txt", "oldText": "a", "newText": "b"}
ASK = ["update", "tool_call", {"toolCallId": "a", "title": "Edit a.txt", "content": [DIFF]}], ["ask", "a"]
COLOUR = {
    "type": "string",
    "title": "Colour",
    "oneOf": [{"const": "r", "title": "Red"}, {"const": "g", "title": "Green"}],
}


def question(**properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return ["request", "elicitation/create", {"mode": "form", "message": "Which?", "requestedSchema": schema}]


def outcome(host):
    return until(lambda: host.log("permission"), "the agent's answer")[0]["outcome"]


def test_an_approval_shows_its_diff_and_its_answer_reaches_the_agent(host, zed):
    reply = zed.prompt(zed.new(), *ASK)
    call = zed.request()["params"]["toolCall"]
    assert call == {"toolCallId": zed.of("tool_call")[0]["toolCallId"], "title": "Edit a.txt", "content": [DIFF]}
    zed.choose(zed.request(), "no")
    assert "result" in reply.get(timeout=PATIENCE)
    assert outcome(host)["optionId"] == "no"


@pytest.mark.parametrize(
    "reply",
    [
        {"result": {"outcome": {"outcome": "cancelled"}}},
        {"result": {"outcome": {"outcome": "selected", "optionId": "unheard of"}}},
        {"result": None},
        {"error": {"code": -32603, "message": "No such session"}},
    ],
)
def test_only_a_choice_is_an_answer(host, zed, editor, reply):
    view = editor.watch(zed.new())
    editor.start(view, *ASK)
    zed.send(id=zed.request()["id"], **reply)
    for _ in range(2):
        zed.call("session/list", {})
    assert editor.respond(view, view.asking()[0], "yes")
    assert outcome(host)["optionId"] == "yes"


def test_an_approval_answered_elsewhere_is_withdrawn_both_ways(host, zed, editor):
    view = editor.watch(zed.new())
    editor.start(view, *ASK, ["gate", "a"])
    request = zed.request()
    editor.respond(view, view.asking()[0], "yes")
    [withdrawal] = until(lambda: zed.notifications, "the withdrawal")
    assert (withdrawal["method"], withdrawal["params"]) == ("$/cancel_request", {"requestId": request["id"]})
    assert [update["status"] for update in zed.of("tool_call_update")] == ["in_progress"]
    zed.choose(request, "no")
    zed.call("session/list", {})
    assert outcome(host)["optionId"] == view.of("permission")[0]["optionId"] == "yes"


@pytest.mark.parametrize("method", ["session/load", "session/resume"])
def test_an_approval_waits_for_the_next_client(host, connect, method):
    first, second = connect(), connect()
    first.prompt(session := first.new(), *ASK)
    first.request()
    first.kill()
    second.call(method, {"sessionId": session, **second.setup})
    assert second.request()["params"]["toolCall"]["toolCallId"] == second.of("tool_call")[0]["toolCallId"]
    second.choose(second.request(), "yes")
    assert outcome(host)["optionId"] == "yes"


def test_a_dismissed_approval_comes_back_with_the_next_prompt(zed, editor):
    editor.start(editor.watch(session := zed.new()), *ASK)
    zed.send(id=zed.request()["id"], result={"outcome": {"outcome": "cancelled"}})
    zed.call("session/list", {})
    reply = zed.prompt(session, ["say", "next"])
    zed.choose(zed.request(1), "yes")
    assert "result" in reply.get(timeout=PATIENCE)


def test_a_question_is_a_form_for_a_client_that_has_them(host, connect):
    zed = connect(elicitation={"form": {}})
    reply = zed.prompt(zed.new(), question(colour=COLOUR))
    request, answer = zed.request(), {"action": "accept", "content": {"colour": "g"}}
    assert request["params"]["requestedSchema"]["properties"] == {"colour": COLOUR}
    zed.send(id=request["id"], result=answer)
    reply.get(timeout=PATIENCE)
    assert host.log("asked")[0]["reply"]["result"] == answer


def test_a_question_with_a_link_passes_through(host, connect):
    zed = connect(elicitation={"url": {}})
    link = {"mode": "url", "message": "Sign in", "url": "https://example.com/", "elicitationId": "1"}
    reply = zed.prompt(zed.new(), ["request", "elicitation/create", link])
    assert zed.request()["params"]["url"] == link["url"]
    zed.send(id=zed.request()["id"], result={"action": "decline"})
    reply.get(timeout=PATIENCE)
    assert host.log("asked")[0]["reply"]["result"] == {"action": "decline"}


@pytest.mark.parametrize(
    ("fields", "presses", "answer"),
    [
        (
            {"colour": COLOUR, "sure": {"type": "boolean"}, "sizes": {"type": "array", "items": {"enum": ["S", "L"]}}},
            ["Green", "No", "[ ] L", "[ ] S", "Done"],
            {"action": "accept", "content": {"colour": "g", "sure": False, "sizes": ["S", "L"]}},
        ),
        (
            {"sizes": {"type": "array", "items": {"enum": ["S", "L"]}}},
            ["[ ] S", "[ ] L", "[x] S", "Done"],
            {"action": "accept", "content": {"sizes": ["L"]}},
        ),
        ({"colour": COLOUR}, ["Skip"], {"action": "decline"}),
        ({"name": {"type": "string"}}, ["Skip"], {"action": "decline"}),
        ({}, ["Continue"], {"action": "accept", "content": {}}),
    ],
)
def test_a_question_is_a_row_of_buttons_for_any_other_client(host, zed, fields, presses, answer):
    reply = zed.prompt(zed.new(), question(**fields))
    for number, label in enumerate(presses):
        request = zed.request(number)
        zed.choose(request, next(one["optionId"] for one in request["params"]["options"] if one["name"] == label))
    reply.get(timeout=PATIENCE)
    assert host.log("asked")[0]["reply"]["result"] == answer


def test_the_descriptions_of_a_questions_choices_stand_above_its_buttons(zed):
    choices = [{"const": "r", "title": "Red", "description": "Warm"}, {"const": "g", "title": "Green"}]
    zed.prompt(zed.new(), question(colour=COLOUR | {"oneOf": choices}))
    [shown] = zed.request()["params"]["toolCall"]["content"]
    assert shown["content"]["text"] == "Which?\n\nColour\n\n- Red: Warm"
