"""What an agent sends, and what it is sent."""

import json

import pytest

from support.scripts import script
from support.waiting import until

IMAGE = {"type": "image", "mimeType": "image/png", "data": "AAAA"}


def chunk(kind, content, **fields):
    return ["update", f"agent_{kind}_chunk", {"content": content, **fields}]


def text(value):
    return {"type": "text", "text": value}


def shown(view):
    hidden = ("id", "turnId", "index")
    entries = sorted(view.entries.values(), key=lambda entry: entry["index"])
    return [{key: value for key, value in entry.items() if key not in hidden} for entry in entries]


def test_each_kind_of_output_becomes_its_entry(editor):
    view = editor.create()
    step = {"content": "read", "priority": "high", "status": "pending"}
    editor.play(
        view,
        chunk("thought", text("hm")),
        chunk("thought", text("m")),
        ["update", "plan", {"entries": [step]}],
        chunk("message", text("one"), messageId="1"),
        chunk("message", text("two"), messageId="2"),
        chunk("message", IMAGE),
        ["update", "plan", {"entries": [step | {"status": "completed"}]}],
        ["update", "notice", {"severity": "warning", "title": "Low", "description": "on credit"}],
        ["update", "usage_update", {"used": 5, "size": 9, "cost": {"amount": 0.5, "currency": "USD"}}],
        ["update", "available_commands_update", {"availableCommands": [{"name": "init", "description": "d"}]}],
        ["update", "current_mode_update", {"currentModeId": "plan"}],
    )
    assert shown(view) == [
        {"kind": "thought", "text": "hmm"},
        {"kind": "plan", "items": [step | {"status": "completed"}]},
        {"kind": "message", "text": "one"},
        {"kind": "message", "text": "two"},
        {"kind": "media", "content": IMAGE},
        {"kind": "notice", "code": "agentNotice", "text": "Low: on credit"},
    ]
    thread = view.thread
    assert (thread["usage"]["used"], thread["commands"][0]["name"], thread["mode"]) == (5, "init", "plan")


def test_updates_merge_into_one_call_and_an_id_may_be_used_again_next_turn(editor):
    view = editor.create()
    begin = ["update", "tool_call", {"toolCallId": "a", "title": "Read", "kind": "read", "locations": [{"path": "/a"}]}]
    end = ["update", "tool_call_update", {"toolCallId": "a", "status": "completed", "title": None, "rawOutput": 0}]
    editor.play(view, begin, end)
    editor.play(view, begin)
    first, second = view.of("toolCall")
    assert (first["title"], first["status"], first["output"], first["locations"]) == (
        "Read",
        "completed",
        0,
        [{"path": "/a"}],
    )
    assert (second["status"], "output" in second) == ("cancelled", False)


def test_noise_unknown_messages_and_wrong_types_do_no_harm(host, editor):
    view = editor.create()
    bad_update = '{"jsonrpc": "2.0", "method": "session/update", "params": 1}'
    noise = [["stdout", line] for line in ("Loaded.", "", '"text"', "[" * 5000, bad_update)]
    wrong = {"toolCallId": "a", "title": 5, "kind": [], "status": {}, "content": "x", "locations": [1, {"path": 2}]}
    odd = [
        ["update", "tool_call", wrong],
        ["update", "plan", {"entries": 3}],
        chunk("message", {"type": "text", "text": 1}),
    ]
    unknown = [["update", "kind_from_the_future", {}], ["request", "_vendor/question", {}], ["stderr", "x", 1_000_000]]
    assert editor.play(view, *noise, *odd, *unknown, ["say", "fine"])["status"] == "completed"
    assert shown(host.editor().watch(view.id)) == shown(view)
    assert view.text() == "fine"
    assert host.log(asked="_vendor/question")[0]["reply"]["error"]["code"] == -32601


@pytest.mark.processes
def test_text_and_json_are_stored_as_sent(host, editor):
    value = {"jsonrpc": "2.0", "method": "x", "from": {"_meta": {"a-b": [None]}}, "type_name": "t", "n": 2**70 + 1}
    view = editor.create()
    call = ["update", "tool_call", {"toolCallId": "a", "title": "t", "rawInput": value}]
    editor.play(view, ["say", "é", 500_000], ["say", "a\u2028b\x00c😀"], ["say", " \ud83d \\ud83d"], call)
    host.crash()
    after = host.editor().watch(view.id)
    assert after.text() == view.text() == "é" * 500_000 + "a\u2028b\x00c😀 \ufffd \\ud83d"
    assert after.of("toolCall")[0]["input"] == value


def test_a_message_past_the_limit_fails_only_its_turn(host, editor):
    view, other = editor.create(), editor.create()
    bystander = editor.start(other, ["gate", "a"], ["say", "unharmed"])
    turn = editor.play(view, ["say", "kept"], ["say", "x", 65 * 2**20])
    assert (turn["error"]["code"], "64 MiB" in turn["error"]["message"], view.text()) == ("tooLarge", True, "kept")
    host.open_gate("a")
    assert other.ended(bystander)["status"] == editor.play(view, ["say", "."])["status"] == "completed"


def test_an_agent_is_sent_only_the_blocks_that_it_takes(host, editor):
    file = {"type": "resource", "resource": {"uri": "file:///a.py", "text": "print(1)"}}
    prompt = [IMAGE, file, text(script(["say", "a"]))]
    for capabilities in ({"image": True, "embeddedContext": True}, {}):
        host.faults(capabilities={"promptCapabilities": capabilities})
        view = editor.create()
        assert view.ended(editor.ask("turn/start", view, prompt=prompt)["turnId"])["prompt"] == prompt
    whole, fitted = [sent["params"]["prompt"] for sent in host.prompts()]
    assert whole == prompt
    assert [block["type"] for block in fitted] == ["text"] * 3
    assert "print(1)" in fitted[1]["text"]


