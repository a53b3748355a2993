"""Approvals and questions. Whatever waits for a person is an entry, so any client can answer it."""

import asyncio
from collections.abc import Callable
from typing import Any

from attrs import evolve

from threadhost.config import ConfigFile
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, an_object
from threadhost.model.approvals import Decision, decide, option_for
from threadhost.model.content import CallContent, PermissionOption, text_content
from threadhost.model.forms import check_answer
from threadhost.model.state import ThreadState
from threadhost.model.thread import Approve, Ask, Permission, Question, QuestionAction, ToolCall, Turn
from threadhost.runtime.call_rules import action_of, offered_rules
from threadhost.tasks import finished

NOBODY = "nobody was attached to answer"


class PendingInput:
    """A thread's open approvals and questions.

    An approval resolves to an option id, and a question to ACP's reply. Either gives None if it is withdrawn.
    """

    def __init__(self, state: ThreadState, config: ConfigFile, person_attached: Callable[[], bool]) -> None:
        self._state = state
        self._config = config
        self._person_attached = person_attached
        self._waiting: dict[str, tuple[Turn, asyncio.Future[Any]]] = {}
        self.denied: tuple[str, str] | None = None
        """The turn and the notice of the newest request that was denied with no person asked."""
        self.relayed: set[str] = set()
        """The open questions that an orchestrator's next message is to answer."""
        self._links: dict[str, str] = {}
        self._abandoned: asyncio.TimerHandle | None = None

    def decision(self, turn: Turn, call: ToolCall, client_tool: tuple[str, bool] | None = None) -> Decision:
        policy, action = self._config.latest().permissions, action_of(self._state.thread, call, client_tool)
        return decide(action, policy.rules, self._approve(turn), policy.default)

    def permission(
        self, turn: Turn, call: ToolCall, options: list[PermissionOption], client_tool: tuple[str, bool] | None = None
    ) -> asyncio.Future[str | None]:
        """Decide a call, or ask. `client_tool` is its name and whether it only reads. Cancelling withdraws it."""
        decision = self.decision(turn, call, client_tool)
        if decision == "allow" and (option := option_for("allow", options)):
            return finished(option)
        if decision == "deny" or not self._can_ask(turn):
            self._refused(turn.id, call.title, "the permission settings forbid it" if decision == "deny" else NOBODY)
            return finished(option_for("deny", options))
        permission = Permission(
            title=call.title,
            tool_call_id=call.id,
            options=options,
            content=_new_content(call),
            command_rules=offered_rules(self._state.thread, call, client_tool, self._config.latest()),
        )
        return self._wait(turn, permission)

    def question(
        self, turn: Turn, question: Question, outlives_turn: bool = False, link_id: str | None = None
    ) -> asyncio.Future[Json | None]:
        """Ask a question. `link_id` is how the agent will name a link once it has been followed."""
        relayed = not outlives_turn and self._orchestrator_answers(turn, question)
        if relayed or self._can_ask(turn):
            answer = self._wait(turn, question)
            entry_id = next(reversed(self._waiting))
            self._state.outliving |= {entry_id} if outlives_turn else set()
            self.relayed |= {entry_id} if relayed else set()
            self._links |= {link_id: entry_id} if link_id else {}
            return answer
        self._refused(turn.id, question.message, NOBODY)
        return finished({"action": "decline"})

    def complete_link(self, link_id: str) -> None:
        """The agent has what a link asked for, so nobody needs to say so."""
        entry_id = self._links.pop(link_id, "")
        if isinstance(entry := self._pending(entry_id), Question):
            self._settle(evolve(entry, status="answered", action="accept", completed=True), {"action": "accept"})
        elif isinstance(answered := self._state.entries.get(entry_id), Question):
            self._state.put(evolve(answered, completed=True))

    def respond(self, entry_id: str, option_id: str, reason: str | None) -> bool:
        entry = self._pending(entry_id)
        if not isinstance(entry, Permission):
            return False
        if option_id not in (ids := [option["optionId"] for option in entry.options]):
            raise HostError("invalidParams", f"optionId {option_id!r} is not one of {', '.join(ids)}")
        self._settle(evolve(entry, status="answered", option_id=option_id, reason=reason), option_id)
        return True

    def answer(self, entry_id: str, action: QuestionAction, content: Json | None) -> bool:
        entry = self._pending(entry_id)
        if not isinstance(entry, Question):
            return False
        reply: Json = {"action": action}
        if action == "accept" and entry.mode == "form":
            reply["content"], errors = check_answer(entry.requested_schema or {}, content or {})
            if errors:
                raise HostError("invalidParams", " ".join(f"content.{name}: {why}" for name, why in errors.items()))
        self._settle(evolve(entry, status="answered", action=action), reply)
        return True

    def withdraw(self, turn_id: str | None = None) -> None:
        """Withdraw what one turn waits for, or all that is open."""
        for entry_id, (turn, _) in list(self._waiting.items()):
            if turn_id is None or (turn_id == turn.id and entry_id not in self._state.outliving):
                self._withdraw(entry_id)

    def attendance_changed(self) -> None:
        """Give a person who left as long to come back as an editor that reloads, if an unattended turn asked them."""
        if self._abandoned:
            self._abandoned.cancel()
        if not all(self._can_ask(turn) for turn, _ in self._waiting.values()):
            seconds = self._config.latest().timeouts.editor
            self._abandoned = asyncio.get_running_loop().call_later(seconds, self._refuse_abandoned)

    def _refuse_abandoned(self) -> None:
        for entry_id, (turn, _) in list(self._waiting.items()):
            if (entry := self._pending(entry_id)) and not self._can_ask(turn) and entry_id not in self.relayed:
                if isinstance(entry, Permission):
                    self._settle(evolve(entry, status="cancelled"), option_for("deny", entry.options))
                else:
                    self._settle(evolve(entry, status="cancelled"), {"action": "decline"})
                self._refused(turn.id, entry.title if isinstance(entry, Permission) else entry.message, NOBODY)

    def _approve(self, turn: Turn) -> Approve | None:
        """What the turn allows beforehand, which lasts only as long as the turn."""
        return turn.approve if turn.id in self._state.turns or turn.approve == "none" else None

    def _can_ask(self, turn: Turn) -> bool:
        return turn.attended or turn.approve == "ask" or self._person_attached()

    def _orchestrator_answers(self, turn: Turn, question: Question) -> bool:
        """Not while a prompt is queued: the orchestrator waits for that one, and would send no answer."""
        wanted = turn.origin == "sync" and self._config.latest().sync.questions
        return bool(wanted and question.mode == "form" and not self._state.next_queued())

    def _refused(self, turn_id: str, what: str, why: str) -> None:
        self.denied = turn_id, f"Denied, because {why}: {what}"
        self._state.notice(turn_id, "permissionDenied", self.denied[1])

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
        self.relayed.discard(entry_id)
        if (waiting := self._waiting.pop(entry_id, None)) and not waiting[1].done():
            waiting[1].set_result(result)


def _new_content(call: ToolCall) -> list[CallContent]:
    """The call's content without text that only repeats its input, as Claude's description of a command does."""
    repeats = [text_content(value) for value in an_object(call.input).values() if isinstance(value, str)]
    return [item for item in call.content if item not in repeats]
