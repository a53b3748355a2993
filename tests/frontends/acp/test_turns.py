"""Prompts, and turns that were started elsewhere."""

import pytest

from support.scripts import script, words
from support.waiting import PATIENCE, until


def test_turns_from_elsewhere_appear_in_order_with_their_prompts(host, zed, editor):
    view = editor.watch(zed.new())
    first, second = (["say", "one "], ["gate", "a"], ["say", "two "]), (["say", "three"],)
    editor.start(view, *first)
    host.at_gate("a")
    editor.start(view, *second)
    host.open_gate("a")
    until(lambda: zed.text() == "one two three", "both answers")
    chunks = [update["content"]["text"] for update in zed.updates if "messageId" in update]
    assert chunks == [script(*first), "one ", "two ", script(*second), "three"]


def test_thoughts_plans_diffs_and_usage_arrive(zed):
    diff = {"type": "diff", "path": "/a.txt", "oldText": "a", "newText": "b"}
    steps = [{"content": "Edit", "priority": "high", "status": "pending"}]
    call = {"toolCallId": "a", "title": "Edit", "kind": "edit", "content": [diff], "locations": [{"path": "/a.txt"}]}
    zed.play(
        zed.new(),
        ["update", "agent_thought_chunk", {"content": {"type": "text", "text": "hm"}}],
        ["update", "plan", {"entries": steps}],
        ["update", "tool_call", call | {"status": "completed"}],
        ["update", "usage_update", {"used": 1, "size": 9}],
    )
    [shown] = zed.of("tool_call")
    assert all(shown[key] == call[key] for key in ("title", "kind", "content", "locations"))
    assert (zed.text("agent_thought_chunk"), zed.of("plan")[0]["entries"]) == ("hm", steps)
    assert zed.of("usage_update")[0]["used"] == 1


def test_a_cancel_right_behind_its_prompts_stops_them_all(zed):
    session = zed.new()
    replies = [zed.prompt(session, ["gate", "a"]) for _ in range(3)]
    zed.send(method="session/cancel", params={"sessionId": session})
    assert [reply.get(timeout=PATIENCE)["result"]["stopReason"] for reply in replies] == ["cancelled"] * 3


def test_cancelling_a_queued_prompt_spares_the_turn_ahead_of_it(host, zed, editor):
    view = editor.watch(session := zed.new())
    ahead = editor.start(view, ["gate", "a"])
    host.at_gate("a")
    reply = zed.prompt(session, ["say", "never"])
    zed.send(method="session/cancel", params={"sessionId": session})
    assert reply.get(timeout=PATIENCE)["result"]["stopReason"] == "cancelled"
    host.open_gate("a")
    assert view.ended(ahead)["status"] == "completed"


@pytest.mark.parametrize("how", ["/stop", "session/cancel"])
def test_a_turn_from_elsewhere_can_be_stopped(host, zed, editor, how):
    view = editor.watch(session := zed.new())
    turn = editor.start(view, ["gate", "a"])
    host.at_gate("a")
    if how == "/stop":
        assert zed.type(session, "/stop ").get(timeout=PATIENCE)["result"]["stopReason"] == "end_turn"
    else:
        zed.send(method=how, params={"sessionId": session})
    assert view.ended(turn)["status"] == "cancelled"
    assert list(view.turns) == [turn]
    until(lambda: "The turn was stopped." in zed.text(), "the remark")


def test_a_failed_turn_is_an_error_and_the_session_goes_on(zed):
    session = zed.new()
    error = zed.play(session, ["fail", -32603, "Out of credit"])["error"]
    assert "Out of credit" in error["message"]
    assert error["data"] == {"code": "agentError"}
    assert zed.error("session/prompt", {"sessionId": session, "prompt": [{"type": "text"}]})["code"] == -32602
    assert "result" in zed.play(session, ["say", "better"])


def test_a_client_that_stops_reading_holds_nobody_up_and_then_gets_everything(zed, editor):
    view = editor.watch(zed.new())
    zed.reading.clear()
    editor.play(view, *[["say", "x", 500_000]] * 8, ["stream", 500])
    zed.reading.set()
    until(lambda: zed.text().endswith("w499 "), "the catch-up")
    assert zed.text() == "x" * 4_000_000 + words(500)


def test_modes_are_offered_set_and_followed(host, zed, editor):
    opened = zed.call("session/new", zed.setup)
    session = opened["sessionId"]
    assert [mode["id"] for mode in opened["modes"]["availableModes"]] == ["default", "plan"]
    zed.call("session/set_mode", {"sessionId": session, "modeId": "plan"})
    assert host.log(method="session/set_mode")[0]["params"]["modeId"] == "plan"
    assert "default, plan" in zed.error("session/set_mode", {"sessionId": session, "modeId": "wild"})["message"]
    editor.call("threadhost/thread/configure", {"threadId": session, "mode": "default"})
    until(lambda: zed.of("current_mode_update")[-1]["currentModeId"] == "default", "the editor's choice")


