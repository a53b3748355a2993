"""An agent's subagents. Each has a session of its own on the wire, and a call in the thread."""

from typing import Any

from attrs import evolve

from threadhost.jsonvalues import Json, a_string, an_object, objects
from threadhost.model.content import text_block
from threadhost.model.prompts import title_from
from threadhost.model.state import ThreadState
from threadhost.model.thread import CallStatus, ToolCall

_UNTITLED = "Subagent"
_ENDINGS: dict[Any, CallStatus] = {None: "completed", "end_turn": "completed", "cancelled": "cancelled"}


class Subagents:
    """The call that stands for each subagent, by the subagent's session id."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._calls: dict[str, ToolCall] = {}

    def __contains__(self, session_id: object) -> bool:
        return isinstance(session_id, str) and session_id in self._calls

    @property
    def running(self) -> list[str]:
        return [session_id for session_id in self._calls if self._call(session_id).open]

    def entry_id(self, session_id: str | None) -> str | None:
        return self._calls[session_id].id if session_id in self._calls else None

    def clear(self) -> None:
        self._calls.clear()

    def begins_work(self, update: Json) -> bool:
        return update.get("sessionId") not in self or an_object(update.get("state")).get("state") == "running"

    def update(self, turn_id: str, parent_id: str | None, update: Json) -> None:
        """Apply a `subagent_update`, which holds only the fields that have changed."""
        if not (session_id := a_string(update.get("sessionId"))):
            return
        call = self._call(session_id) if session_id in self else None
        # One that is given more work in a later turn is shown there anew.
        if call is None or (call.turn_id != turn_id and self.begins_work(update)):
            title = call.title if call else _UNTITLED
            call = self._state.add(turn_id, ToolCall(title=title, status="running", subagent=True, parent_id=parent_id))
        status, state = call.status, an_object(update.get("state"))
        if state:
            status = (
                _ENDINGS.get(a_string(state.get("stopReason")), "failed") if state.get("state") == "idle" else "running"
            )
        self._put(session_id, evolve(call, title=a_string(update.get("title")) or call.title, status=status))

    def note_message(self, update: Json) -> None:
        """Take a subagent's task from the first `session_message` that it is sent."""
        session_id, texts = update.get("recipientSessionId"), objects(update.get("content"), "text")
        if session_id in self and texts and (call := self._call(str(session_id))).input is None:
            task = "\n".join(block["text"] for block in texts)
            title = title_from([text_block(task)]) if call.title == _UNTITLED else call.title
            self._put(str(session_id), evolve(call, title=title or _UNTITLED, input={"prompt": task}))

    def _call(self, session_id: str) -> ToolCall:
        """As it is now: the end of its turn may have closed it."""
        known = self._calls[session_id]
        current = self._state.entry(known.id)
        return current if isinstance(current, ToolCall) else evolve(known, status="cancelled") if known.open else known

    def _put(self, session_id: str, call: ToolCall) -> None:
        self._calls[session_id] = call
        if call != self._state.entry(call.id):
            self._state.put(call)
