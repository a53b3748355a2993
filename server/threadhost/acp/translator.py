"""Writing an agent's updates into the thread's state."""

import re
from collections.abc import Callable
from typing import Any, cast

from attrs import evolve

from threadhost.acp.command_output import CommandOutput, exit_in, piece_in
from threadhost.jsonvalues import Json, a_string, objects
from threadhost.model.content import ContentBlock
from threadhost.model.state import ThreadState
from threadhost.model.thread import CallStatus, Media, Plan, TextKind, ToolCall, Turn

_TEXT_KINDS: dict[str, TextKind] = {"agent_message_chunk": "message", "agent_thought_chunk": "thought"}
# Claude titles an MCP call with the name that its model uses. Codex writes `server: tool`.
_MCP_TOOL = re.compile(r"mcp__([\w-]+?)__([\w-]+)")
_STATUSES: dict[Any, CallStatus] = {
    "pending": "pending",
    "in_progress": "running",
    "completed": "completed",
    "failed": "failed",
}


class UpdateTranslator:
    """Applies `session/update`s to a thread.

    `turn` is the one whose prompt the agent got last, and so owns its output. It is None while history replays.
    `claim` may name an existing entry for a call that the agent mentions for the first time.
    """

    def __init__(
        self, state: ThreadState, claim: Callable[[Json], str | None], on_call: Callable[[Json, ToolCall], None]
    ) -> None:
        self.turn: Turn | None = None
        self.spoke = False
        self._state = state
        self._claim = claim
        self._on_call = on_call
        self._calls: dict[str, str] = {}
        self._outputs: dict[str, CommandOutput] = {}
        self._plan: str | None = None

    def begin(self, turn: Turn) -> None:
        self.turn, self.spoke, self._plan = turn, False, None
        self._state.forget_settled_entries()
        self._calls = {call: entry for call, entry in self._calls.items() if entry in self._state.entries}
        self._outputs = {call: output for call, output in self._outputs.items() if call in self._calls}

    def take(self, update: Json) -> None:
        state = self._state
        kind = str(update.get("sessionUpdate"))
        if kind in _TEXT_KINDS:
            self._take_chunk(_TEXT_KINDS[kind], update)
        elif kind == "available_commands_update":
            state.update_thread(commands=objects(update.get("availableCommands"), "name"))
        elif kind == "usage_update":
            state.update_thread(
                usage={key: update[key] for key in ("used", "size", "cost") if update.get(key) is not None}
            )
        elif kind == "session_info_update" and (title := a_string(update.get("title"))):
            state.rename(title, by="agent")
        elif self.turn:
            self._take_output(self.turn.id, kind, update)

    def _take_chunk(self, kind: TextKind, update: Json) -> None:
        content = update.get("content")
        if self.turn is None or not isinstance(content, dict):
            return
        if content.get("type", "text") != "text":
            self._state.add(self.turn.id, Media(content=cast(ContentBlock, content)))
        elif isinstance(text := content.get("text"), str) and text:
            self._state.say(self.turn.id, kind, text, a_string(update.get("messageId")))
        self.spoke = True
        self._state.note_activity()

    def _take_output(self, turn_id: str, kind: str, update: Json) -> None:
        state = self._state
        if kind in ("tool_call", "tool_call_update"):
            self.call(update)
        elif kind == "plan":
            items = objects(update.get("entries"), "content")
            if isinstance(plan := state.entries.get(self._plan or ""), Plan):
                state.put(evolve(plan, items=items))
            else:
                self._plan = state.add(turn_id, Plan(items=items)).id
        elif kind == "notice":
            parts = filter(None, (a_string(update.get("title")), a_string(update.get("description"))))
            state.notice(turn_id, "agentNotice", ": ".join(parts))
            return
        else:
            return
        self.spoke = True
        state.note_activity()

    def call(self, update: Json) -> ToolCall | None:
        """Merge a `tool_call`, a `tool_call_update` or a permission request's `toolCall` into its entry."""
        call_id = a_string(update.get("toolCallId"))
        if self.turn is None or call_id is None:
            return None
        kind, entries = update.get("sessionUpdate"), self._state.entries
        entry = entries.get(self._calls.get(call_id, ""))
        if entry is None or (kind == "tool_call" and entry.turn_id != self.turn.id):
            entry = entries.get(self._claim(update) or "")
        changes = _changes(update, update.get("kind") or (entry.tool_kind if isinstance(entry, ToolCall) else None))
        if isinstance(entry, ToolCall):
            if (changed := evolve(entry, **changes)) != entry:
                self._state.put(entry := changed)
        elif kind == "tool_call_update" and "title" not in changes:
            return None  # the tail of a call from an earlier turn, which has been closed
        else:
            entry = self._state.add(self.turn.id, ToolCall(**{"title": changes.get("name", "Tool call")} | changes))
        entry = self._with_output(call_id, entry, update)
        if call_id not in self._calls:
            self._state.mark([call_id])  # so that the agent's own transcript does not add it again
        self._calls[call_id] = entry.id
        self._on_call(update, entry)
        return entry

    def _with_output(self, call_id: str, call: ToolCall, update: Json) -> ToolCall:
        piece, output = piece_in(update), self._outputs.get(call_id)
        if output is None:
            if not piece:
                return call
            output = self._outputs[call_id] = CommandOutput(beside=call.content)
        elif update.get("content") is not None:
            output.beside = call.content
        output.add(piece)
        if (content := output.content(ended=not call.open)) != call.content:
            self._state.put(call := evolve(call, content=content))
        return call


def _changes(update: Json, kind: str | None) -> Json:
    content, locations = update.get("content"), update.get("locations")
    title = a_string(update.get("title")) or ""
    mcp_tool = _MCP_TOOL.fullmatch(title) if kind in (None, "other", "read") else None  # a command could be anything
    changes = {
        "title": f"{mcp_tool[1]}: {mcp_tool[2]}" if mcp_tool else title or None,
        "name": a_string(update.get("name")) or (title if mcp_tool else None),
        "tool_kind": a_string(update.get("kind")),
        "status": _STATUSES.get(a_string(update.get("status"))),
        "input": update.get("rawInput"),
        "output": update.get("rawOutput", exit_in(update)),
        # The host offers no terminals, so a client could not look one up.
        "content": None if content is None else [it for it in objects(content, "type") if it["type"] != "terminal"],
        "locations": None if locations is None else objects(locations, "path"),
    }
    return {name: value for name, value in changes.items() if value is not None}
