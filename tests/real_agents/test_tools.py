"""Real agents call an editor's tools."""

import json
import time
from pathlib import Path

import pytest

from support.real_agents import AGENTS, PATIENCE, call, create_asking_thread, ended, say, start
from support.waiting import until

EVERY_AGENT = pytest.mark.parametrize("agent", AGENTS)
STANDARD = json.loads((Path(__file__).parents[2] / "docs/standard-tools.json").read_text())
# OpenCode posts an approval's answer to its own server, and loses it if that closes the idle connection just then.
FRESH_CONNECTIONS_PLUGIN = """\
export default async () => {
  const { fetch } = globalThis;
  globalThis.fetch = (request, options) => fetch(request, { ...options, keepalive: false });
  return {};
};
"""


def allow_once(editor, view):
    until(lambda: any(e["status"] == "pending" for e in view.of("permission")), "an approval", PATIENCE)
    (asked,) = view.asking()
    editor.respond(view, asked, next(o["optionId"] for o in asked["options"] if o["kind"] == "allow_once"))


@EVERY_AGENT
def test_each_call_has_one_run_one_entry_and_for_a_side_effect_one_approval(editor, agent):
    editor.call("threadhost/tools/set", STANDARD)
    view = create_asking_thread(editor, agent)

    reply = say(
        editor, view, "\n".join([*(call("diagnostics", path=f"file{n}") for n in range(3)), call("open_files")])
    )
    assert all(f"file{n}" in reply for n in range(3)) and "open_files {}" in reply
    assert (len(editor.runs), view.of("permission")) == (4, [])

    turn = start(editor, view, call("format", path="untidy"))
    until(lambda: view.of("permission"), "an approval", PATIENCE)
    assert len(editor.runs) == 4
    allow_once(editor, view)
    ended(view, turn)
    assert "untidy" in view.text(turn)
    assert (len(editor.runs), len(view.of("permission"))) == (5, 1)

    entries = [(e["editor"]["tool"], e["input"], e["status"]) for e in view.of("toolCall")]
    assert sorted(entries, key=str) == sorted(((r["name"], r["arguments"], "completed") for r in editor.runs), key=str)


@EVERY_AGENT
def test_tools_that_come_after_the_thread_began_work_by_the_next_turn(editor, agent):
    view = editor.create(agent)
    say(editor, view, "@say hello")
    editor.call("threadhost/tools/set", STANDARD)
    reply = say(editor, view, call("diagnostics", path="late"))
    assert "late" in reply
    assert (len(editor.runs), view.of("permission")) == (1, [])
    assert {notice["code"] for notice in view.of("notice")} <= {"agentNotice"}
    assert "earlier turns: 2" in say(editor, view, "@turns")


def test_claude_has_a_call_started_before_it_invokes_it(host, editor):
    """A hook of the user's holds Claude between the two halves of the call."""
    gate, settings = host.root / "gate", host.root / ".claude/settings.json"
    hook = {"type": "command", "command": f"until [ -f '{gate}' ]; do sleep 0.1; done", "timeout": PATIENCE}
    hooks = {"PreToolUse": [{"matcher": "mcp__editor__peek", "hooks": [hook]}]}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"hooks": hooks}))
    editor.offer_tools()
    view = editor.create("claude")
    turn = start(editor, view, call("peek", n=1))
    until(lambda: any("ms" in e.get("editor", {}) for e in view.of("toolCall")), "the editor's result", PATIENCE)
    (entry,) = view.of("toolCall")
    assert (entry["status"], entry["editor"]["eager"]) == ("pending", True)
    gate.touch()
    ended(view, turn)
    assert 'peek {"n": 1}' in view.text(turn)
    assert len(editor.runs) == 1


def test_claudes_dripped_arguments_start_nothing_until_they_are_whole(editor):
    editor.offer_tools()
    view = editor.create("claude")
    whole = {"path": "a.txt", "line": 7, "symbol": "a_name_that_takes_a_while_to_arrive"}
    turn = start(editor, view, "@drip 400\n" + call("peek", **whole))
    until(lambda: any(e.get("input") not in (None, {}, whole) for e in view.of("toolCall")), "partial input", PATIENCE)
    ended(view, turn)
    assert [run["arguments"] for run in editor.runs] == [whole]


def test_claudes_read_sees_the_edit_that_it_was_queued_behind(host, editor):
    editor.offer_tools()
    view = editor.create("claude")
    path = host.workspace / "new.txt"
    turn = start(editor, view, "\n".join([call("Write", file_path=str(path), content="written"), call("peek")]))
    until(lambda: len(view.of("toolCall")) == 2 and view.of("permission"), "both calls", PATIENCE)
    assert editor.runs == []
    allow_once(editor, view)
    until(lambda: editor.runs, "the read", PATIENCE)
    assert path.read_text() == "written"
    ended(view, turn)
    assert len(editor.runs) == 1


def test_opencode_asking_for_itself_makes_one_approval(host):
    config = json.loads(host.env["OPENCODE_CONFIG_CONTENT"]) | {"permission": {"editor_*": "ask"}}
    host.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
    (plugins := host.root / ".config/opencode/plugin").mkdir(parents=True)
    (plugins / "fresh-connections.js").write_text(FRESH_CONNECTIONS_PLUGIN)
    editor = host.editor()
    editor.offer_tools()
    view = editor.create("opencode")
    say(editor, view, call("peek", n=1))
    turn = start(editor, view, call("poke", n=2))
    allow_once(editor, view)
    ended(view, turn)
    assert (len(view.of("permission")), len(view.of("toolCall"))) == (1, 2)
    assert [run["arguments"] for run in editor.runs] == [{"n": 1}, {"n": 2}]


def test_a_slow_tool_outlasts_opencodes_minute(editor):
    editor.offer_tools()
    editor.working.clear()
    view = editor.create("opencode")
    turn = start(editor, view, call("peek", n=1))
    until(lambda: editor.runs, "the call", PATIENCE)
    time.sleep(65)
    editor.working.set()
    ended(view, turn)
    assert 'peek {"n": 1}' in view.text(turn)


def test_gemini_writes_through_the_host(host, editor):
    old, new = host.workspace / "old.txt", host.workspace / "new.txt"
    old.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    prompt = "\n".join(call("write_file", file_path=str(path), content="one\n2\n") for path in (old, new))
    say(editor, editor.create("gemini"), prompt, approve="all")
    assert (old.read_bytes(), new.read_bytes()) == (b"\xef\xbb\xbfone\r\n2\r\n", b"one\n2\n")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_that_reads_the_disk_is_sent_the_unsaved_text_of_a_linked_file(host, editor, agent):
    (path := host.workspace / "a.txt").write_text("on the disk\n")
    editor.open_file(path, "only in the buffer\n")
    view = editor.create(agent)
    prompt = [{"type": "text", "text": "@say ok\n"}, {"type": "resource_link", "uri": path.as_uri(), "name": "a.txt"}]
    ended(view, editor.call("threadhost/turn/start", {"threadId": view.id, "prompt": prompt})["turnId"])
    assert "only in the buffer" in json.dumps(host.model.requests())
