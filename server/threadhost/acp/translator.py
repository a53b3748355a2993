"""Writing an agent's updates into the thread's state."""

import re
from collections.abc import Callable
from typing import Any, cast

from attrs import evolve

from threadhost.acp.command_output import CommandOutput, exit_in, piece_in
from threadhost.acp.jobs import Jobs
from threadhost.acp.subagents import Subagents
from threadhost.acp.thread_info import ThreadInfo
from threadhost.jsonvalues import Json, a_string, objects
from threadhost.model.content import ContentBlock, PlanItem
from threadhost.model.state import COMPACTED, ThreadState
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
    `listening` is whether that turn still takes new work. If not, `on_work` is called to find the work a turn.
    `claim` may name an existing entry for a call that the agent mentions for the first time.
    """

    def __init__(
        self,
        state: ThreadState,
        claim: Callable[[Json], str | None],
        on_call: Callable[[Json, ToolCall], None],
        on_work: Callable[[], None] = lambda: None,
    ) -> None:
        self.turn: Turn | None = None
        self.listening = False
        self.spoke = False
        self.last_message_id: str | None = None
        self.info = ThreadInfo(state)
        self.jobs = Jobs(state)
        self.subagents = Subagents(state)
        self._state = state
        self._claim = claim
        self._on_call = on_call
        self._on_work = on_work
        self._calls: dict[str, str] = {}
        self._outputs: dict[str, CommandOutput] = {}
        self._plan: str | None = None
        self._compaction: object = None

    def begin(self, turn: Turn) -> None:
        """The agent's output is this turn's from now on."""
        self.turn, self.listening, self.spoke, self._plan, self.last_message_id = turn, True, False, None, None
        self._state.forget_settled_entries()
        self._calls = {call: entry for call, entry in self._calls.items() if entry in self._state.entries}
        self._outputs = {call: output for call, output in self._outputs.items() if call in self._calls}

    def detach(self) -> None:
        """The agent has gone."""
        self.turn, self.listening = None, False
        self.subagents.clear()
        self.jobs.replace([], None)

    def note_work(self) -> None:
        """The agent is at work. Late text alone is no sign of that."""
        if not self.listening:
            self._on_work()

    def take(self, update: Json, session_id: str | None = None) -> None:
        """Apply an update. `session_id` is that of the subagent which it comes from."""
        kind, parent_id = str(update.get("sessionUpdate")), self.subagents.entry_id(session_id)
        if kind in _TEXT_KINDS:
            self._take_chunk(_TEXT_KINDS[kind], update, parent_id)
        elif kind in ("available_commands_update", "usage_update", "session_info_update"):
            if not parent_id:
                self.info.take(kind, update)
        elif self.turn:
            if kind == "tool_call" or (kind == "subagent_update" and self.subagents.begins_work(update)):
                self.note_work()
            self._take_output(self.turn.id, kind, update, parent_id)

    def _take_chunk(self, kind: TextKind, update: Json, parent_id: str | None) -> None:
        content, message_id = update.get("content"), a_string(update.get("messageId"))
        if self.turn is None or not isinstance(content, dict):
            return
        if content.get("type", "text") != "text":
            self._state.add(self.turn.id, Media(content=cast(ContentBlock, content), parent_id=parent_id))
        elif isinstance(text := content.get("text"), str) and text:
            if kind == "message" and parent_id:
                kind = "subagentMessage"
            elif kind == "message":
                self.last_message_id = message_id
            self._state.say(self.turn.id, kind, text, message_id, parent_id)
        self.spoke = True
        self._state.note_activity()

    def _take_output(self, turn_id: str, kind: str, update: Json, parent_id: str | None) -> None:
        state = self._state
        if kind in ("tool_call", "tool_call_update"):
            self.call(update, parent_id)
        elif kind == "subagent_update":
            self.subagents.update(turn_id, parent_id, update)
        elif kind == "session_message":
            self.subagents.note_message(update)
        elif kind == "plan" and not parent_id:
            self._take_plan(turn_id, objects(update.get("entries"), "content"))
        elif kind == "compaction_update" and not parent_id:
            self._take_compaction(turn_id, update)
        elif kind == "notice":
            parts = filter(None, (a_string(update.get("title")), a_string(update.get("description"))))
            state.notice(turn_id, "agentNotice", ": ".join(parts))
            return
        else:
            return
        self.spoke = True
        state.note_activity()

    def _take_plan(self, turn_id: str, items: list[PlanItem]) -> None:
        if isinstance(plan := self._state.entries.get(self._plan or ""), Plan):
            self._state.put(evolve(plan, items=items))
        else:
            self._plan = self._state.add(turn_id, Plan(items=items)).id

    def _take_compaction(self, turn_id: str, update: Json) -> None:
        """A notice as it begins, and another as it ends, since a client that can only append would miss a change."""
        step = update.get("compactionId"), update.get("status")
        repeated, self._compaction = step == self._compaction, step  # Claude reports the end twice
        match None if repeated else update.get("status"):
            case "in_progress":
                self._state.notice(turn_id, "compacting", "The agent is replacing its earlier history with a summary.")
            case "completed":
                self._state.add(turn_id, COMPACTED)
            case "failed":
                reason = a_string(update.get("error")) or "it gave no reason"
                self._state.notice(turn_id, "compactionFailed", f"The agent could not shorten its history: {reason}")

    def call(self, update: Json, parent_id: str | None = None) -> ToolCall | None:
        """Merge a `tool_call`, a `tool_call_update` or a permission request's `toolCall` into its entry."""
        call_id = a_string(update.get("toolCallId"))
        if self.turn is None or call_id is None:
            return None
        kind = update.get("sessionUpdate")
        entry = self._state.entry(self._calls.get(call_id))
        if entry is None or (kind == "tool_call" and entry.turn_id != self.turn.id):
            entry = self._state.entry(self._claim(update))
        changes = _changes(update, update.get("kind") or (entry.tool_kind if isinstance(entry, ToolCall) else None))
        changes |= {"parent_id": parent_id} if parent_id else {}
        if isinstance(entry, ToolCall):
            if (changed := evolve(entry, **changes)) != entry:
                self._state.put(entry := changed)
        elif kind == "tool_call_update" and "title" not in changes:
            return None  # the tail of a call from an earlier turn, which has been closed
        else:
            entry = self._state.add(self.turn.id, ToolCall(**{"title": changes.get("name", "Tool call")} | changes))
            self.last_message_id = self.last_message_id if parent_id else None
        entry = self._with_output(call_id, entry, update)
        if call_id not in self._calls:
            self._state.mark([call_id])  # so that the agent's own transcript does not add it again
        self._calls[call_id] = entry.id
        self._on_call(update, entry)
        if not entry.open and (job := self.jobs.remove(entry.id)):
            self.note_work()  # what it wrote since its turn ended needs a checkpoint
            if self.listening:
                self._state.notice(self.turn.id, "jobEnded", f"A background command ended: {job.description}")
        return entry

    def _with_output(self, call_id: str, call: ToolCall, update: Json) -> ToolCall:
        piece, output = piece_in(update), self._outputs.get(call_id)
        if output is None:
            if not piece:
                return call
            in_memory = self._state.entries
            self._outputs = {other: it for other, it in self._outputs.items() if self._calls.get(other) in in_memory}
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
