"""One turn, from its start to its one ending."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import anyio
import anyio.lowlevel

from threadhost.acp.prompter import Prompter
from threadhost.acp.session import PromptReply
from threadhost.acp.supervisor import Launch
from threadhost.errors import HostError, as_host_error
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Hold, Turn, TurnError
from threadhost.rpc.errors import RpcError
from threadhost.tasks import loop_time, race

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
        self._with_agent = asyncio.Event()  # the agent has the turn, or it never will
        self.finishing = False

    def cancel(self, interrupt: bool = False) -> None:
        """Stop the turn. An agent that has the prompt gets `timeouts.cancel` to answer it."""
        thread = self._thread
        if self.stopping:
            return
        self.stopping, self._interrupted = True, interrupt
        # The cancel goes first, or the agent would take a withdrawn approval for a refusal and carry on.
        if thread.agent.session and thread.agent.session.cancel(for_good=not interrupt):
            self._until_reply.deadline = loop_time() + thread.context.config.latest().timeouts.cancel
        else:
            self._until_reply.cancel()
        thread.pending.withdraw(self.turn.id if interrupt else None)
        with self._noting_errors():
            thread.context.tools.turn_stopping(thread)

    def abort(self, error: HostError) -> None:
        """Fail the turn at once."""
        self.stopping, self._failure = True, self._failure or error
        self._until_reply.cancel()

    async def steer(self, prompt: list[ContentBlock], on_joined: Callable[[], None]) -> bool:
        """Offer a message to the agent, as soon as it has this turn. False if it does not join."""
        await self._with_agent.wait()
        session, joined = self._thread.agent.session, False
        if self.stopping or self.finishing or not session or not session.connection.steerable:
            return False

        def note_joined() -> None:
            nonlocal joined
            joined = True
            on_joined()

        reply = session.steer(self._filtered(prompt), note_joined)
        with contextlib.suppress(RpcError, HostError):
            await race(lambda: reply, self.ended.wait)
        return joined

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
                await self._finish(reply)
            for observer in self._observers:
                with self._noting_errors():
                    await observer.after_turn(thread, self.turn)
        finally:
            self._stop_listening()
            with self._noting_errors():
                thread.pending.withdraw(self.turn.id)
            for observer in self._observers:
                with self._noting_errors():
                    observer.turn_ended(thread, self.turn)
        await self._end(reply)

    async def _converse(self) -> PromptReply:
        thread = self._thread
        thread.commit()  # or a crash could make the turn run twice
        if self.turn.origin != "agent":
            await thread.agent.earlier_processes_ended()  # or one would pass for another writer of the session
        for observer in self._observers:
            if not self._until_reply.cancel_called:
                await observer.before_turn(thread, self.turn)
        await anyio.lowlevel.checkpoint_if_cancelled()
        prompter = Prompter(thread.agent, thread.state, thread.translator)
        if self.turn.origin == "agent":
            self._with_agent.set()
            await prompter.follow(self.turn)
            return PromptReply()
        thread.release_if_outdated(self.launch)
        return await prompter.prompt(self.turn, self.launch, self._build_prompt)

    def _build_prompt(self) -> list[ContentBlock]:
        thread = self._thread
        session = thread.agent.session
        prompt = self._filtered(
            thread.prompts.build(self.turn, resumed=bool(session and session.loaded and not session.prompts))
        )
        thread.commit()
        self._prompted = True
        self._with_agent.set()
        return prompt

    def _filtered(self, prompt: list[ContentBlock]) -> list[ContentBlock]:
        for apply in self._thread.context.prompt_filters:
            prompt = apply(self._thread, prompt)
        return prompt

    async def _finish(self, reply: PromptReply) -> None:
        """The agent is done with the turn, however that came about."""
        thread, session = self._thread, self._thread.agent.session
        self._settle_prefix(reply)
        if session and self._prompted:
            await session.settle()
        if self._owns_output() and (message_id := thread.translator.last_message_id):
            thread.session_record.note_turn_end(self.turn.index, message_id)
        denied = thread.pending.denied
        if reply.stop_reason == "cancelled" and not self.stopping and denied and denied[0] == self.turn.id:
            advice = "To allow such calls, use --approve or a permission rule."
            message = f"{thread.state.thread.agent} ends its turn when a call is denied. {denied[1]}. {advice}"
            self._failure = HostError("refused", message)
        if session and session is thread.agent.session and session.connection.profile.leaves_commands_running:
            jobs = thread.translator.jobs
            for job in jobs.adopt_running_commands(self.turn.id):
                # Whoever cancels means the command too. One that is not found stays listed, and gets its own turn.
                if self.stopping and await jobs.kill(job, session.connection):
                    jobs.remove(job.id)
                    thread.state.outliving.discard(job.id)
            jobs.take_wake_cause()
        self._stop_listening()

    def _owns_output(self) -> bool:
        turn = self._thread.translator.turn
        return turn is not None and turn.id == self.turn.id

    def _stop_listening(self) -> None:
        """Whatever the agent begins from now on is not this turn's."""
        self.finishing = True
        self._with_agent.set()
        if self._owns_output():
            self._thread.translator.listening = False
            self._thread.state.set_retry(None)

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
                if self._failure.kind == "usageLimit":
                    state.set_hold(Hold(turn_id=turn_id, retry_at=self._failure.retry_at))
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
