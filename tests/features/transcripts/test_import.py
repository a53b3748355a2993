"""Listing a folder's sessions, and adopting one."""

import json
import os
import shutil
import sys

import pytest

from support.transcripts import ClaudeFile, CodexFile, adopt, conversation, notices, shows, turns
from support.waiting import until

LIST, IMPORT = "threadhost/session/list", "threadhost/session/import"


def listed(editor, agent, **params):
    return editor.call(LIST, {"agent": agent, **params})["sessions"]


def whole(editor, view):
    """The thread with all its pages."""
    while (first := turns(view)[0]["index"]) > 0:
        page = editor.call("threadhost/thread/history", {"threadId": view.id, "beforeIndex": first})
        view.load(page | {"thread": view.thread, "seq": view.seq})
    return view


def test_a_folders_sessions_are_listed_newest_first(host, editor):
    claude = ClaudeFile(host.root, host.workspace).turn("<command-name>/clear</command-name>", "").turn("older", "1")
    os.utime(claude.path, (1000, 1000))
    codex = CodexFile(host.root, host.workspace).turn("newer\nsecond line", "1")
    # Claude gives this folder the same name as the workspace.
    for kind in (ClaudeFile, CodexFile):
        kind(host.root, host.root / "work-space").turn("elsewhere", "1")
        kind(host.root, host.workspace)
    CodexFile(host.root, host.workspace, source={"subagent": "review"}).turn("a subagent's", "1")
    (claude.path.parent / "junk.jsonl").write_bytes(b"\xff\x00 not a session\n")
    os.mkfifo(claude.path.parent / "pipe.jsonl")

    sessions = editor.call(LIST, {})["sessions"]
    assert [(one["agent"], one["sessionId"], one["title"]) for one in sessions] == [
        ("codex", codex.id, "newer"),
        ("claude", claude.id, "older"),
    ]
    assert (sessions[1]["cwd"], sessions[1]["updatedAt"]) == (str(host.workspace), 1000)


def test_a_sessions_name_is_its_title(host, editor):
    claude, codex = (kind(host.root, host.workspace).turn("go", "1") for kind in (ClaudeFile, CodexFile))
    claude.write({"type": "custom-title", "customTitle": "Named", "sessionId": claude.id})
    claude.write({"type": "ai-title", "aiTitle": "Guessed", "sessionId": claude.id})
    names = [json.dumps({"id": codex.id, "thread_name": name}) + "\n" for name in ("Guessed", "Named")]
    (host.root / ".codex/session_index.jsonl").write_text("".join(names))
    for file in (claude, codex):
        assert listed(editor, file.agent)[0]["title"] == adopt(editor, file.agent, file.id).thread["title"] == "Named"


def test_the_agents_own_setting_says_where_its_files_are(host, session):
    moved = shutil.move(host.root / f".{session.agent}", host.root / "moved")
    assert listed(host.editor(), session.agent) == []
    host.env |= {"CLAUDE_CONFIG_DIR": str(moved), "CODEX_HOME": str(moved)}
    assert conversation(adopt(host.editor(), session.agent, session.id)) == [["one", "1"]]


def test_an_imported_session_goes_on_in_the_same_session(host, editor, session):
    view = adopt(editor, session.agent, session.id)
    (turn,) = turns(view)
    assert (turn["origin"], turn["status"], view.thread["cwd"]) == ("transcript", "completed", str(host.workspace))
    assert host.log() == []

    assert view.text(editor.play(view, ["say", "2"])["id"]) == "2"
    assert [prompt["params"]["sessionId"] for prompt in host.prompts()] == [session.id]
    assert notices(view) == []


def test_a_session_is_imported_once(editor, session):
    params = {"agent": session.agent, "sessionId": session.id}
    replies = [editor.begin(IMPORT, params) for _ in range(3)]
    (thread_id,) = {reply.get(timeout=60)["result"]["thread"]["id"] for reply in replies}
    assert listed(editor, session.agent)[0]["threadId"] == thread_id
    assert conversation(editor.watch(thread_id)) == [["one", "1"]]


def test_a_file_is_known_by_the_id_inside_it(host, editor, session, kind):
    impostor = kind(host.root, host.workspace).turn("other", "x")
    session.path.rename(session.path.with_name("renamed.jsonl"))
    impostor.path.rename(session.path)
    assert conversation(adopt(editor, session.agent, session.id)) == [["one", "1"]]


def test_a_session_of_another_folder_keeps_its_folder(host, editor, kind):
    file = kind(host.root, host.state).turn("one", "1")
    assert adopt(editor, file.agent, file.id).thread["cwd"] == str(host.state)


@pytest.mark.parametrize("session_id", ["missing", "../../*", "a\0b"])
def test_an_unknown_session_leaves_no_thread(editor, session, session_id):
    error = editor.error(IMPORT, {"agent": session.agent, "sessionId": session_id})
    assert error["data"]["code"] == "notFound"
    assert repr(session_id) in error["message"]
    assert editor.call("threadhost/thread/list", {})["threads"] == []


def test_a_codex_fork_has_the_history_that_it_points_to(host, editor):
    parent = CodexFile(host.root, host.workspace).turn("one", "1")
    fork = CodexFile(host.root, host.workspace, forked_from_id=parent.id, history_base=parent.base()).turn("fork", "f")
    parent.turn("two", "2")
    view = adopt(editor, "codex", fork.id)
    assert (conversation(view), notices(view)) == ([["one", "1"], ["fork", "f"]], [])


