"""The built-in agent on its own, as any ACP client would see it."""

import sys

import pytest

from support.acp_editor import AcpEditor
from support.waiting import PATIENCE, until


@pytest.fixture
def client(tmp_path):
    client = AcpEditor([sys.executable, "-m", "threadhost.demo"], None, tmp_path)
    yield client
    client.kill()


@pytest.fixture
def session(client):
    session = client.new()
    client.call("session/set_config_option", {"sessionId": session, "configId": "pace", "value": "instant"})
    return session


def stop_reason(reply):
    return reply.get(timeout=PATIENCE)["result"]["stopReason"]


@pytest.mark.parametrize(("option", "status"), [("allow", "completed"), ("reject", "failed")])
def test_the_tour_says_that_it_has_no_model_and_touches_no_file(client, session, tmp_path, option, status):
    reply = client.type(session, "anything")
    client.choose(client.request(), option)
    assert stop_reason(reply) == "end_turn"
    assert "no model" in client.text()
    assert client.text("agent_thought_chunk")
    assert {item["status"] for item in client.of("plan")[-1]["entries"]} == {"completed"}
    assert client.of("tool_call")[0]["content"][0]["type"] == "diff"
    assert client.of("tool_call_update")[-1]["status"] == status
    assert list(tmp_path.iterdir()) == []


def test_the_auto_mode_asks_nothing(client, session):
    client.call("session/set_mode", {"sessionId": session, "modeId": "auto"})
    assert stop_reason(client.type(session, "go")) == "end_turn"
    assert client.requests == []


def test_a_cancel_ends_a_turn_that_waits_for_an_approval(client, session):
    reply = client.type(session, "go")
    client.request()
    client.send(method="session/cancel", params={"sessionId": session})
    assert stop_reason(reply) == "cancelled"
    assert stop_reason(client.type(session, "/echo next")) == "end_turn"


def test_a_cancel_right_behind_its_prompt_is_not_missed(client):
    session = client.new()
    reply = client.type(session, "/count")
    client.send(method="session/cancel", params={"sessionId": session})
    assert stop_reason(reply) == "cancelled"


def test_a_session_from_an_earlier_process_goes_on(client):
    client.load("from-before")
    prompt = [{"type": "text", "text": "/echo one two"}, {"type": "resource_link", "name": "a", "uri": "file:///a"}]
    client.call("session/prompt", {"sessionId": "from-before", "prompt": prompt})
    assert client.text() == "one two\n\nAttached: `file:///a`"
    assert "echo" in [command["name"] for command in client.of("available_commands_update")[0]["availableCommands"]]


def test_bad_requests_are_refused_and_the_agent_goes_on(client, session):
    assert "ask, auto" in client.error("session/set_mode", {"sessionId": session, "modeId": "wild"})["message"]
    assert "cwd" in client.error("session/new", {})["message"]
    assert client.error("session/prompt", {"sessionId": "nope", "prompt": []})["code"] == -32002
    assert client.error("no/such", {})["code"] == -32601
    assert stop_reason(client.type(session, "/echo fine")) == "end_turn"


def test_the_agent_ends_with_its_input_even_in_a_turn(client, session):
    client.type(session, "go")
    client.request()
    client.process.stdin.close()
    until(lambda: client.process.poll() == 0, "the agent to exit")
