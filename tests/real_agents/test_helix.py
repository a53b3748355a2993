"""`serve --helix` with the real agents, set up as Helix's settings say."""

import contextlib
import json

import pytest

from support.orchestrator import Orchestrator
from support.real_agents import PATIENCE
from support.waiting import until


@pytest.fixture
def helix(host):
    with contextlib.closing(Orchestrator()) as orchestrator:
        host.serve(orchestrator, helix=True)
        yield orchestrator


def write_settings(host, **settings):
    (file := host.root / ".config/zed/settings.json").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))


def say(helix, request, thread, text, **extra):
    helix.send("chat_message", request_id=request, acp_thread_id=thread, message=text, **extra)
    until(lambda: {"message_completed", "chat_response_error"} & {*helix.kinds(request_id=request)}, request, PATIENCE)
    assert helix.all("chat_response_error") == []
    return helix.one("message_completed", request_id=request)["acp_thread_id"]


def test_claude_follows_the_model_reports_its_servers_and_takes_an_answer(host, helix):
    def set_model(model):
        # Claude lets root bypass permissions only with IS_SANDBOX.
        claude = {"default_mode": "bypassPermissions", "default_model": model, "env": {"IS_SANDBOX": "1"}}
        write_settings(host, agent_servers={"claude-acp": claude}, context_servers={"dead": {"command": "/bin/false"}})

    set_model("claude-helix-one")
    options = [{"label": label, "description": label} for label in ("Red", "Blue")]
    question = {"questions": [{"question": "Which?", "header": "Colour", "options": options, "multiSelect": False}]}
    thread = say(helix, "r1", None, f"Go.\n@call AskUserQuestion {json.dumps(question)}", agent_name="claude")
    say(helix, "r2", thread, "green")
    assert "green" in helix.reply("r2").partition("results:")[2]
    assert host.model.requests()[-1]["model"] == "claude-helix-one"

    set_model("claude-helix-two")
    say(helix, "r3", thread, "Go.\n@turns")
    assert host.model.requests()[-1]["model"] == "claude-helix-two"
    helix.settle()
    state = helix.one("ui_state_response")
    assert (state["mcp_servers"], state["active_model"]) == ({"dead": "error"}, "claude-helix-two")


def test_codex_gets_its_model_mode_and_effort(host, helix):
    env = {"CODEX_CONFIG": json.dumps({"model_reasoning_effort": "high"})}
    codex = {"default_mode": "agent-full-access", "default_model": "helix-model", "env": env}
    write_settings(host, agent_servers={"codex-acp": codex})
    say(helix, "r1", None, "Go.\n@say hello", agent_name="codex")
    request = host.model.requests()[-1]
    assert (request["model"], request["reasoning"]["effort"]) == ("helix-model", "high")


@pytest.mark.parametrize(("provider", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_zed_agent_is_opencode_on_that_provider_and_model(host, helix, provider, path):
    model = {"default_model": {"provider": provider, "model": "vendor/model"}}
    write_settings(host, agent=model, language_models={provider: {"api_url": host.model.url + path}})
    say(helix, "r1", None, "Go.\n@say hello", agent_name="zed-agent")
    assert (helix.reply("r1"), host.model.requests()[-1]["model"]) == ("hello", "vendor/model")
