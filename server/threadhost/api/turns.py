"""Prompts, cancels and answers."""

import asyncio
import re
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from threadhost.api.drafts import Drafts
from threadhost.errors import HostError
from threadhost.features.transcripts.feature import Transcripts
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.forms import check_answer
from threadhost.model.prompts import check_prompt
from threadhost.model.state import now
from threadhost.model.thread import Approve, Ask, Question, QuestionAction, Turn, entry_index
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.tasks import finished

T = TypeVar("T")

MAX_TURN_ID = 256


class TurnsApi:
    """A thread's turns. Prompts and cancels take effect in the order of the calls, awaited or not."""

    def __init__(self, threads: ThreadRegistry, drafts: Drafts, transcripts: Transcripts) -> None:
        self._threads = threads
        self._drafts = drafts
        self._transcripts = transcripts
        self._last_waiting: dict[str, asyncio.Event] = {}  # set once that thread's newest command is done

    def start(
        self,
        client: Client,
        thread_id: str,
        prompt: list[ContentBlock],
        turn_id: str | None = None,
        interrupt: bool = False,
        approve: Approve | None = None,
    ) -> asyncio.Future[Turn]:
        """Gives the turn once it is stored. A known `turn_id` does nothing more."""
        thread = self._threads.get(thread_id)

        def accept() -> Turn:
            thread.commit()
            if turn_id and (known := thread.reader.turn(thread_id, turn_id)):
                thread.resume(client)
                return known
            self.check(thread, prompt, turn_id)
            turn = Turn(
                id=turn_id or str(uuid.uuid4()),
                index=0,
                prompt=prompt,
                origin=client.origin,
                client_id=client.id,
                client_name=client.name,
                attended=client.attended,
                approve=approve,
                created_at=now(),
            )
            turn = thread.enqueue(turn, client, interrupt)
            self._drafts.keep(thread)
            return turn

        # Turns that were made in the agent's own program come before this one.
        return self._in_order(thread, accept, self._transcripts.catch_up_for_prompt(thread))

    def check(self, thread: ThreadActor, prompt: list[ContentBlock], turn_id: str | None) -> None:
        """Raise whatever would refuse this prompt."""
        if turn_id and len(turn_id) > MAX_TURN_ID:
            raise HostError("invalidParams", f"turnId is longer than {MAX_TURN_ID} characters")
        check_prompt(prompt)
        thread.context.config.checked()
        thread.context.committer.database.require_room()
        self._transcripts.refuse_while_importing(thread)

    def cancel(self, thread_id: str, turn_id: str) -> asyncio.Future[bool]:
        """Stop one turn. Gives False if it had ended already."""
        thread = self._threads.get(thread_id)
        return self._in_order(thread, lambda: thread.cancel(turn_id))

    def cancel_all(self, thread_id: str) -> asyncio.Future[list[str]]:
        """Stop the running turn and those that are queued. Gives their ids, oldest first."""
        thread = self._threads.get(thread_id)
        return self._in_order(thread, thread.cancel_all)

    def resume(self, client: Client, thread_id: str) -> None:
        """Run the turns that were queued when the last host ended."""
        self._threads.get(thread_id).resume(client)

    def running(self, thread_id: str) -> Turn | None:
        """The turn that the host is running, as opposed to one in the agent's own program."""
        turns = self._threads.reader.unfinished_turns(thread_id)
        return next((turn for turn in turns if turn.status == "running" and turn.origin != "transcript"), None)

    def question_for_orchestrator(self, thread_id: str) -> Question | None:
        """The oldest committed question that an orchestrator's next message is to answer."""
        if not (thread := self._threads.loaded(thread_id)):
            return None
        entries = thread.reader.unfinished_entries(thread_id)
        return next((it for it in entries if isinstance(it, Question) and it.id in thread.pending.relayed), None)

    def respond(self, thread_id: str, entry_id: str, option_id: str, reason: str | None = None) -> bool:
        """Answer an approval. False unless this is the first answer."""
        thread = self._threads.get(thread_id)
        return self._answered(thread, entry_id, thread.pending.respond(entry_id, option_id, reason))

    def answer(self, thread_id: str, entry_id: str, action: QuestionAction, content: Json | None) -> bool:
        """Answer a question. False unless this is the first answer."""
        thread = self._threads.get(thread_id)
        return self._answered(thread, entry_id, thread.pending.answer(entry_id, action, content))

    def check_answer(self, thread_id: str, entry_id: str, content: Json) -> dict[str, str]:
        """What `answer` would refuse in a form, by field."""
        entry = self._ask(thread_id, entry_id)
        return check_answer(entry.requested_schema or {}, content)[1] if isinstance(entry, Question) else {}

    def _answered(self, thread: ThreadActor, entry_id: str, accepted: bool) -> bool:
        thread.commit()
        if not accepted:
            self._ask(thread.id, entry_id)
        return accepted

    def _ask(self, thread_id: str, entry_id: str) -> Ask:
        reader, well_formed = self._threads.reader, re.fullmatch(r"e\d{1,18}", entry_id)
        if well_formed and isinstance(entry := reader.entry(thread_id, entry_index(entry_id)), Ask):
            return entry
        raise HostError("notFound", f"Thread {thread_id} has no approval or question {entry_id!r}")

    def _in_order(
        self, thread: ThreadActor, command: Callable[[], T], first: Callable[[], Awaitable[Any]] | None = None
    ) -> asyncio.Future[T]:
        """Run the command after `first` and after the thread's earlier commands. As a rule that is at once."""
        earlier = self._last_waiting.get(thread.id)
        if not (earlier or first):
            return finished(command())
        done = self._last_waiting[thread.id] = asyncio.Event()

        async def run() -> T:
            try:
                if earlier:
                    await earlier.wait()
                if first:
                    await first()
                return command()
            finally:
                done.set()
                if self._last_waiting[thread.id] is done:
                    del self._last_waiting[thread.id]

        return thread.context.tasks.submit(run())
