"""One ACP session in one agent process. Neither outlives the other."""

import asyncio
import contextlib
import math
from collections.abc import Callable
from typing import Any, cast

import anyio
from attrs import evolve, frozen

from threadhost.acp.connection import AgentConnection
from threadhost.acp.explanations import sentence
from threadhost.acp.failures import ReportedFailure
from threadhost.acp.outgoing import fitted, server_secrets
from threadhost.acp.session_record import SessionRecord
from threadhost.acp.settings import Settings
from threadhost.acp.signals import FailureFollows, JobList, LimitReached, McpStates, SessionMoved, Working
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.content import ContentBlock, TokenUsage
from threadhost.model.state import ThreadState
from threadhost.model.thread import Retry
from threadhost.rpc.errors import INTERNAL_ERROR, RpcError
from threadhost.tasks import loop_time

CANCEL_REPEAT_SECONDS = 0.25
RECHECK_SECONDS = 1.0
# For work whose end the agent does not report.
QUIET_SECONDS = 3.0
_OUTPUT = ("agent_message_chunk", "agent_thought_chunk", "tool_call")
LONGEST_SETTLE = 20  # times the settle time, for an agent that never falls quiet


@frozen
class PromptReply:
    stop_reason: str | None = None
    usage: TokenUsage | None = None


