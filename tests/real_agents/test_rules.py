"""`command` rules decide the real agents' shell calls, each of which spells its command in its own way."""

import json

import pytest

from support.real_agents import ESCALATED, ended, start

RULES = """
[[permissions.rules]]
command = "touch ok-*"
action = "allow"
[[permissions.rules]]
command = "touch never*"
action = "deny"
"""
CALLS = {
    "claude": lambda line: ("Bash", {"command": line}),
    "codex": lambda line: ("exec_command", {"cmd": line} | ESCALATED),
    "gemini": lambda line: ("run_shell_command", {"command": line}),
}


@pytest.mark.parametrize(("agent", "mode"), [("claude", "default"), ("codex", "read-only"), ("gemini", "default")])
def test_rules_decide_each_command_of_a_line(host, agent, mode):
    host.configure(RULES)
    script = host.editor(attended=False)
    view = script.create(agent)
    script.ask("thread/configure", view, mode=mode)
    for line, approve, runs in [
        ("touch ok-1 && touch ok-2", None, True),
        ("touch ok-3'$' ok-4\\!", None, True),  # Codex leaves such a line in its quotes
        ("touch ok-5 && touch other", None, False),
        ("touch ok-6; touch 'never' ok-7\\!", "all", False),
    ]:
        tool, arguments = CALLS[agent](line)
        turn = ended(view, start(script, view, f"@call {tool} {json.dumps(arguments)}", approve=approve))
        denied = "permissionDenied" in [notice["code"] for notice in view.of("notice", turn["id"])]
        assert denied != runs, (line, view.of("toolCall", turn["id"]))
    made = {file.name for file in host.workspace.iterdir() if not file.name.startswith(".")}
    assert made == {"ok-1", "ok-2", "ok-3$", "ok-4!"}