def test_a_long_session_imports_with_progress(host, editor, session):
    for number in range(300):
        session.prompt(f"p{number}")
        session.run("cat", "x" * 5000)
        session.finish("ok")
    thread = editor.call(IMPORT, {"agent": session.agent, "sessionId": session.id, "workDoneToken": 7})["thread"]

    steps = [note["value"] for note in editor.got("$/progress") if note["token"] == 7]
    percentages = [step["percentage"] for step in steps[:-1]]
    assert (steps[0]["kind"], steps[-1]["kind"], percentages[-1]) == ("begin", "end", 100)
    assert percentages == sorted(set(percentages))
    assert len(percentages) > 5
    view = whole(editor, editor.watch(thread["id"]))
    assert conversation(view)[1:] == [[f"p{number}", "cat", "ok"] for number in range(300)]
    assert {call["status"] for call in view.of("toolCall")} == {"completed"}


@pytest.mark.processes
def test_an_import_that_was_cut_short_goes_on_from_its_offset(host, session):
    for number in range(2000):
        session.turn(f"p{number}", "ok")
    first = host.editor()
    pid, received = host.pid(), first.received

    def kill_at_first_report(message):
        if message["method"] == "$/progress" and message["params"]["value"].get("percentage") == 1:
            os.kill(pid, 9)
            first.kill()
        received(message)

    first.received = kill_at_first_report
    first.begin(IMPORT, {"agent": session.agent, "sessionId": session.id, "workDoneToken": 1})
    first.process.wait(60)
    editor = host.editor()
    view = whole(editor, adopt(editor, session.agent, session.id))
    assert conversation(view)[1:] == [[f"p{number}", "ok"] for number in range(2000)]
    assert len(editor.call("threadhost/thread/list", {})["threads"]) == 1


def test_a_prompt_during_an_import_is_refused_and_other_threads_go_on(host, editor, session):
    view = adopt(editor, session.agent, session.id)
    editor.call("threadhost/thread/unsubscribe", {"threadId": view.id})
    for number in range(3000):
        session.turn(f"p{number}", "ok")
    imported = editor.begin(IMPORT, {"agent": session.agent, "sessionId": session.id, "workDoneToken": 1})
    until(lambda: editor.got("$/progress"), "the import to begin")
    error = editor.error("threadhost/turn/start", {"threadId": view.id, "prompt": [{"type": "text", "text": "hi"}]})
    assert (error["data"]["code"], "being imported" in error["message"]) == ("refused", True)
    editor.create()
    assert imported.empty()
    assert "result" in imported.get(timeout=120)


REPLAYING_AGENT = """
import json, os, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def chunk(who, text, **more):
    return {"sessionUpdate": who + "_message_chunk", "content": {"type": "text", "text": text}, **more}

HISTORY = [
    chunk("user", "<session_context>injected</session_context>"),
    chunk("user", "unanswered", messageId="u0"),
    chunk("user", "one", messageId="u1"),
    {"sessionUpdate": "tool_call", "toolCallId": "c", "title": "look"},
    {"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed"},
    chunk("user", "[Function Response: look]"),
    chunk("agent", "o"),
    chunk("agent", "k"),
    chunk("user", "two"),
    chunk("agent", "ok"),
]
for request in map(json.loads, sys.stdin):
    method, params = request["method"], request["params"]
    if method == "initialize":
        capabilities = {"loadSession": True, "sessionCapabilities": {"list": {}}}
        send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": capabilities})
    elif method == "session/list":
        page = params.get("cursor", "a")
        sessions = [{"sessionId": page, "cwd": os.getcwd(), "title": page}, {"sessionId": "far", "cwd": "/"}]
        send(id=request["id"], result={"sessions": sessions, "nextCursor": "b" if page == "a" else None})
    else:
        send(id=request["id"], result={})
        for update in HISTORY:
            send(method="session/update", params={"sessionId": params["sessionId"], "update": update})
"""


def test_other_agents_are_asked_over_acp(host):
    command = json.dumps([sys.executable, "-c", REPLAYING_AGENT])
    broken = json.dumps([sys.executable, "-c", "exit('no luck')"])
    host.configure(f"[agents.other]\ncommand = {command}\n[agents.broken]\ncommand = {broken}")
    editor = host.editor()
    found = editor.call(LIST, {})
    assert [(one["agent"], one["sessionId"]) for one in found["sessions"]] == [("other", "a"), ("other", "b")]
    assert ["broken" in warning and "no luck" in warning for warning in found["warnings"]] == [True]

    view = adopt(editor, "other", "b")
    shows(view, ["unanswered"], ["one", "look", "ok"], ["two", "ok"])
    assert [call["status"] for call in view.of("toolCall")] == ["completed"]
    assert {turn["origin"] for turn in turns(view)} == {"transcript"}


def test_an_agent_that_cannot_list_is_started_once_and_says_so_when_it_is_named(host, editor):
    assert [editor.call(LIST, {})["warnings"] for _ in range(2)] == [[], []]
    assert len(host.log(method="initialize")) == 1
    (warning,) = editor.call(LIST, {"agent": "plain"})["warnings"]
    assert "import one by its whole id" in warning
