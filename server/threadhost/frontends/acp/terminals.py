"""A command's output as a terminal, in the `_meta` keys that Zed reads. It draws no text on a call of that kind."""

import re

from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.content import CallContent
from threadhost.model.thread import ToolCall

_FENCED = re.compile(r"(`{3,})[\w-]*\n(.*)\n\1\s*", re.DOTALL)
_CLAUDES_EXIT = re.compile(r"Exit code (\d{1,9})\b")
_CLAUDES_JOB = re.compile(r"^Command .*background.*\bID: ", re.MULTILINE)
# Colours and cursor movements stay. Other sequences could set the clipboard or the title.
_ESCAPES = re.compile(r"\x1b(?:\][^\x07\x1b]*(?:\x07|\x1b\\)?|\([A-Z0-9]|(?!\[))")
_RESET = "\x1bc"


def is_command(call: ToolCall) -> bool:
    """Codex gives the same kind to its MCP calls."""
    return call.tool_kind == "execute" and not (call.editor or call.subagent)


class Terminal:
    """What one client has been sent of one command's output."""

    def __init__(self, call_id: str) -> None:
        self._id: Json = {"terminal_id": call_id}
        self._length = 0
        self._hash = hash("")  # a finished command's text is not worth its memory
        self._exit: Json | None = None

    def announcement(self, call: ToolCall) -> Json:
        """The `_meta` of the `tool_call`. Zed reads this key nowhere else, and the others only in updates."""
        cwd = a_string(an_object(call.input).get("cwd"))
        return {"terminal_info": self._id | ({"cwd": cwd} if cwd else {})}

    def content(self, shown: list[CallContent]) -> list[Json]:
        """The call's content, with the terminal in place of its text."""
        rest = [dict(item) for item in shown if _text(item) is None]
        return [{"type": "terminal", "terminalId": self._id["terminal_id"]}, *rest]

    def news(self, call: ToolCall) -> Json:
        """The `_meta` that brings the terminal up to date. Output that has not merely grown is drawn anew."""
        text, meta = _output(call), {}
        data = text[self._length :] if hash(text[: self._length]) == self._hash else _RESET + text
        self._length, self._hash = len(text), hash(text)
        if data:
            meta["terminal_output"] = self._id | {"data": data}
        if not call.open and (ended := self._id | {"exit_code": _exit_code(call), "signal": None}) != self._exit:
            meta["terminal_exit"] = self._exit = ended
        return meta


def _text(item: CallContent) -> str | None:
    return a_string(an_object(item.get("content")).get("text"))


def _output(call: ToolCall) -> str:
    """Agents fence what a command printed. Other text describes the command, unless it is there at the end."""
    described, parts = an_object(call.input).values(), []
    for text in filter(None, map(_text, call.content)):
        if block := _FENCED.fullmatch(text):
            parts.append(block[2])
        elif not call.open and text not in described:
            parts.append(text)
    return _ESCAPES.sub("", "\n".join(parts) or a_string(call.output) or "")


def _exit_code(call: ToolCall) -> int | None:
    if isinstance(code := an_object(call.output).get("exit_code"), int):
        return code
    text = a_string(call.output) or ""
    if call.status == "completed":
        return None if _CLAUDES_JOB.search(text) else 0
    said = _CLAUDES_EXIT.match(text)
    return int(said[1]) if said else None
