"""One turn, from its start to its one ending."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import anyio
import anyio.lowlevel

from threadhost.acp.session import PromptReply
from threadhost.acp.supervisor import Launch
from threadhost.errors import HostError, as_host_error
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Turn, TurnError
from threadhost.tasks import loop_time

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor

RETRY_SECONDS = 1.0


class TurnRunner:
    """Runs a turn on its thread's actor. Whatever raises on the way, the turn ends."""

    def __init__(self, thread: "ThreadActor", turn: Turn, launch: Launch) -> None:
        self.turn = turn
        self.launch = launch
        self.stopping = False
        self.ended = asyncio.Event()
        self._thread = thread
        self._observers = thread.context.observers
        self._until_reply = anyio.CancelScope()
        self._failure: HostError | None = None
        self._interrupted = False
        self._prompted = False

    def cancel(self, interrupt: bool = False) -> None:
        """Stop the turn. An agent that has the prompt gets `timeouts.cancel` to answer it."""
        thread = self._thread
        if self.stopping:
            return
        self.stopping, self._interrupted = True, interrupt
        # The cancel goes first, or the agent would take a withdrawn approval for a refusal and carry on.
        if thread.agent.session and thread.agent.session.cancel():
            self._until_reply.deadline = loop_time() + thread.context.config.latest().timeouts.cancel
        else:
            self._until_reply.cancel()
        thread.pending.withdraw()
        with self._noting_errors():
            thread.context.tools.turn_stopping(thread)

    def abort(self, error: HostError) -> None:
        """Fail the turn at once."""
        self.stopping, self._failure = True, self._failure or error
        self._until_reply.cancel()

    async def run(self) -> None:
        thread, reply = self._thread, PromptReply()
        try:
            try:
                with self._until_reply:
                    reply = await self._converse()
            except Exception as error:
                # Whatever goes wrong after a cancel, the user got what they asked for.
                if not self.stopping:
                    self._failure = as_host_error(error)
            with self._noting_errors():
                self._settle_prefix(reply)
                if self._prompted and thread.agent.session:
                    await thread.agent.session.settle()
            for observer in self._observers:
                with self._noting_errors():
                    await observer.after_turn(thread, self.turn)
        finally:
            with self._noting_errors():
                thread.pending.withdraw()
            for observer in self._observers:
                with self._noting_errors():
                    observer.turn_ended(thread, self.turn)
        await self._end(reply)

    async def _converse(self) -> PromptReply:
        thread = self._thread
        thread.commit()  # or a crash could make the turn run twice
        await thread.agent.earlier_processes_ended()  # or one would pass for another writer of the session
        for observer in self._observers:
            await anyio.lowlevel.checkpoint_if_cancelled()
            await observer.before_turn(thread, self.turn)
        await anyio.lowlevel.checkpoint_if_cancelled()
        thread.release_if_outdated(self.launch)
        return await thread.agent.prompt(self.turn, self.launch, self._build_prompt)

    def _build_prompt(self) -> list[ContentBlock]:
        thread = self._thread
        prompt = thread.prompts.build(self.turn)
        for apply in thread.context.prompt_filters:
            prompt = apply(thread, prompt)
        thread.commit()
        self._prompted = True
        return prompt

    def _settle_prefix(self, reply: PromptReply) -> None:
        thread = self._thread
        if self._prompted and (thread.translator.spoke or reply.stop_reason not in (None, "cancelled")):
            thread.prompts.confirm_delivery()
        elif self._interrupted and not self._prompted:
            thread.prompts.add_prefix(self.turn.prompt)  # an interrupt adds to a request, and does not take it back

    @contextlib.contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._thread.state.notice(self.turn.id, "internal", as_host_error(error).message)

    async def _end(self, reply: PromptReply) -> None:
        """Store the ending, and keep trying, because a turn has not ended until that is stored."""
        state, turn_id = self._thread.state, self.turn.id
        for attempt in itertools.count():
            if self._failure:
                state.end_turn(turn_id, "failed", error=TurnError.of(self._failure))
            elif self.stopping or reply.stop_reason == "cancelled":
                state.end_turn(turn_id, "cancelled", stop_reason="cancelled", usage=reply.usage)
            else:
                state.end_turn(turn_id, "completed", stop_reason=reply.stop_reason, usage=reply.usage)
            try:
                return self._thread.commit()
            except HostError as error:
                if attempt == 1:
                    self._thread.context.warn(error.message)
                await anyio.sleep(RETRY_SECONDS if attempt else 0)
        return None
