"""Every command and event, on a link that holds."""

import json
import subprocess

from support.orchestrator import HELIX_TOKEN
from support.scripts import script, words
from support.waiting import until


def test_a_new_thread_streams_and_a_follow_up_keeps_its_agent(host, helix):
    request = helix.connections[0].request
    assert request.path == "/api/v1/external-agents/sync?session_id=ses_1"
    assert request.headers["Authorization"] == f"Bearer {HELIX_TOKEN}"
    assert helix.one("agent_ready") == {"agent_name": "plain", "thread_id": None, "active_turns": []}

    helix.chat("r1", "", ["stream", 5], ["gate", "more"], ["say", "end"], agent_name="codex")
    thread = helix.thread_of("r1")
    helix.one("message_added", content=words(5), role="assistant", entry_type="text", acp_thread_id=thread)
    view = host.editor().watch(thread)
    helix.chat("echo", thread, ["say", "echo"], role="user")
    helix.chat("r2", thread, ["say", "two"], agent_name="claude")
    host.open_gate("more")
    assert helix.one("message_completed", request_id="r2")["agent_name"] == "codex"
    assert (helix.reply("r1"), helix.reply("r2")) == (words(5) + "end", "two")
    assert view.ended("r2")["origin"] == "sync"
    assert view.text() == words(5) + "endtwo"
    assert set(helix.kinds()) == {"agent_ready", "thread_created", "message_added", "message_completed"}
    assert helix.all("message_added", role="user") == []


def test_an_editors_thread_appears_with_its_first_message(host, helix):
    editor = host.editor()
    editor.create()
    view = editor.create()
    turn = editor.start(view, ["say", "hello"], ["gate", "a"], ["update", "session_info_update", {"title": "Hi"}])
    withdrawn = editor.start(view, ["say", "never"])
    editor.cancel(view, withdrawn)
    helix.one("message_added", content="hello")
    host.open_gate("a")
    helix.one("thread_title_changed", title="Hi", acp_thread_id=view.id)
    helix.one("message_completed", request_id=editor.start(view, ["say", "again"]))
    assert helix.kinds()[1:4] == ["user_created_thread", "message_added", "message_added"]
    assert len(helix.all("user_created_thread")) == 1
    assert helix.one("message_added", role="user", request_id=turn)["content"].startswith("@script")
    assert helix.kinds(request_id=withdrawn) == []


def test_a_fork_in_a_worktree_is_bridged_without_the_turns_it_inherits(host, helix):
    git = ["git", "-C", host.workspace, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "first"]):
        subprocess.run([*git, *arguments], env=host.env, check=True)
    helix.chat("r1", None, ["say", "one"])
    parent = helix.one("message_completed")["acp_thread_id"]
    editor = host.editor()
    fork = editor.call("threadhost/thread/fork", {"threadId": parent, "worktree": True})["thread"]["id"]
    turn = editor.start(editor.watch(fork), ["say", "two"])
    helix.one("message_completed", request_id=turn)
    assert helix.kinds(acp_thread_id=fork) == ["user_created_thread", *["message_added"] * 2, "message_completed"]
    assert (helix.reply("r1"), helix.reply(turn)) == ("one", "two")


def test_simulated_input_is_sent_back_when_its_turn_starts(host, helix):
    helix.chat("r1", None, ["gate", "a"])
    typed = script(["say", "b"])
    helix.send("simulate_user_input", request_id="r2", acp_thread_id=helix.thread_of("r1"), message=typed)
    helix.settle()
    assert helix.kinds(request_id="r2") == []
    host.open_gate("a")
    helix.one("message_completed", request_id="r2")
    assert [(m["role"], m["content"]) for m in helix.all("message_added")] == [("user", typed), ("assistant", "b")]


