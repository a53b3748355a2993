"""A thread's actor alone starts and releases its agent, and ends each turn whatever raises."""

import json
import subprocess
import sys

import pytest

from support.scripts import script
from support.waiting import PATIENCE, until
from threadhost.errors import HostError
from threadhost.features.review.feature import Review
from threadhost.features.tools.feature import ClientTools
from threadhost.frontends.acp.encoder import UpdateEncoder
from threadhost.runtime import actor
from threadhost.runtime.committer import Committer

SERVER = {"name": "own", "command": "/bin/true", "args": [], "env": []}
CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def broken(*_):
    raise RuntimeError("a bug")


def server_names(host):
    opened = [record for record in host.log("method") if record["method"] in ("session/new", "session/load")]
    return [[server["name"] for server in record["params"]["mcpServers"]] for record in opened]


@pytest.mark.parametrize(
    "line", [{"level": "info"}, {"result": "ok"}, {"error": {"code": 1}}, {"method": "GET", "path": "/"}]
)
def test_a_log_line_with_an_id_is_no_message(host, editor, line):
    view = editor.create()
    noise = [["stdout", json.dumps({"id": number} | line)] for number in range(6)]
    assert editor.play(view, *noise, ["request", "x/none", {}], ["say", "ok"])["status"] == "completed"
    assert view.text() == "ok"
    assert len(host.log("error")) == 1  # the answer to x/none


def test_an_agent_that_never_sends_the_jsonrpc_field_still_works(host, editor):
    agent = """import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"}
    print(json.dumps({"id": asked.get("id"), "result": result}), flush=True)"""
    host.configure(f"[agents.bare]\ncommand = {json.dumps([sys.executable, '-c', agent])}\nsettle = 0")
    assert editor.play(editor.create("bare"))["status"] == "completed"


@pytest.mark.parametrize("hook", ["before_turn", "after_turn", "turn_ended"])
def test_a_turn_ends_whatever_an_observer_raises(editor, monkeypatch, hook):
    view = editor.create()
    with monkeypatch.context() as patch:
        patch.setattr(Review, hook, broken)
        turn = editor.play(view, ["say", "a"])
    assert turn["status"] == ("failed" if hook == "before_turn" else "completed")
    assert "Internal error" in (turn["error"]["message"] if "error" in turn else view.of("notice")[0]["text"])
    assert editor.play(view, ["say", "b"])["status"] == "completed"


def test_a_cancel_works_though_a_collaborator_raises(host, editor, monkeypatch):
    monkeypatch.setattr(ClientTools, "turn_stopping", broken)
    view = editor.create()
    turn = editor.start(view, ["gate", "never"])
    host.at_gate("never")
    assert editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"


def test_a_cancelled_turn_approves_nothing_afterwards(host, editor):
    view = editor.create("claude")
    late = [["request", "x/none", {}], ["on_cancel", []]]
    turn = editor.start(view, ["after", [["wait", "late"], ["ask", "c"]]], *late, approve="all")
    until(lambda: host.log(asked="x/none"), "the prompt")
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    host.open_gate("late")
    asked = view.asking()[0]
    assert (view.turns[asked["turnId"]]["origin"], host.log(permission="c")) == ("agent", [])


def test_one_request_stops_the_turn_and_the_queue(host, editor):
    view = editor.create()
    turns = [editor.start(view, ["gate", "never"]) for _ in range(3)]
    host.at_gate("never")
    assert editor.ask("thread/cancel", view) == {"cancelled": turns}
    assert [view.ended(turn)["status"] for turn in turns] == ["cancelled"] * 3
    assert (len(host.prompts()), editor.ask("thread/cancel", view)) == (1, {"cancelled": []})


def test_the_queue_has_a_limit(host, editor, monkeypatch):
    monkeypatch.setattr(actor, "MAX_QUEUED_TURNS", 2)
    view = editor.create()
    for _ in range(2):
        editor.start(view, ["gate", "never"])
    error = editor.error("threadhost/turn/start", {"threadId": view.id, "prompt": [{"type": "text", "text": "x"}]})
    assert (error["data"]["code"], "limit" in error["message"], len(view.turns)) == ("refused", True, 2)


