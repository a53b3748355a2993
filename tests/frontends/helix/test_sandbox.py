"""`serve --helix`: Helix's settings, restarts, its folder of repositories, and the sessions that Zed began."""

import json

import pytest

from support.scripts import AGENT
from support.waiting import until
from threadhost.errors import HostError
from threadhost.frontends.helix.zed_settings import ZedSettingsFile

SESSION_SERVER = {"url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer per-session"}}


def write_settings(host, **settings):
    (file := host.root / ".config/zed/settings.json").parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))
    return str(file)


def qwen(host, **more):
    return {"qwen": {"type": "custom", "command": AGENT[0], "args": [*AGENT[1:], str(host.state), "plain"], **more}}


def run(helix, request, thread, *steps, **extra):
    helix.chat(request, thread, *steps, **extra)
    return helix.one("message_completed", request_id=request)["acp_thread_id"]


def test_agents_and_servers_come_from_the_settings_and_follow_their_changes(host, sandboxed):
    servers = {"browser": {"command": "/bin/true", "args": None}, "off": {"command": "x", "enabled": False}}
    write_settings(host, agent_servers=qwen(host, env={"OPENAI_MODEL": "one"}), context_servers=servers)
    thread = run(sandboxed, "r1", None, ["env", "OPENAI_MODEL"], agent_name="qwen")
    run(sandboxed, "r2", thread, ["env", "OPENAI_MODEL"])
    write_settings(host, agent_servers=qwen(host, env={"OPENAI_MODEL": "two"}))
    run(sandboxed, "r3", thread, ["env", "OPENAI_MODEL"])
    assert [sandboxed.reply(request) for request in ("r1", "r2", "r3")] == ["one", "one", "two"]
    assert len({prompt["pid"] for prompt in host.prompts()}) == 2
    given = {server["name"] for server in host.log(method="session/new")[0]["params"]["mcpServers"]}
    assert given - {"editor"} == {"browser"}


@pytest.mark.parametrize(
    ("key", "named"), [("default_mode", "no mode 'no-such'"), ("default_model", "no option 'model'")]
)
def test_a_choice_that_the_agent_lacks_fails_every_turn_by_name(host, sandboxed, key, named):
    write_settings(host, agent_servers=qwen(host, **{key: "no-such"}))
    sandboxed.chat("r1", None, ["say", "a"], agent_name="qwen")
    assert named in sandboxed.one("chat_response_error", request_id="r1")["error"]
    sandboxed.chat("r2", sandboxed.thread_of("r1"), ["say", "a"])
    assert named in sandboxed.one("chat_response_error", request_id="r2")["error"]
    assert host.prompts() == []


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "agent.default_model"),
        ({"agent": {"default_model": {"provider": "ollama", "model": "m"}}}, "ollama"),
        ({"agent": {"default_model": {"provider": "openai", "model": "m"}}}, "language_models.openai.api_url"),
        ({"context_servers": {"odd": {}}}, "context_servers.odd"),
        ({"context_servers": {"editor": {"command": "x"}}}, "editor: that name is taken"),
        ({"agent_servers": {"qwen": {"args": 1}}}, "args"),
    ],
)
def test_zed_agent_is_never_silently_another_agent(host, sandboxed, settings, named):
    write_settings(host, **settings)
    sandboxed.chat("r1", None, ["say", "a"], agent_name="zed-agent")
    assert named in sandboxed.one("chat_response_error", request_id="r1")["error"]
    assert host.prompts() == []


def test_each_runtime_gets_its_model_and_effort(host):
    def read(**settings):
        return ZedSettingsFile(write_settings(host, **settings)).checked()

    effort = {"CODEX_CONFIG": '{"model_reasoning_effort": "high"}'}
    codex = read(agent_servers={"codex-acp": {"default_model": "g", "env": effort}}).agents["codex"]
    assert json.loads(codex.env["CODEX_CONFIG"]) == {"model_reasoning_effort": "high", "model": "g"}
    assert read(agent_servers={"claude-acp": {"default_model": "c"}}).agents["claude"].env == {"ANTHROPIC_MODEL": "c"}
    model = {"default_model": {"provider": "openai", "model": "nebius/q"}}
    assert read(agent=model, agent_servers={"goose": {"command": "goose"}}).agent_for("zed-agent") == "goose"
    listed = [{"name": "nebius/q", "reasoning_effort": "low"}]
    settings = read(agent=model, language_models={"openai": {"api_url": "http://h/v1", "available_models": listed}})
    config = json.loads(settings.agents[settings.agent_for("zed-agent")].env["OPENCODE_CONFIG_CONTENT"])
    assert config["model"] == "helix/nebius/q"
    assert config["provider"]["helix"]["options"] == {"baseURL": "http://h/v1", "apiKey": "{env:OPENAI_API_KEY}"}
    assert config["provider"]["helix"]["models"] == {"nebius/q": {"options": {"reasoningEffort": "low"}}}