def test_a_cancel_is_acknowledged_at_once_and_endings_keep_their_order(host, helix):
    helix.chat("r1", None, ["say", "a"], ["gate", "never"])
    thread = helix.one("message_added")["acp_thread_id"]
    helix.chat("r2", thread, ["say", "b"])
    helix.send("cancel_current_turn", request_id="r2")
    helix.one("turn_cancelled", request_id="r2", status="cancelled")
    helix.settle()
    assert helix.all("message_completed") == []
    helix.send("cancel_current_turn", request_id="r1")
    helix.one("message_completed", request_id="r2")
    assert [data["request_id"] for data in helix.all("message_completed")] == ["r1", "r2"]
    assert helix.kinds(request_id="r1")[-3:] == ["message_added", "turn_cancelled", "message_completed"]
    assert helix.kinds(request_id="r2") == ["turn_cancelled", "message_completed"]
    for request in ("r1", "unheard-of"):
        helix.send("cancel_current_turn", request_id=request)
        helix.one("turn_cancelled", request_id=request, status="noop")
    assert len(host.prompts()) == 1


def test_either_side_can_cancel_the_others_turn(host, helix):
    editor = host.editor()
    helix.chat("r1", None, ["gate", "never"])
    view = editor.watch(helix.thread_of("r1"))
    editor.cancel(view, "r1")
    helix.one("message_completed", request_id="r1")
    assert helix.kinds(request_id="r1") == ["thread_created", "turn_cancelled", "message_completed"]
    turn = editor.start(view, ["gate", "never"])
    helix.one("message_added", request_id=turn)
    helix.send("cancel_current_turn", request_id=turn)
    assert view.ended(turn)["status"] == "cancelled"


def test_prompts_from_an_editor_and_from_helix_at_the_same_moment_both_run(host, helix):
    editor = host.editor()
    helix.chat("r0", None, ["say", "first"])
    view = editor.watch(helix.thread_of("r0"))

    def from_editor(name):
        prompt = [{"type": "text", "text": script(["gate", name[-1]], ["say", name])}]
        editor.call("threadhost/turn/start", {"threadId": view.id, "turnId": name, "prompt": prompt})

    def from_helix(name):
        helix.chat(name, view.id, ["gate", name[-1]], ["say", name])
        helix.settle()

    from_editor("editor-1"), from_helix("helix-1"), host.open_gate("1")
    from_helix("helix-2"), from_editor("editor-2"), host.open_gate("2")
    order = ["editor-1", "helix-1", "helix-2", "editor-2"]
    helix.one("message_completed", request_id="editor-2")
    assert [data["request_id"] for data in helix.all("message_completed")][1:] == order
    assert [helix.reply(name) for name in order] == order
    assert [data["request_id"] for data in helix.all("message_added", role="user")] == ["editor-1", "editor-2"]


def test_an_interrupt_while_the_agent_starts_gives_one_thread_and_both_messages(host, helix):
    host.faults(start="gate")
    for names_thread in (True, False):
        first, second = f"first-{names_thread}", f"second-{names_thread}"
        helix.chat(first, None, ["say", first])
        helix.chat(second, helix.thread_of(first) if names_thread else None, ["say", second], interrupt=True)
        helix.settle()
        host.open_gate("start")
        assert helix.one("message_completed", request_id=second)["acp_thread_id"] == helix.thread_of(first)
        assert len(helix.all("message_completed", request_id=first)) == 1
        heard = json.dumps(host.prompts())
        assert 0 < heard.index(first) < heard.index(second)
        (host.state / "gate-start").unlink()
    assert len(helix.all("thread_created")) == 2


def test_a_failed_turn_ends_with_an_error_that_does_not_alarm_helix(helix):
    helix.chat("r1", None, ["say", "a"], ["fail", -32000, "Session not found"], agent_name="zed-agent")
    assert "Session not found" not in helix.one("chat_response_error", request_id="r1")["error"]
    helix.chat("r2", None, ["say", "b"], agent_name="qwen")
    assert "qwen" in helix.one("chat_response_error", request_id="r2")["error"]
    assert helix.all("message_completed") == []