def test_options_are_offered_set_and_kept(connect):
    def pace(reply):
        return next(option["currentValue"] for option in reply["configOptions"] if option["id"] == "pace")

    zed = connect("--agent", "demo")
    opened = zed.call("session/new", zed.setup)
    choice = {"sessionId": opened["sessionId"], "configId": "pace", "value": "instant"}
    assert (pace(opened), pace(zed.call("session/set_config_option", choice))) == ("talking", "instant")
    assert pace(connect().load(opened["sessionId"])) == "instant"


@pytest.mark.parametrize(
    ("answer", "read"),
    [({"result": {"content": "unsaved"}}, "unsaved"), ({"error": {"code": -32603, "message": "No"}}, "saved")],
)
def test_a_file_is_read_from_the_client_and_failing_that_from_the_disk(host, connect, answer, read):
    (file := host.workspace / "a.txt").write_text("saved")
    zed = connect(fs={"readTextFile": True})
    reply = zed.prompt(zed.new(), ["request", "fs/read_text_file", {"path": str(file)}])
    request = zed.request()
    assert (request["method"], request["params"]["path"]) == ("fs/read_text_file", str(file))
    zed.send(id=request["id"], **answer)
    reply.get(timeout=PATIENCE)
    assert host.log("asked")[0]["reply"]["result"]["content"] == read


def test_a_client_that_cannot_read_files_is_not_asked_to(host, zed):
    (file := host.workspace / "a.txt").write_text("saved")
    zed.play(zed.new(), ["request", "fs/read_text_file", {"path": str(file)}])
    assert (host.log("asked")[0]["reply"]["result"]["content"], zed.requests) == ("saved", [])


def test_a_path_map_applies_both_ways(host, connect, editor):
    zed = connect("--path-map", f"/mine={host.workspace}")
    session = zed.call("session/new", {"cwd": "/mine", "mcpServers": []})["sessionId"]
    call = {"toolCallId": "a", "title": "Read", "locations": [{"path": str(host.workspace / "a.txt")}]}
    zed.play(session, ["update", "tool_call", call])
    assert editor.watch(session).thread["cwd"] == str(host.workspace)
    assert zed.of("tool_call")[0]["locations"] == [{"path": "/mine/a.txt"}]


def test_a_switch_is_a_choice_for_a_client_that_has_no_switches(host, connect):
    fast = {"id": "fast", "name": "Fast mode", "type": "boolean", "currentValue": False}
    host.faults(settings={"configOptions": [fast]})
    zed, newer = connect(), connect(session={"configOptions": {"boolean": {}}})
    assert newer.call("session/new", newer.setup)["configOptions"] == [fast]
    opened = zed.call("session/new", zed.setup)
    [option] = opened["configOptions"]
    assert (option["currentValue"], option["options"][0]) == ("off", {"value": "on", "name": "Fast mode on"})
    reply = zed.call("session/set_config_option", {"sessionId": opened["sessionId"], "configId": "fast", "value": "on"})
    assert reply["configOptions"][0]["currentValue"] == "on"
    assert host.log(method="session/set_config_option")[0]["params"]["value"] is True


def test_the_reply_has_the_agents_usage(zed):
    usage = {"totalTokens": 3, "inputTokens": 2, "outputTokens": 1}
    assert zed.play(zed.new(), ["usage", usage])["result"] == {"stopReason": "end_turn", "usage": usage}


def test_zed_shows_a_turn_that_it_did_not_start_as_a_step_in_progress(host, zed, editor):
    def steps():
        return [(it["content"], it["status"]) for update in zed.of("plan")[-1:] for it in update["entries"]]

    zed.call("initialize", {"protocolVersion": 1, "clientInfo": {"name": "zed", "version": "1"}})
    plan = ["update", "plan", {"entries": [{"content": "Read", "status": "completed", "priority": "low"}]}]
    editor.start(view := editor.create(), plan, ["gate", "a"])
    until(lambda: view.of("plan"), "the plan")
    zed.load(view.id)
    assert steps() == [("Read", "completed"), ("Working. /stop stops it", "in_progress")]
    host.open_gate("a")
    until(lambda: steps() == [("Read", "completed")], "the step to go")
    told = len(zed.of("plan"))
    zed.play(view.id, ["say", "its own"])
    assert len(zed.of("plan")) == told
