"""Opening, listing and closing sessions."""

import json
import sys

import pytest

from support.scripts import words
from support.waiting import PATIENCE, until

CALL = ["update", "tool_call", {"toolCallId": "a", "title": "run"}]


def test_a_prompt_streams_and_is_a_thread_like_any_other(zed, editor):
    session = zed.new()
    assert zed.play(session, ["stream", 20])["result"] == {"stopReason": "end_turn"}
    assert (zed.text(), zed.text("user_message_chunk")) == (words(20), "")
    assert editor.watch(session).text() == words(20)


def test_the_agent_flag_chooses_the_agent_of_new_threads(connect, editor):
    assert editor.watch(connect("--agent", "codex").new()).thread["agent"] == "codex"
    zed = connect("--agent", "nobody")
    assert "No agent is named 'nobody'" in zed.error("session/new", zed.setup)["message"]


def test_an_agent_that_cannot_start_fails_the_request_and_leaves_no_thread(host, connect, editor):
    host.configure('[agents.gone]\ncommand = ["no-such-program"]')
    zed = connect("--agent", "gone")
    assert "no-such-program" in zed.error("session/new", zed.setup)["message"]
    assert editor.call("threadhost/thread/list", {})["threads"] == []


def test_commands_follow_the_reply_that_names_the_session_and_then_the_next_request(host, zed):
    host.faults(new="early_update")
    zed.new()
    [offered] = until(lambda: zed.of("available_commands_update"), "the commands")
    assert {"stop", "early"} <= {command["name"] for command in offered["availableCommands"]}
    assert "sessionId" in json.loads(zed.lines[1])["result"]
    for _ in range(2):
        zed.call("session/list", {})
    assert zed.of("available_commands_update") == [offered, offered]


def test_load_replays_every_turn_from_the_store_before_it_answers(host, zed):
    editor = host.editor()
    view = editor.create()
    view.ended([editor.start(view, ["say", f"w{number} "]) for number in range(60)][-1])
    starts, seen = len(host.log(method="initialize")), []
    zed.call("session/load", {"sessionId": view.id, **zed.setup}, then=lambda _: seen.extend(zed.updates))
    assert [update["sessionUpdate"] for update in seen] == ["user_message_chunk", "agent_message_chunk"] * 60
    assert zed.text() == words(60)
    assert (len(host.log(method="initialize")), host.log(method="session/load")) == (starts, [])


def test_a_load_in_mid_stream_loses_and_repeats_nothing(zed, editor):
    view = editor.create()
    editor.play(view, ["say", "first "])
    editor.start(view, ["stream", 400, 0.002], ["gate", "a"])
    until(lambda: "w5" in view.text(), "the stream")
    zed.load(view.id)
    until(lambda: zed.text().endswith("w399 "), "the whole answer")
    assert zed.text() == "first " + words(400)


def test_resume_sends_only_what_is_new_and_what_is_still_open(host, zed, editor):
    view = editor.create()
    editor.start(view, CALL, ["say", "old "], ["gate", "a"], ["say", "new"])
    until(lambda: view.text() == "old ", "the first words")
    zed.call("session/resume", {"sessionId": view.id, "cwd": str(host.workspace)})
    host.open_gate("a")
    until(zed.text, "the rest")
    assert (zed.text(), zed.text("user_message_chunk")) == ("new", "")
    assert [call["title"] for call in zed.of("tool_call")] == ["run"]


def test_the_list_is_paged_filtered_and_leaves_out_unused_threads(host, zed, editor):
    def create(**params):
        return editor.call("threadhost/thread/create", params)["thread"]["id"]

    here = {create(title=f"Thread {number}") for number in range(55)}
    for _ in range(55):
        create()
    elsewhere = create(title="Elsewhere", cwd=str(host.state))
    first = zed.call("session/list", {"cwd": str(host.workspace)})
    second = zed.call("session/list", {"cwd": str(host.workspace), "cursor": first["nextCursor"]})
    assert {session["sessionId"] for session in first["sessions"] + second["sessions"]} == here
    assert first["sessions"]
    assert second["nextCursor"] is None
    assert zed.call("session/list", {"cwd": None})["sessions"][0]["sessionId"] == elsewhere


