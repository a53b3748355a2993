"""A tool call as the permission rules see it."""

import contextlib
import os.path
import re
import shlex

from threadhost.config import Config
from threadhost.jsonvalues import an_object
from threadhost.model import shell
from threadhost.model.approvals import Action
from threadhost.model.rule_advice import rules_to_offer
from threadhost.model.thread import Thread, ToolCall


def action_of(thread: Thread, call: ToolCall, client_tool: tuple[str, bool] | None) -> Action:
    named: list[object] = [item.get("path") for item in (*call.locations, *call.content)]
    if isinstance(call.input, dict):
        named += [call.input.get("path"), call.input.get("file_path")]
    name, read_only = client_tool or (call.name or call.title, False)
    command = None if client_tool else command_of(call)
    return Action(
        agent=thread.agent,
        folder=os.path.realpath(thread.cwd),
        kind=call.tool_kind,
        name=name,
        command=command,
        named_by_command=not call.name and any(word in call.title for word in (command or "").split()[:1]),
        paths=tuple(os.path.join(thread.cwd, path) for path in named if isinstance(path, str) and "\0" not in path),
        resolve=os.path.realpath,
        read_only_client_tool=read_only,
    )


def offered_rules(
    thread: Thread, call: ToolCall, client_tool: tuple[str, bool] | None, config: Config
) -> list[str] | None:
    """The `commandRules` of this call's approval."""
    return rules_to_offer(action_of(thread, call, client_tool), config.permissions.rules)


def command_of(call: ToolCall) -> str | None:
    """The line that a shell call would run. Codex's MCP calls are of the same kind, and have none."""
    if call.tool_kind != "execute":
        return None
    if not call.input:
        return call.title  # Gemini sends no input
    match an_object(call.input):
        case {"command": [*argv]} if argv and all(isinstance(word, str) for word in argv):
            return shell.line_of(argv)
        case {"command": str(line), "cwd": _}:
            return _without_codex_quotes(line)
        case {"command": str(line)} | {"cmd": str(line)}:
            return line
    return None


def _without_codex_quotes(line: str) -> str:
    """Codex's adapter takes `bash -lc` off a line, but leaves the line quoted if that took both kinds of quotes."""
    if len(line) <= shell.MAX_LINE and line.startswith(("'", '"')) and "'" in line and re.search(r"[$`!^]", line):
        with contextlib.suppress(ValueError):
            if len(words := shlex.split(line)) == 1:
                return words[0]
    return line