def test_an_approval_is_denied_when_nobody_is_attached_and_shown_when_somebody_is(host, helix):
    call = ["update", "tool_call", {"toolCallId": "c", "title": "rm -r", "kind": "execute"}]
    helix.chat("r1", None, call, ["ask", "c"])
    helix.one("message_completed", request_id="r1")
    assert host.log(permission="c")[0]["outcome"]["optionId"] == "no"
    assert "nobody was attached" in helix.reply("r1")

    editor = host.editor()
    view = editor.watch(helix.thread_of("r1"))
    helix.chat("r2", view.id, call, ["ask", "c"])
    waiting = helix.one("message_added", request_id="r2", tool_status="Waiting for confirmation")
    assert waiting["content"] == "**Tool Call: rm -r**\nStatus: Waiting for confirmation"
    editor.respond(view, view.asking()[0], "no")
    helix.one("message_completed", request_id="r2")
    last = helix.all("message_added", request_id="r2")[-1]
    assert (last["message_id"], last["tool_status"]) == (waiting["message_id"], "Rejected")


def test_open_thread_asks_editors_and_the_ui_state_is_what_they_show(host, helix):
    host.configure('[mcp_servers.docs]\nurl = "http://127.0.0.1:1"')
    editor = host.editor()
    helix.chat("r1", None, ["say", "one"])
    thread = helix.one("message_completed")["acp_thread_id"]
    helix.send("open_thread", acp_thread_id=thread)
    helix.one("agent_ready", thread_id=thread)
    assert until(lambda: editor.got("threadhost/thread/show"), "thread/show") == [{"threadId": thread}]
    assert len(helix.all("message_added")) == 1

    helix.settle()
    editor.send(method="threadhost/view/changed", params={"threadId": thread})
    editor.call("threadhost/thread/list", {})
    helix.settle()
    shown = [(s["active_view"], s["thread_id"], s["entry_count"]) for s in helix.all("ui_state_response")]
    assert shown == [("history", None, 0), ("agent_thread", thread, 1)]
    assert helix.one("ui_state_response")["mcp_servers"] == {"docs": "configured"}


def test_only_a_thread_that_does_not_exist_is_reported_as_missing(host, helix):
    editor = host.editor()
    beside = host.workspace.with_name(host.workspace.name + "2")
    beside.mkdir()
    outside = editor.create(cwd=str(beside))
    editor.play(outside, ["say", "private"])
    helix.send("open_thread", acp_thread_id=outside.id, request_id="r1")
    helix.chat("r2", outside.id, ["say", "b"])
    helix.chat("r3", "gone", ["say", "c"])
    helix.settle()
    assert helix.kinds()[1:-1] == ["thread_load_error"] * 3
    errors = [data["error"] for data in helix.all("thread_load_error")]
    assert ["outside the bridge's folder" in error for error in errors] == [True, True, False]
    assert errors[2] == 'Failed to load thread: Resource not found: gone: {"uri":"gone"}'
    assert len(host.prompts()) == 1


def test_bad_frames_are_skipped_or_answered_and_the_link_holds(host, helix):
    helix.chat("running", None, ["gate", "a"], ["say", "fine"])
    link = helix.connections[0]
    for junk in ("not json", b"\xff\x00", "[]", '{"type": 7}'):
        link.send(junk)
    link.send(b"\xff", text=True)
    helix.send("command_from_the_future", request_id="r0")
    helix.send("chat_message", request_id="r1", message=7)
    helix.send("chat_message", request_id="r2", message="x" * (64 * 2**20))
    helix.send("chat_message", request_id="running", message=7)
    helix.settle()
    host.open_gate("a")
    helix.one("message_completed", request_id="running")
    errors = {data["request_id"]: data["error"] for data in helix.all("chat_response_error")}
    assert list(errors) == ["r1", "r2"]
    assert "message in chat_message" in errors["r1"]
    assert "64 MiB" in errors["r2"]
    assert len(helix.connections) == 1
    assert (host.home / "host.log").read_text().count("Skipped a frame") == 8
