"""No command lets an agent's escape sequence reach the terminal, wherever the agent put it."""

import re

from support.scripts import script

BAD = "\x1b]0;title\x07\x1b[2J\x9b2J\x08"
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
TEXT = {"type": "text", "text": BAD}
CONTENT = [{"type": "diff", "path": BAD, "oldText": BAD, "newText": BAD * 2}, {"type": "content", "content": TEXT}]
OPTIONS = [{"optionId": "yes", "name": BAD, "kind": "allow_once"}]
STEPS = [
    ["say", f"marker {BAD}"],
    ["update", "agent_thought_chunk", {"content": TEXT}],
    ["update", "agent_message_chunk", {"content": {"type": "resource_link", "name": BAD, "uri": BAD}}],
    ["update", "session_info_update", {"title": BAD}],
    ["update", "plan", {"entries": [{"content": BAD, "priority": "low", "status": "pending"}]}],
    ["update", "tool_call", {"toolCallId": "c", "title": BAD, "kind": "execute", "rawInput": {BAD: BAD}}],
    ["request", "session/request_permission", {"toolCall": {"toolCallId": "c"}, "options": OPTIONS}],
    ["update", "tool_call_update", {"toolCallId": "c", "status": "completed", "content": CONTENT}],
    ["disk", f"file{BAD}", BAD],
    ["fail", -32603, BAD],
]
COMMANDS = [["show"], ["watch"], ["list"], ["search", "marker"], ["export"], ["diff"], ["diff", "--stat"]]


def test_in_a_pipe(host, repository):
    as_json = [[*command, "--json"] for command in COMMANDS]
    for command in [["run", script(*STEPS)], *COMMANDS, *as_json, ["revert"]]:
        done = host.cli(*command)
        assert "2J" in done.stdout, command
        assert not CONTROL.search(done.stdout + done.stderr), command


def test_on_a_terminal(repository, terminal):
    for command in [["run", script(*STEPS)], *COMMANDS, ["revert"]]:
        screen = terminal(*command, columns=200)
        if command[0] == "run":
            screen.answer("Your choice:", "y")
        screen.status()
        assert "2J" in screen.text, command
        without_own_title = re.sub(rb"\x1b\]2;[^\x00-\x1f]*\x1b\\", b"", screen.raw)
        assert not re.search(rb"\x1b\]|\x1b\[2J|\xc2\x9b|\x08", without_own_title), command
        assert screen.raw.count(b"\a") <= 2, command  # its own bell, for the approval and for the end