def test_a_broken_file_refuses_new_work_and_leaves_the_last_good_one_in_force(host):
    file = ZedSettingsFile(write_settings(host, context_servers={"session": SESSION_SERVER}))
    assert file.checked().mcp_servers["session"].headers == SESSION_SERVER["headers"]
    (host.root / ".config/zed/settings.json").write_text("{")
    with pytest.raises(HostError, match=r"settings\.json"):
        file.checked()
    assert list(file.latest().mcp_servers) == ["session"]


def restart(host, helix):
    ready = len(helix.all("agent_ready"))
    host.stop()
    host.serve(helix, helix=True)
    return until(lambda: helix.all("agent_ready")[ready:], "the new link")[0]


def test_a_turn_goes_on_after_a_restart_with_one_ending(host, sandboxed):
    steps = (["say", "begun"], ["gate", "never"])
    sandboxed.chat("r1", None, *steps, interaction_id="i1")
    thread = sandboxed.one("message_added")["acp_thread_id"]
    restart(host, sandboxed)
    sandboxed.one("message_completed", request_id="r1")
    assert "goes on by itself (1 of 3)" in sandboxed.reply("r1")
    sandboxed.chat("r0", thread, *steps, interaction_id="i1")
    sandboxed.one("message_completed", request_id="r0")
    assert [data["request_id"] for data in sandboxed.all("message_completed")] == ["r1", "r0"]
    assert sandboxed.reply("r0") == sandboxed.reply("r1")
    assert sandboxed.all("chat_response_error") == sandboxed.all("message_added", role="user") == []
    assert len(host.prompts()) == 2


def test_it_ends_with_one_error_when_restarts_keep_coming(host, sandboxed):
    host.faults(new="stall")
    sandboxed.chat("r1", None, ["say", "a"])
    sandboxed.one("thread_created")
    active = [restart(host, sandboxed)["active_turns"] for _ in range(4)]
    assert active == [[{"request_id": "r1", "state": "running"}]] * 3 + [[]]
    assert len(sandboxed.all("chat_response_error", request_id="r1")) == 1


def test_a_turn_is_not_continued_once_the_task_has_another_agent(host, sandboxed):
    sandboxed.chat("r1", None, ["say", "begun"], ["gate", "never"], agent_name="claude")
    sandboxed.one("message_added")
    write_settings(host, agent_servers=qwen(host))
    assert restart(host, sandboxed)["active_turns"] == []
    assert (len(sandboxed.all("chat_response_error")), len(host.prompts())) == (1, 1)


def test_helixs_threads_are_listed_in_each_of_its_repositories(host, sandboxed):
    thread, editor = run(sandboxed, "r1", None, ["say", "a"]), host.editor()
    for name in ("one", "two"):
        (host.workspace / name).mkdir()
    editor.call("threadhost/thread/create", {"cwd": str(host.workspace / "two")})
    listed = editor.call("threadhost/thread/list", {"cwd": str(host.workspace / "one")})["threads"]
    assert [one["id"] for one in listed] == [thread]


def test_the_state_of_a_server_is_reported_where_the_agent_tells_it(host, sandboxed):
    write_settings(host, context_servers={name: {"command": "/bin/true"} for name in ("up", "down", "untold")})
    states = [{"name": "up", "status": "connected"}, {"name": "down", "status": "failed"}]
    thread = run(sandboxed, "r1", None, ["raw", {"subtype": "init", "mcp_servers": states}], agent_name="claude")
    sandboxed.settle()
    state = sandboxed.one("ui_state_response")
    assert state["thread_id"] == thread
    assert state["mcp_servers"] == {"up": "running", "down": "error", "untold": "configured"}


def test_a_session_that_zed_began_is_taken_up_and_an_unknown_one_is_not(host, sandboxed):
    first = run(sandboxed, "r1", None, ["say", "before"])
    session = host.prompts()[0]["params"]["sessionId"]
    host.editor().call("threadhost/thread/delete", {"threadId": first})
    sandboxed.events.clear()
    assert run(sandboxed, "r2", session, ["say", "after"], agent_name="plain") == session
    assert host.prompts()[1]["params"]["sessionId"] == session
    assert {data["content"] for data in sandboxed.all("message_added")} == {"after"}
    assert sandboxed.all("thread_created") == []
    sandboxed.chat("r3", "gone", ["say", "a"], agent_name="plain")
    assert "Resource not found" in sandboxed.one("thread_load_error", request_id="r3")["error"]
