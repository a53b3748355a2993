"""Reads an agent's ACP traffic for what the broker needs to know."""

from typing import Any

from threadhost.acp.profiles import Profile
from threadhost.features.tools.turn import TurnTools
from threadhost.jsonvalues import Json, a_string
from threadhost.model.approvals import READING_KINDS
from threadhost.model.thread import Permission, ToolCall

_HARMLESS_KINDS = READING_KINDS | {"fetch"}
_OVER = ("completed", "failed")


class Announcements:
    def __init__(self, turn: TurnTools, profile: Profile) -> None:
        self.turn = turn
        self._profile = profile
        self._inputs: dict[str, Any] = {}  # the latest of each client tool call, complete or not
        self._begun: set[str] = set()
        self._asked: dict[str, tuple[str, str]] = {}  # by entry: the agent's id for the call, and the tool

    def claim(self, update: Json) -> str | None:
        """The entry that the host has made for the call, if its invocation came first."""
        if self._first_named(update):
            self._announce(update)
        call = self.turn.broker.calls.get(update["toolCallId"])
        return self.turn.entries.ids.get(call) if call else None

    def updated(self, update: Json, entry: ToolCall) -> None:
        # A call left open by an earlier turn is none of this one's.
        if entry.turn_id != self.turn.turn.id:
            return
        self._announce(update, entry)
        if call := self.turn.broker.calls.get(update["toolCallId"]):
            self.turn.entries.ids[call] = entry.id
            if call.job:
                self.turn.entries.record(call.job)

    def notified(self, method: str, params: Json) -> None:
        for agent_id, tool, arguments in self._profile.completed_inputs(method, params):
            if tool in self.turn.tools():
                self.turn.broker.announced(agent_id, tool, arguments)

    def asked(self, request: Json, entry: ToolCall) -> tuple[str, bool] | None:
        agent_id, broker = request["toolCallId"], self.turn.broker
        call = broker.calls.get(agent_id)
        tool = self._profile.tool_asked_for(request, call.tool if call else None)
        if tool is None or tool not in self.turn.tools():
            return None
        self._asked[entry.id] = agent_id, tool
        broker.announced(agent_id, tool, self._arguments(agent_id) if call and call.arguments is None else None)
        broker.agent_approval(agent_id, "asked")
        return tool, self.turn.read_only(tool)

    def decided(self, entry: ToolCall, allowed: bool) -> None:
        if entry.id not in self._asked:
            return
        agent_id, tool = self._asked.pop(entry.id)
        self.turn.broker.agent_approval(agent_id, "allowed" if allowed else "denied")
        # After an "always" the agent stops asking, and the host must not begin to.
        for ask in self.turn.thread.state.entries.values():
            if isinstance(ask, Permission) and ask.tool_call_id == entry.id and ask.chosen_kind == "allow_always":
                self.turn.allow_always(tool)

    def _first_named(self, update: Json) -> str | None:
        call = self.turn.broker.calls.get(update["toolCallId"])
        tool = None if call and call.announced else self._profile.client_tool(update)
        return tool if tool and tool in self.turn.tools() else None

    def _announce(self, update: Json, entry: ToolCall | None = None) -> None:
        agent_id, status, broker = update["toolCallId"], a_string(update.get("status")), self.turn.broker
        call = broker.calls.get(agent_id)
        tool = self._first_named(update) or (call.tool if call else None)
        if tool and (arguments := self._profile.tool_arguments(update)) is not None:
            self._inputs[agent_id] = arguments
        if status == "in_progress" or status in _OVER:
            self._begun.add(agent_id)
        complete = self._arguments(agent_id) if agent_id in self._begun else None
        may_write = entry.tool_kind not in _HARMLESS_KINDS if entry else None
        broker.announced(agent_id, tool, complete, may_write, over=status in _OVER)

    def _arguments(self, agent_id: str) -> Json | None:
        return arguments if isinstance(arguments := self._inputs.get(agent_id), dict) else None
