"""Getting one turn through the agent.

A stuck session gets the prompt again, and then is reloaded. So is one whose engine has died. An agent that ignores a
cancel is killed.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import Literal

import anyio
import anyio.lowlevel

from threadhost.acp import failures
from threadhost.acp.session import AgentSession, PromptReply
from threadhost.acp.supervisor import AgentSupervisor, Launch
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError
from threadhost.model.content import ContentBlock
from threadhost.model.state import ThreadState
from threadhost.model.thread import Turn
from threadhost.rpc.errors import RpcError

RETRY_PAUSE = 0.5

Step = Literal["retry", "reload", "replace"]


class Prompter:
    """Sends a turn's prompt, or follows a turn that has none, until the agent is at rest."""

    def __init__(self, agent: AgentSupervisor, state: ThreadState, translator: UpdateTranslator) -> None:
        self._agent = agent
        self._state = state
        self._translator = translator

    async def prompt(self, turn: Turn, launch: Launch, build: Callable[[], list[ContentBlock]]) -> PromptReply:
        """Get the agent's reply to the turn's prompt, recovering it on the way. Raises HostError."""
        first: HostError | None = None
        tried: set[Step] = set()
        while True:
            try:
                self._agent.start(launch)
                session = await self._agent.next_session()
                await self._agent.apply_choices()
                await anyio.lowlevel.checkpoint_if_cancelled()
                reply = await self._send(session, turn, build)
                if tried == {"retry"}:
                    text = "The agent was stuck, and took the prompt at the second try."
                    self._state.notice(turn.id, "promptRetried", text)
                return reply
            except HostError as failed_step:
                raise _in_context(failed_step, first) from None
            except RpcError as error:
                problem = session.connection.problem(error, session.take_failure().resets_at)
                may_resend = not (self._translator.spoke or session.cancelled)
                step = self._recovery_step(session, error, may_retry=may_resend and "retry" not in tried)
                if step is None or step in tried or not may_resend:
                    raise _in_context(problem, first) from None
                if step == "retry":
                    await anyio.sleep(RETRY_PAUSE)
                tried.add(step)
                first = first or problem

    async def _send(self, session: AgentSession, turn: Turn, build: Callable[[], list[ContentBlock]]) -> PromptReply:
        self._agent.note_prompt(session, turn)
        blocks = build()
        self._translator.begin(turn)
        with self._killed_if_cut_short(session, turn):
            reply = await session.prompt(blocks)
            await session.until_at_rest(own_turn=False)
        return reply

    async def follow(self, turn: Turn) -> None:
        """Wait for the end of work that the agent began by itself. Raises HostError."""
        if session := self._agent.session:
            session.cancelled = False
            with self._killed_if_cut_short(session, turn):
                await session.until_at_rest(own_turn=True)

    @contextlib.contextmanager
    def _killed_if_cut_short(self, session: AgentSession, turn: Turn) -> Iterator[None]:
        """A wait for the agent is cancelled only when its time to answer a cancel has run out."""
        try:
            yield
        except asyncio.CancelledError:
            if session is self._agent.session:
                self._agent.release("it ignored a cancel", kill=True)
                text = "The agent ignored the cancel and was stopped. It resumes at the next prompt."
                self._state.notice(turn.id, "agentKilled", text)
            raise

    def _recovery_step(self, session: AgentSession, error: RpcError, may_retry: bool) -> Step | None:
        """Prepare for the next prompt after a refused one. Returns the step taken, if it may help this prompt too."""
        unknown_session = failures.reports_unknown_session(error, session.id)
        if unknown_session and session.loaded and session.prompts == 1:
            self._agent.lost_session = session.id
            self._agent.release()
            return "replace"
        if failures.is_stuck_session(error):
            if may_retry:
                return "retry"
            self._agent.recover("sessionReset")
            return "reload"
        if unknown_session or failures.engine_is_gone(error):
            self._agent.recover("agentRestarted")
            return "reload"
        if failures.needs_login(error):
            self._agent.release()  # a new process reads the new credentials
        return None


def _in_context(problem: HostError, first: HostError | None) -> HostError:
    if first:
        problem.message = f"{problem.message} (while recovering from: {first.message})"
    return problem
