"""Approvals and questions. Whatever waits for a person is an entry, so any client can answer it."""

import asyncio
import os.path
from collections.abc import Callable
from typing import Any

from attrs import evolve

from threadhost.config import ConfigFile
from threadhost.errors import HostError
from threadhost.model.approvals import Action, Decision, decide, option_for
from threadhost.model.state import ThreadState
from threadhost.model.thread import Ask, Json, Permission, Question, QuestionAction, Thread, ToolCall, Turn

NOBODY = "nobody was attached to answer"


class PendingInput:
    """A permission resolves to an option id and a question to ACP's reply; either to None if it is withdrawn."""

    def __init__(self, state: ThreadState, config: ConfigFile, person_attached: Callable[[], bool]) -> None:
        self._state = state
        self._config = config
        self._person_attached = person_attached
        self._waiting: dict[str, tuple[Turn, asyncio.Future[Any]]] = {}
        self._abandoned: asyncio.TimerHandle | None = None

    def decision(self, turn: Turn, call: ToolCall, client_tool: tuple[str, bool] | None = None) -> Decision:
        policy = self._config.latest().permissions
        return decide(_action(self._state.thread, call, client_tool), policy.rules, turn.approve, policy.default)

    def permission(
        self, turn: Turn, call: ToolCall, options: list[Json], client_tool: tuple[str, bool] | None = None
    ) -> asyncio.Future[str | None]:
        """`client_tool` is its name and whether it only reads. Cancel the future to withdraw the request."""
        decision = self.decision(turn, call, client_tool)
        if decision == "allow" and (option := option_for("allow", options)):
            return _done(option)
        if decision == "deny" or not self._can_ask(turn):
            self._refused(turn.id, call.title, "the permission settings forbid it" if decision == "deny" else NOBODY)
            return _done(option_for("deny", options))
        return self._wait(
            turn, Permission(title=call.title, tool_call_id=call.id, options=options, content=call.content)
        )

    def question(self, turn: Turn, question: Question) -> asyncio.Future[Json | None]:
        if self._can_ask(turn):
            return self._wait(turn, question)
        self._refused(turn.id, question.message, NOBODY)
        return _done({"action": "decline"})

    def respond(self, entry_id: str, option_id: str) -> bool:
        entry = self._pending(entry_id)
        if not isinstance(entry, Permission):
            return False
        if option_id not in (ids := [option["optionId"] for option in entry.options]):
            raise HostError("invalidParams", f"optionId {option_id!r} is not one of {', '.join(ids)}")
        self._settle(evolve(entry, status="answered", option_id=option_id), option_id)
        return True

    def answer(self, entry_id: str, action: QuestionAction, content: Json | None) -> bool:
        entry = self._pending(entry_id)
        if not isinstance(entry, Question):
            return False
        reply: Json = {"action": action}
        if action == "accept" and entry.mode == "form":
            reply["content"] = content = content or {}
            if missing := [
                name for name in (entry.requested_schema or {}).get("required") or [] if name not in content
            ]:
                raise HostError("invalidParams", f"content lacks {', '.join(missing)}")
        self._settle(evolve(entry, status="answered", action=action), reply)
        return True

    def withdraw(self, turn_id: str | None = None) -> None:
        """Of one turn, or of all."""
        for entry_id, (turn, _) in list(self._waiting.items()):
            if turn_id in (None, turn.id):
                self._withdraw(entry_id)

    def attendance_changed(self) -> None:
        """An unattended turn asked because someone was there. It waits for them as for an editor that reloads."""
        if self._abandoned:
            self._abandoned.cancel()
        if not all(self._can_ask(turn) for turn, _ in self._waiting.values()):
            seconds = self._config.latest().timeouts.editor
            self._abandoned = asyncio.get_running_loop().call_later(seconds, self._refuse_abandoned)

    def _refuse_abandoned(self) -> None:
        for entry_id, (turn, _) in list(self._waiting.items()):
            if (entry := self._pending(entry_id)) and not self._can_ask(turn):
                if isinstance(entry, Permission):
                    self._settle(evolve(entry, status="cancelled"), option_for("deny", entry.options))
                else:
                    self._settle(evolve(entry, status="cancelled"), {"action": "decline"})
                self._refused(turn.id, entry.title if isinstance(entry, Permission) else entry.message, NOBODY)

    def _can_ask(self, turn: Turn) -> bool:
        return turn.attended or self._person_attached()

    def _refused(self, turn_id: str, what: str, why: str) -> None:
        self._state.notice(turn_id, "permissionDenied", f"Denied, because {why}: {what}")

    def _pending(self, entry_id: str) -> Ask | None:
        entry = self._state.entries.get(entry_id)
        return entry if isinstance(entry, Ask) and entry.open and entry_id in self._waiting else None

    def _wait(self, turn: Turn, ask: Ask) -> asyncio.Future[Any]:
        entry_id = self._state.add(turn.id, ask).id  # type: ignore[type-var]
        future = asyncio.get_running_loop().create_future()
        self._waiting[entry_id] = turn, future
        future.add_done_callback(lambda _: self._withdraw(entry_id) if future.cancelled() else None)
        return future

    def _withdraw(self, entry_id: str) -> None:
        if entry := self._pending(entry_id):
            self._state.put(evolve(entry, status="cancelled"))
        self._resolve(entry_id, None)

    def _settle(self, entry: Ask, result: Any) -> None:
        self._state.put(entry)
        self._resolve(entry.id, result)

    def _resolve(self, entry_id: str, result: Any) -> None:
        if (waiting := self._waiting.pop(entry_id, None)) and not waiting[1].done():
            waiting[1].set_result(result)


def _done(result: Any) -> asyncio.Future[Any]:
    future = asyncio.get_running_loop().create_future()
    future.set_result(result)
    return future


def _action(thread: Thread, call: ToolCall, client_tool: tuple[str, bool] | None) -> Action:
    named = [item.get("path") for item in (*call.locations, *call.content)]
    if isinstance(call.input, dict):
        named += [call.input.get("path"), call.input.get("file_path")]
    name, read_only = client_tool or (call.name or call.title, False)
    return Action(
        agent=thread.agent,
        folder=os.path.realpath(thread.cwd),
        kind=call.tool_kind,
        name=name,
        paths=tuple(os.path.join(thread.cwd, path) for path in named if isinstance(path, str) and "\0" not in path),
        resolve=os.path.realpath,
        read_only_client_tool=read_only,
    )