def test_configured_mcp_servers_reach_the_agent(host, editor):
    host.configure('[mcp_servers.docs]\ncommand = ["sh", "-x"]\nenv = {A = "1"}\n[mcp_servers.web]\nurl = "http://h/"')
    editor.ask("thread/prepare", editor.create(), wait=True)
    servers = {server["name"]: server for server in host.log(method="session/new")[0]["params"]["mcpServers"]}
    docs = servers["docs"]
    assert (docs["command"][-3:], docs["args"], docs["env"]) == ("/sh", ["-x"], [{"name": "A", "value": "1"}])
    assert "web" not in servers  # this agent does not advertise http


@pytest.mark.processes
def test_settings_are_checked_applied_during_a_turn_and_restored(host, editor):
    host.faults(models=["small", "large"], new="early_update")
    view = editor.create()
    thread = editor.ask("thread/prepare", view, wait=True)["thread"]
    assert (thread["mode"], thread["options"][0]["currentValue"], thread["commands"][0]["name"]) == (
        "default",
        "small",
        "early",
    )
    for wrong, listed in [({"mode": "x"}, "default, plan"), ({"options": {"model": "x"}}, "small, large")]:
        assert listed in editor.error("threadhost/thread/configure", {"threadId": view.id, **wrong})["message"]
    editor.start(view, ["gate", "never"])
    host.at_gate("never")
    thread = editor.ask("thread/configure", view, mode="plan", options={"model": "large"})["thread"]
    assert (thread["mode"], host.log(method="session/set_config_option")[0]["params"]["value"]) == ("plan", "large")
    host.crash()
    host.faults(models=["small"])
    again = host.editor()
    again.play(after := again.watch(view.id), ["say", "a"])
    assert (after.thread["mode"], len(host.log(method="session/set_mode"))) == ("plan", 2)
    assert "model large" in after.of("notice")[0]["text"]


def test_a_mistyped_mode_fails_the_turn_rather_than_run_it_in_another(host, editor):
    view = editor.create()
    editor.ask("thread/configure", view, mode="plam")
    assert "default, plan" in editor.play(view, ["say", "a"])["error"]["message"]
    assert (host.prompts(), view.thread["mode"]) == ([], "default")


@pytest.mark.processes
def test_an_agent_gets_the_starters_environment_and_no_key_is_kept(host, editor):
    host.env |= {"MY_API_KEY": "sk-very-secret", "CLAUDECODE": "1", "ZED_HELIX_TOKEN": "helix-secret"}
    starter = host.editor()
    view = starter.create()
    starter.play(view, ["env", "CLAUDECODE"], ["env", "ZED_HELIX_TOKEN"], ["env", "HOME"])
    assert view.text() == f"unsetunset{host.root}"
    turn = starter.play(view, ["stderr", "bad key sk-very-"], ["stderr", "secret"], ["exit", 1])
    assert turn["error"]["message"].endswith("bad key [redacted]")
    assert not any(b"sk-very-secret" in file.read_bytes() for file in host.home.rglob("*") if file.is_file())


def test_a_missing_login_says_what_to_run(host, editor):
    host.faults(new=[-32000, "Authentication required"])
    error = editor.play(editor.create("codex"), ["say", "a"])["error"]
    assert (error["code"], error["login"][-2:]) == ("authRequired", ["cli", "login"])
    assert "cli login`" in error["message"]
    assert editor.call("threadhost/agent/check", {"agent": "codex"})["login"] == "required"
    host.faults()
    checked = editor.call("threadhost/agent/check", {"agent": "codex"})
    assert (checked["version"], "startMs" in checked, "error" in checked) == ("0", True, False)
    assert json.loads(host.cli("status", "--json").stdout)["agents"] == 0


def test_a_mode_change_whose_client_has_left_is_still_recorded(host, editor):
    host.faults(set_mode="gate")
    view = editor.create()
    editor.ask("thread/prepare", view, wait=True)
    editor.begin("threadhost/thread/configure", {"threadId": view.id, "mode": "plan"})
    host.at_gate("set_mode")
    editor.kill()
    other = host.editor()
    host.open_gate("set_mode")
    other.play(seen := other.watch(view.id), ["say", "a"])
    assert seen.thread["mode"] == "plan"
    other.ask("thread/configure", view, mode="default")
    assert [r["params"]["modeId"] for r in host.log(method="session/set_mode")] == ["plan", "default"]


def test_a_turn_that_waits_for_a_mode_change_can_be_cancelled(host, editor):
    host.configure(start=10_000)
    host.faults(set_mode="gate")
    view = editor.create()
    editor.ask("thread/prepare", view, wait=True)
    editor.begin("threadhost/thread/configure", {"threadId": view.id, "mode": "plan"})
    turn = editor.start(view, ["say", "a"])
    until(lambda: view.turns[turn]["status"] == "running", "the turn to start")
    editor.cancel(view, turn)
    assert (view.ended(turn)["status"], host.prompts()) == ("cancelled", [])


def test_an_mcp_servers_key_is_not_kept_in_an_error(host, editor):
    host.configure('[mcp_servers.docs]\ncommand = ["sh"]\nenv = {API_KEY = "mcp-key-123456"}')
    host.faults(new=[-32603, "bad env mcp-key-123456"])
    assert editor.play(editor.create(), ["say", "a"])["error"]["message"] == "bad env [redacted]"
