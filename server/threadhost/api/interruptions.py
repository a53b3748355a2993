"""Going on with an unattended turn that the end of a host cut short."""

import contextlib
import os
import time
from collections.abc import Mapping

from threadhost.api.turns import TurnsApi
from threadhost.errors import HostError
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.state import now
from threadhost.model.thread import Notice, Question, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import Reader

MAX_CONTINUATIONS = 3
# Older work is left alone, or turning the setting on would wake every thread that was ever interrupted.
MAX_AGE = 24 * 3600
_WHAT_HAPPENED = (
    "Your last turn was cut short, because the program that runs you was restarted. Commands that were running have "
    "ended, and an edit may be half made. Check the state of your work, and then finish it."
)


def continuation_id(turn: Turn) -> str:
    """The id of the turn that goes on with this one. The id is the only link between the two."""
    return f"continues-turn-{turn.index}"


def is_continuation(turn: Turn) -> bool:
    return turn.id == f"continues-turn-{turn.index - 1}"


def first_attempt(reader: Reader, thread_id: str, turn: Turn) -> Turn:
    """The turn whose prompt this one is working on: itself, unless it is a continuation."""
    while is_continuation(turn) and (earlier := reader.turn_at(thread_id, turn.index - 1)):
        turn = earlier
    return turn


class InterruptionsApi:
    """Continues a turn in a new one: in the same session, with the same approvals, a limited number of times."""

    def __init__(self, threads: ThreadRegistry, turns: TurnsApi) -> None:
        self._threads = threads
        self._reader = threads.reader
        self._turns = turns

    @property
    def enabled(self) -> bool:
        return self._threads.config.latest().continue_interrupted

    def recover(self) -> None:
        """Continue the terminal's turns, if the config says so. The agent gets this host's own environment."""
        oldest, page = time.time() - MAX_AGE, None
        while self.enabled:
            threads, page = self._reader.threads(None, page)
            for thread in threads:
                turn = self.interrupted(thread.id) if thread.attention == "failed" else None
                if turn and turn.origin == "cli" and thread.last_activity_at > oldest:
                    self.go_on(thread.id, turn, os.environ)
            if page is None or threads[-1].updated_at < oldest:
                return

    def interrupted(self, thread_id: str) -> Turn | None:
        """The newest turn that has run, if it was unattended and the end of a host cut it short."""
        for index in reversed(range(self._reader.turn_count(thread_id))):
            if (turn := self._reader.turn_at(thread_id, index)) and turn.started_at is not None:
                return turn if turn.error and turn.error.code == "hostStopped" and not turn.attended else None
        return None

    def gets_continuation(self, thread_id: str, turn: Turn) -> bool:
        """Whether `go_on` would add a turn for it."""
        is_last = turn.index + 1 == self._reader.turn_count(thread_id)
        return is_last and turn == self.interrupted(thread_id) and not self._reason_to_stop(thread_id, turn)

    def go_on(self, thread_id: str, turn: Turn, env: Mapping[str, str] | None) -> None:
        """Continue the turn that `interrupted` gave. If that cannot be done, a notice says why."""
        thread, mark = self._threads.get(thread_id), f"interruption/{turn.index}"
        sender = Client(id=turn.client_id or "", origin=turn.origin, name=turn.client_name, attended=False, env=env)
        if not self._reader.is_marked(thread_id, mark):
            thread.state.mark([mark])
            try:
                self._continue(thread, turn, sender)
            except HostError as error:
                thread.state.notice(turn.id, "continueFailed", f"The turn was not continued. {error.message}")
        with contextlib.suppress(HostError):  # the store has logged it
            thread.commit()
            thread.resume(sender)

    def _continue(self, thread: ThreadActor, turn: Turn, sender: Client) -> None:
        if reason := self._reason_to_stop(thread.id, turn):
            raise HostError("refused", reason)
        had_begun = not all(isinstance(entry, Notice) for entry in self._reader.entries(thread.id, turn.id))
        prompt: list[ContentBlock] = [text_block(_WHAT_HAPPENED)] if had_begun else turn.prompt
        self._turns.check(thread, prompt, None)
        thread.state.mark_seen()  # how the work ends is the news now
        if turn.index + 1 < thread.state.turn_count:  # turns run in order, so the rest of the work goes with the next
            thread.prompts.add_prefix(prompt)
            return
        attempt = turn.index + 1 - first_attempt(self._reader, thread.id, turn).index
        text = f"The host ended during this turn. The agent goes on by itself ({attempt} of {MAX_CONTINUATIONS})."
        thread.state.notice(turn.id, "continued", text)
        continuation = Turn(
            id=continuation_id(turn),
            index=0,
            prompt=prompt,
            origin=turn.origin,
            client_id=turn.client_id,
            client_name=turn.client_name,
            attended=False,
            approve=turn.approve,
            created_at=now(),
        )
        thread.enqueue(continuation, sender)

    def _reason_to_stop(self, thread_id: str, turn: Turn) -> str | None:
        if turn.index - first_attempt(self._reader, thread_id, turn).index >= MAX_CONTINUATIONS:
            return f"It has been continued {MAX_CONTINUATIONS} times, which is the limit."
        questions = [entry for entry in self._reader.entries(thread_id, turn.id) if isinstance(entry, Question)]
        if questions and questions[-1].status == "cancelled" and questions[-1].mode == "form":
            return "The agent was waiting for an answer to its question."
        return None