def test_one_clients_servers_do_not_abort_the_start_that_another_waits_for(host, editor):
    host.faults(start="gate")
    view, zed = editor.create(), host.acp_editor()
    reply = editor.begin("threadhost/thread/prepare", {"threadId": view.id, "wait": True})
    host.at_gate("start")
    zed.call("session/resume", {"sessionId": view.id, "cwd": str(host.workspace), "mcpServers": [SERVER]})
    host.open_gate("start")
    assert "error" not in reply.get(timeout=PATIENCE)
    assert "result" in zed.play(view.id, ["say", "a"])
    assert server_names(host) == [["editor"], ["own", "editor"]]


def test_a_clients_servers_leave_with_it(host, editor):
    zed = host.acp_editor()
    view = editor.watch(zed.call("session/new", zed.setup | {"mcpServers": [SERVER]})["sessionId"])
    editor.play(view, ["say", "shared while it is here"])
    zed.call("session/close", {"sessionId": view.id})
    editor.play(view, ["say", "a"])
    assert server_names(host) == [["own", "editor"], ["editor"]]


def test_a_delivery_that_raises_is_repeated(host, monkeypatch):
    zed, entry, failures = host.acp_editor(), UpdateEncoder._entry, [RuntimeError("a bug")]

    def fail_once(self, shown):
        if shown.kind == "toolCall" and failures:
            raise failures.pop()
        return entry(self, shown)

    monkeypatch.setattr(UpdateEncoder, "_entry", fail_once)
    assert "result" in zed.play(zed.new(), ["say", "a"], CALL, ["say", "b"])
    assert (zed.text(), len(zed.of("tool_call")), failures) == ("ab", 1, [])


def test_an_option_with_no_kind_can_be_chosen_in_an_acp_client(host):
    zed = host.acp_editor()
    ask = {"toolCall": {"toolCallId": "c"}, "options": [{"optionId": "go", "name": "Go"}]}
    reply = zed.prompt(zed.new(), CALL, ["request", "session/request_permission", ask], ["say", "done"])
    assert zed.request()["params"]["options"] == [{"optionId": "go", "name": "Go", "kind": "allow_once"}]
    zed.choose(zed.request(), "go")
    assert ("result" in reply.get(timeout=PATIENCE), zed.text()) == (True, "done")


def test_a_forced_delete_that_fails_does_not_force_the_next(host, editor, monkeypatch):
    git = "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a"
    subprocess.run(git, shell=True, cwd=host.workspace, check=True)
    view = editor.create(worktree=True)
    editor.play(view, ["disk", "work.txt", "x"])

    def full(*_):
        raise HostError("storeFailed", "The disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Committer, "delete", full)
        editor.error("threadhost/thread/delete", {"threadId": view.id, "removeWorktree": True})
    assert editor.ask("thread/delete", view)["keptWorktree"] == view.thread["worktree"]["path"]


def test_zed_and_the_terminal_choose_the_same_turn_after_an_interruption(host, editor):
    subprocess.run(["git", "init", "-q"], cwd=host.workspace, check=True)
    view = editor.create()
    editor.play(view, ["disk", "good.txt", "good\n"])
    editor.start(view, ["disk", "half.txt", "half\n"], ["gate", "never"])
    host.at_gate("never")
    host.stop()
    assert [file["path"] for file in json.loads(host.cli("diff", "--json").stdout)["files"]] == ["half.txt"]
    zed = host.acp_editor()
    zed.load(view.id)
    zed.type(view.id, "/revert").get(timeout=PATIENCE)
    assert [path.name for path in host.workspace.glob("*.txt")] == ["good.txt"]


def test_a_prompt_can_be_edited_in_one_request(host, editor):
    subprocess.run(["git", "init", "-q"], cwd=host.workspace, check=True)
    view, link = editor.create(), {"type": "resource_link", "uri": "file:///a", "name": "a"}
    first = editor.ask("turn/start", view, prompt=[{"type": "text", "text": script(["disk", "a", "x"])}, link])[
        "turnId"
    ]
    view.ended(first)
    edited = editor.ask("turn/edit", view, turnId=first, text=script(["say", "anew"]), revert=True, send=True)
    fork = editor.watch(edited["thread"]["id"])
    assert (fork.ended(edited["turnId"])["prompt"][1], fork.text(), len(fork.turns)) == (link, "anew", 1)
    assert (edited["reverted"]["reverted"], (host.workspace / "a").exists()) == (["a"], False)
