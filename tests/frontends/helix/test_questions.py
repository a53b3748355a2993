"""A Helix user answers an agent's question with their next message."""

import pytest

from support.waiting import until
from threadhost.frontends.helix.answers import read_answer
from threadhost.model.forms import fields_of
from threadhost.model.thread import Question

COLOUR = {"type": "string", "title": "Colour", "oneOf": [{"const": "Red"}, {"const": "Blue"}]}
TEXT = {"type": "string"}
ASK = ["request", "elicitation/create", {"message": "Which?", "requestedSchema": {"properties": {"c": COLOUR}}}]


@pytest.fixture
def thread(host, sandboxed):
    sandboxed.chat("r1", None, ASK, ["say", "thanks"], interaction_id="i1")
    sandboxed.one("message_completed", request_id="r1")
    return sandboxed.thread_of("r1")


def say(helix, thread, request, message):
    helix.send("chat_message", request_id=request, interaction_id=f"i-{request}", acp_thread_id=thread, message=message)
    helix.one("message_completed", request_id=request)


def endings(helix):
    helix.settle()
    return [data["request_id"] for data in helix.all("message_completed") + helix.all("chat_response_error")]


def test_the_request_ends_at_the_question_and_the_answer_gets_the_rest(host, sandboxed, thread):
    assert "> 1. Red\n> 2. Blue" in sandboxed.reply("r1")
    say(sandboxed, thread, "r2", "2")
    assert host.log(asked="elicitation/create")[0]["reply"]["result"] == {"action": "accept", "content": {"c": "Blue"}}
    assert sandboxed.reply("r2").endswith("thanks")
    assert (endings(sandboxed), len(host.prompts())) == (["r1", "r2"], 1)


def test_a_message_that_does_not_fit_reaches_the_agent_as_a_prompt(host, sandboxed, thread):
    say(sandboxed, thread, "r2", "neither, use green")
    assert host.prompts()[1]["params"]["prompt"][-1]["text"] == "neither, use green"
    assert (endings(sandboxed), sandboxed.all("turn_cancelled")) == (["r1", "r2"], [])


def test_an_answer_from_an_editor_opens_a_request_for_the_rest(host, sandboxed, thread):
    view = (editor := host.editor()).watch(thread)
    answer = {"entryId": view.of("question")[0]["id"], "action": "accept", "content": {"c": "Red"}}
    editor.call("threadhost/question/respond", {"threadId": thread, **answer})
    rest = sandboxed.one("message_added", role="user")["request_id"]
    sandboxed.one("message_completed", request_id=rest)
    assert sandboxed.reply(rest).endswith("thanks")
    assert endings(sandboxed) == ["r1", rest]


def test_a_restart_leaves_the_question_to_the_user(host, sandboxed, thread):
    host.stop()
    host.serve(sandboxed, helix=True)
    until(lambda: len(sandboxed.all("agent_ready")) == 2, "the new link")
    say(sandboxed, thread, "r2", "Red")
    assert (endings(sandboxed), len(host.prompts())) == (["r1", "r2"], 2)


@pytest.mark.parametrize(
    ("properties", "message", "content"),
    [
        ({"q": COLOUR, "q_custom": TEXT}, " blue. ", {"q": "Blue"}),
        ({"q": COLOUR, "q_custom": TEXT}, "green,\nplease", {"q_custom": "green,\nplease"}),
        ({"q": {"type": "array", "items": COLOUR}}, "2, red", {"q": ["Blue", "Red"]}),
        ({"q": {"enum": ["2", "1"]}}, "1", {"q": "1"}),
        ({"q": COLOUR, "sure": {"type": "boolean"}}, "1\n\nno", {"q": "Red", "sure": False}),
        ({"q": COLOUR, "name": TEXT}, "1", None),
        ({"n": {"type": "integer", "maximum": 3}}, "4", None),
        ({}, "Yes", {}),
        ({}, "no", None),
    ],
)
def test_how_a_message_fills_a_form(properties, message, content):
    schema = {"properties": properties}
    assert read_answer(Question(message="?", requested_schema=schema, fields=fields_of(schema)), message) == content