class AgentSession:
    """One session's prompts, and what its agent says of its own state.

    `at_work` is None for an agent that never says. `detached` means that the session has been released.
    """

    connection: AgentConnection

    def __init__(
        self,
        state: ThreadState,
        record: SessionRecord,
        translator: UpdateTranslator,
        on_other: Callable[[str, Json], None],
    ) -> None:
        self.id = ""
        self.saved_id = ""
        """The id to resume it by, which Claude changes when it clears its context."""
        self.loaded = False
        self.ready = False
        self.prompts = 0
        self.cancelled = False
        self.at_work: bool | None = None
        self.settings = Settings(state)
        self.heard_at = loop_time()
        self.detached = False
        self.failure = ReportedFailure()
        self.mcp_states: dict[str, str] = {}
        self._state = state
        self._record = record
        self._translator = translator
        self._on_other = on_other
        self._applying: asyncio.Future[None] | None = None
        self._pausing: asyncio.Future[Any] | None = None
        self._prompt: asyncio.Future[Any] | None = None
        self._resting = False
        self._changed = asyncio.Event()

    # From the agent

    def on_notification(self, method: str, params: Json) -> None:
        if self.detached:
            return
        if method != "session/update":
            self._take_signals(method, params)
            if self._translator.turn or method == "elicitation/complete":
                self._on_other(method, params)
        elif not self.id or params.get("sessionId") == self.id:
            self._take_update(params)
        elif params.get("sessionId") in self._translator.subagents:
            self.heard_at = loop_time()
            self._translator.take(an_object(params.get("update")), params["sessionId"])

    def _take_update(self, params: Json) -> None:
        self.heard_at = loop_time()
        update = an_object(params.get("update"))
        kind = update.get("sessionUpdate")
        if kind in _OUTPUT:
            if self._takes_as_state(update):
                return
            if self.at_work and self.ready and not (self.cancelled or self._translator.listening):
                self._translator.note_work()
        elif kind in ("current_mode_update", "config_option_update"):
            self.settings.take(update)
            return
        else:
            self._take_signals("session/update", params)
        self._translator.take(update)

    def _takes_as_state(self, update: Json) -> bool:
        """Whether a piece of output is really an error or a change of mode. True output ends a retry."""
        marker, failure, turn = self.connection.profile.mode_marker, self.failure, self._translator.turn
        if marker or failure.expected:
            text = a_string(an_object(update.get("content")).get("text")) or ""
            if marker and text.startswith(marker) and len(text.split()) == 2:
                self.settings.take({"currentModeId": text.removeprefix(marker)})
                return True
            if failure.expected and text and turn:
                failure.take(text)
                return True
        if failure.text and turn:  # it has gone on after all
            self._state.notice(turn.id, "agentNotice", self.connection.process.redacted(failure.text.strip()))
            self.failure = ReportedFailure()
        if self._state.thread.retry:
            self._state.set_retry(None)
        return False

    def _take_signals(self, method: str, params: Json) -> None:
        self._changed.set()
        for signal in self.connection.profile.signals(method, params):
            match signal:
                case Working(at_work):
                    began, self.at_work = at_work and not self.at_work, at_work
                    if began and self.ready:
                        self._translator.note_work()
                case JobList(jobs):
                    turn = self._translator.turn
                    self._translator.jobs.replace(jobs, turn.id if turn else None)
                case Retry() if self._translator.listening:
                    reason = sentence(self.connection.process.redacted(signal.reason))
                    self._state.set_retry(evolve(signal, reason=reason))
                case SessionMoved(session_id) if self.prompts:
                    self.saved_id = session_id
                    self._record.adopt(session_id)
                case FailureFollows(kind) if self._translator.listening:
                    self.failure.expected, self.failure.kind = True, kind
                case LimitReached(resets_at):
                    self.failure.resets_at = resets_at
                case McpStates(states):
                    self.mcp_states = states

    async def next_update(self) -> None:
        """Wait for the agent to say anything more than a chunk."""
        self._changed.clear()
        await self._changed.wait()

    # To the agent

    async def open(self, method: str, params: Json) -> None:
        """`session/new`, `load`, `resume` or `fork`."""
        self.connection.process.keep_secret(server_secrets(params["mcpServers"]))
        reply = await self.connection.call_logged_in(method, params, self.settings.take)
        session_id = (
            a_string(reply.get("sessionId")) if method in ("session/new", "session/fork") else params["sessionId"]
        )
        if not session_id:
            raise HostError("agentError", f"{self.connection.agent.name} answered {method} with no sessionId.")
        self.id = self.saved_id = session_id
        if method != "session/new":
            self.loaded = True
            await self.settle()

    async def apply_choices(self, seconds: float) -> None:
        # In a task of its own: an answer that nobody waits for any more still changes the agent's mode.
        if self._applying is None or self._applying.done():
            self._applying = self.connection.tasks.submit(self._apply(seconds))
        await asyncio.wait([applying := self._applying])
        applying.result()

    async def _apply(self, seconds: float) -> None:
        try:
            with anyio.fail_after(seconds):
                await self.settings.apply(self.connection, self.id)
        except RpcError as error:
            raise self.connection.problem(error) from None
        except TimeoutError:
            self.connection.end()
            message = "The agent did not answer the change of its settings, and was stopped."
            raise HostError("agentError", message) from None

    async def prompt(self, blocks: list[ContentBlock]) -> PromptReply:
        """Send a prompt, and wait for its reply with no deadline."""
        params = {"sessionId": self.id, "prompt": [fitted(block, self.connection) for block in blocks]}
        self.prompts += 1
        self.cancelled, self.failure = False, ReportedFailure()
        self._translator.info.note_prompt(blocks)
        self._prompt = self.connection.request("session/prompt", params)
        self.connection.stream.flush()  # the agent need not wait for the rest of this pass
        try:
            reply = await self.connection.answer(self._prompt)
        finally:
            self._prompt = None
        usage = cast(TokenUsage, an_object(reply.get("usage")))
        return PromptReply(a_string(reply.get("stopReason")), usage or None)

    def steer(self, blocks: list[ContentBlock], on_joined: Callable[[], None]) -> asyncio.Future[Any]:
        """Offer a message to the running turn. `on_joined` is called in wire order if the agent takes it."""
        # Without idleBehavior, an agent at rest would begin a turn whose end nothing marks.
        meta = {"steering": {"idleBehavior": "promptRequired"}}
        params = {"sessionId": self.id, "prompt": [fitted(block, self.connection) for block in blocks], "_meta": meta}
        self._translator.info.note_prompt(blocks)

        def take(result: Any) -> None:
            if an_object(result).get("outcome") in ("injected", "startedNewTurn"):
                on_joined()

        return self.connection.request("_session/steering", params, on_result=take)

    def cancel(self, for_good: bool) -> bool:
        """Ask the agent to stop, `for_good` with any loop of its own. True if something is waiting for it to."""
        if for_good and (pause := self.connection.profile.pause_request):
            self._pausing = self.connection.request(pause[0], {"sessionId": self.id, **pause[1]})
            self._pausing.add_done_callback(lambda _: self._changed.set())
        if not (self._prompt or self._translator.listening):
            return False
        self.cancelled = True
        self._changed.set()
        self.send_cancel()
        if self._prompt and self.connection.profile.misses_early_cancel and not self._translator.spoke:
            self.connection.tasks.start(self._repeat_cancel(self._prompt))
        return bool(self._prompt or self._resting)

    def send_cancel(self) -> None:
        for session_id in (*self._translator.subagents.running, self.id):
            self.connection.notify("session/cancel", {"sessionId": session_id})

    async def _repeat_cancel(self, reply: asyncio.Future[Any]) -> None:
        await asyncio.wait([reply], timeout=CANCEL_REPEAT_SECONDS)
        while not reply.done():
            self.connection.notify("session/cancel", {"sessionId": self.id})
            await asyncio.wait([reply], timeout=CANCEL_REPEAT_SECONDS)

    async def until_at_rest(self, own_turn: bool) -> None:
        """Wait until the agent and its subagents have stopped working. Raises HostError if it fails or dies."""
        self._resting = True
        try:
            while (seconds := self._seconds_of_work_left(own_turn)) > 0:
                if not self.connection.alive:
                    raise await self.connection.exit_error()
                with anyio.move_on_after(min(seconds, RECHECK_SECONDS)):
                    await self.next_update()
                if self.cancelled and self.at_work and self.connection.profile.misses_early_cancel:
                    self.send_cancel()  # a loop's next round may have begun just as the cancel came
        finally:
            self._resting = False
        if self.failure.text and not self.cancelled:
            failure = self.take_failure()
            error = RpcError(INTERNAL_ERROR, failure.text, {"errorKind": failure.kind})
            raise self.connection.problem(error, failure.resets_at)

    def take_failure(self) -> ReportedFailure:
        failure, self.failure = self.failure, ReportedFailure()
        return failure

    def _seconds_of_work_left(self, own_turn: bool) -> float:
        """How much longer the agent has to stay quiet to count as at rest."""
        quiet, state = loop_time() - self.heard_at, self._state
        if self.cancelled:
            may_loop = self._pausing is not None and not self._pausing.done()
            return math.inf if own_turn and (self.at_work or may_loop) else 0
        if self._translator.subagents.running or (own_turn and (self.at_work or state.waits_for_person)):
            return math.inf
        # Its rest follows its reply closely, unless it has more to do. Output that comes later gets a turn of its own.
        if self.at_work or (own_turn and self.at_work is None):
            return math.inf if state.has_open_calls else QUIET_SECONDS - quiet
        return self.connection.profile.loop_gap - quiet if own_turn and not state.next_queued() else 0

    async def settle(self) -> None:
        """Wait until the agent has been quiet for its settle time."""
        configured = self.connection.agent.config.settle
        seconds = self.connection.profile.settle if configured is None else configured
        self.heard_at = loop_time()
        deadline = self.heard_at + LONGEST_SETTLE * seconds
        while (left := min(self.heard_at + seconds, deadline) - loop_time()) > 0:
            await anyio.sleep(left)

    async def close(self, seconds: float) -> None:
        """Ask the agent to close the session, then end its process whatever it says."""
        with anyio.move_on_after(seconds, shield=True) as deadline, contextlib.suppress(RpcError, HostError):
            if self.connection.alive and self.connection.offers("sessionCapabilities", "close"):
                await self.connection.call("session/close", {"sessionId": self.id})
        self.connection.end(gently=not deadline.cancelled_caught)
