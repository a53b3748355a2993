"""Each real agent, through the language server."""

import json

import pytest

from support.real_agents import AGENTS, ESCALATED, PATIENCE, ended, say, start
from support.scripts import words
from support.waiting import until


@pytest.mark.parametrize("agent", AGENTS)
def test_a_turn_a_cancel_a_follow_up_and_a_killed_host(host, editor, agent):
    view = editor.create(agent)
    assert words(20).strip() in say(editor, view, "@stream 20 20")
    cut = start(editor, view, "@stream 2000 100")
    until(lambda: "w1 " in view.text(cut), "the stream", PATIENCE)
    assert view.turns[cut]["status"] == "running"
    assert editor.cancel(view, cut)
    assert ended(view, cut)["status"] == "cancelled"
    assert "still here" in say(editor, view, "@say still here")
    host.crash()
    again = host.editor()
    after = again.watch(view.id)
    assert "again" in say(again, after, "@say again")
    remembered = [script[0] for script in host.model.conversations()[-1].scripts]
    assert {("stream", "20 20"), ("say", "still here"), ("say", "again")} <= set(remembered)
    assert after.text().count("still here") == 1
    assert {notice["code"] for notice in after.of("notice")} <= {"agentNotice"}


@pytest.mark.parametrize(("agent", "mode"), [("claude", "default"), ("codex", "read-only")])
def test_an_approval_decides_whether_a_command_runs(host, editor, agent, mode):
    view = editor.create(agent)
    editor.ask("thread/configure", view, mode=mode)
    for kind, runs in [("reject_once", False), ("allow_once", True)]:
        command = f"touch made-{kind}"
        escalated = {"cmd": command, **ESCALATED}
        tool, arguments = ("Bash", {"command": command}) if agent == "claude" else ("exec_command", escalated)
        turn = start(editor, view, f"@call {tool} {json.dumps(arguments)}")
        until(lambda: view.thread["status"] == "waiting", "the approval", PATIENCE)
        (asked,) = view.asking()
        assert command in json.dumps([asked["title"], view.entries[asked["toolCallId"]]])
        editor.respond(view, asked, next(option["optionId"] for option in asked["options"] if option["kind"] == kind))
        ended(view, turn)
        assert (host.workspace / f"made-{kind}").exists() == runs
    assert view.thread["mode"] == mode


@pytest.mark.parametrize(("agent", "mode"), [("claude", "default"), ("codex", "read-only")])
def test_a_commands_output_is_in_its_entry(host, editor, agent, mode):
    view = editor.create(agent)
    editor.ask("thread/configure", view, mode=mode)
    command = "echo line $((6 * 7))"
    escalated = {"cmd": command, **ESCALATED}
    tool, arguments = ("Bash", {"command": command}) if agent == "claude" else ("exec_command", escalated)
    ended(view, start(editor, view, f"@call {tool} {json.dumps(arguments)}", approve="all"))
    assert json.dumps([call["content"] for call in view.of("toolCall")]).count("line 42") == 1


def test_a_missing_login_names_the_command(host):
    del host.env["ANTHROPIC_API_KEY"]
    editor = host.editor()
    view = editor.create("claude")
    error = ended(view, start(editor, view, "hello"))["error"]
    assert (error["code"], error["login"][1]) == ("authRequired", "--cli")
    assert editor.call("threadhost/agent/check", {"agent": "claude"})["login"] == "required"