def test_zed_takes_away_only_the_threads_that_it_made_and_nobody_used(connect, editor):
    def listed():
        return {thread["id"] for thread in editor.call("threadhost/thread/list", {})["threads"]}

    def exists(thread):
        return "result" in editor.begin("threadhost/thread/get", {"threadId": thread}).get(timeout=PATIENCE)

    other, zed = connect(), connect()
    for_later = other.new()
    other.kill()
    zed.call("initialize", {"protocolVersion": 1, "clientInfo": {"name": "zed", "version": "1"}})
    zed.load(loaded := editor.call("threadhost/thread/create", {})["thread"]["id"])
    prompted, named, watched, deleted, unused = (zed.new() for _ in range(5))
    zed.play(prompted, ["say", "a"])
    for thread, title in ((prompted, ""), (named, "For later")):
        editor.call("threadhost/thread/configure", {"threadId": thread, "title": title})
    editor.watch(watched)
    zed.call("session/delete", {"sessionId": deleted})
    zed.kill()
    until(lambda: not exists(unused), "the unused thread to go")
    assert listed() == {for_later, loaded, prompted, named}
    assert exists(watched)  # still a draft, which no list shows


@pytest.mark.parametrize("how", ["kill", "close", "withdraw"])
def test_leaving_does_not_end_the_turn(host, zed, editor, how):
    view = editor.watch(session := zed.new())
    reply = zed.prompt(session, ["gate", "a"], ["say", "done"])
    host.at_gate("a")
    if how == "kill":
        zed.kill()
    elif how == "close":
        zed.call("session/close", {"sessionId": session})
        assert reply.get(timeout=PATIENCE)["result"] == {"stopReason": "cancelled"}
    else:
        zed.send(method="$/cancel_request", params={"requestId": max(zed.methods)})
        assert reply.get(timeout=PATIENCE)["error"]["code"] == -32800
    host.open_gate("a")
    assert view.ended(until(lambda: list(view.turns), "the turn")[0])["status"] == "completed"
    assert view.text() == "done"


def test_a_closed_session_hears_nothing_and_takes_no_prompt(zed, editor):
    view = editor.watch(session := zed.new())
    zed.call("session/close", {"sessionId": session})
    editor.play(view, ["say", "unheard"])
    assert zed.play(session, ["say", "x"])["error"]["code"] == -32002
    assert zed.text() == ""


def test_deleting_a_thread_answers_its_prompt_and_says_so(host, zed, connect):
    reply = zed.prompt(session := zed.new(), ["gate", "a"])
    host.at_gate("a")
    other = connect()
    for _ in range(2):
        other.call("session/delete", {"sessionId": session})
    assert reply.get(timeout=PATIENCE)["result"] == {"stopReason": "cancelled"}
    until(lambda: "has been deleted" in zed.text(), "the remark")
    assert zed.error("session/load", {"sessionId": session, **zed.setup})["code"] == -32002


def test_the_clients_mcp_servers_reach_the_agent_and_never_the_disk(host, zed):
    def server(name):
        return {"name": name, "command": sys.executable, "args": [], "env": [{"name": "KEY", "value": "hush-hush"}]}

    web = {"type": "http", "name": "web", "url": "http://127.0.0.1:9", "headers": []}
    session = zed.call("session/new", zed.setup | {"mcpServers": [server("docs"), web]})["sessionId"]
    zed.play(session, ["say", "a"])
    zed.call("session/load", zed.setup | {"sessionId": session, "mcpServers": [server("other")]})
    zed.play(session, ["say", "b"])
    for method, name in (("session/new", "docs"), ("session/load", "other")):
        [start] = host.log(method=method)
        assert [one for one in start["params"]["mcpServers"] if one["name"] != "editor"] == [server(name)]
    assert not any(b"hush-hush" in file.read_bytes() for file in host.home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("method", "params", "code", "cause"),
    [
        ("session/new", {}, -32602, "cwd"),
        ("session/new", {"cwd": "relative"}, -32602, "absolute"),
        ("session/new", {"cwd": "/", "mcpServers": [{"name": "a"}]}, -32602, "mcpServers[0].command"),
        ("session/load", {"sessionId": "nothing"}, -32002, "nothing"),
        ("session/list", {"cursor": "nonsense"}, -32602, "cursor"),
        ("session/prompt", {"sessionId": 1, "prompt": []}, -32602, "sessionId"),
        ("session/set_config_option", {"sessionId": "s", "configId": "c", "value": 1}, -32602, "value"),
        ("authenticate", {"methodId": "other"}, -32602, "methodId"),
        ("session/unheard_of", {}, -32601, "session/unheard_of"),
    ],
)
def test_a_bad_request_is_told_why(zed, method, params, code, cause):
    error = zed.error(method, params)
    assert error["code"] == code
    assert cause in error["message"]
