"""One turn, from its start to its one ending."""

import asyncio
from typing import TYPE_CHECKING

from threadhost.acp.shapes import a_string, an_object
from threadhost.errors import HostError, as_host_error
from threadhost.model.thread import Json, Turn, TurnError

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor

RETRY_SECONDS = 1.0


class TurnRunner:
    def __init__(self, thread: "ThreadActor", turn: Turn) -> None:
        self.turn = turn
        self.stop: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._thread = thread
        self._features = thread.context.features
        self._failure: HostError | None = None
        self._interrupted = False
        self._prompted = False

    def cancel(self, interrupt: bool = False) -> None:
        thread = self._thread
        if self.stop.done():
            return
        self.stop.set_result(None)
        self._interrupted = interrupt
        # The cancel goes first, or the agent would take a withdrawn approval for a refusal and carry on.
        if thread.agent.session:
            thread.agent.session.cancel()
        thread.asks.withdraw()
        for feature in self._features:
            feature.turn_stopping(thread, self.turn)

    def abort(self, problem: HostError) -> None:
        self._failure = self._failure or problem
        if not self.stop.done():
            self.stop.set_result(None)

    def note_prompted(self) -> None:
        self._prompted = True

    async def play(self) -> None:
        thread = self._thread
        answer: Json = {}
        try:
            try:
                answer = await self._converse()
            except Exception as error:
                # Whatever goes wrong after a cancel, the user got what they asked for.
                if not self.stop.done():
                    self._failure = as_host_error(error)
            if self._prompted and thread.agent.session:
                await thread.agent.session.settle()
            for feature in self._features:
                try:
                    await feature.after_turn(thread, self.turn)
                except Exception as error:
                    thread.state.notice(self.turn.id, "internal", as_host_error(error).message)
        finally:
            thread.asks.withdraw()
            for feature in self._features:
                feature.turn_ended(thread, self.turn)
        await self._end(answer)

    async def _converse(self) -> Json:
        thread = self._thread
        thread.commit()  # or a crash could make the turn run twice
        for feature in self._features:
            await feature.before_turn(thread, self.turn)
        answer: Json = {}
        try:
            answer = await thread.agent.play(self.turn, thread.env, self.stop)
        finally:
            if self._prompted and (thread.translator.spoke or answer.get("stopReason") not in (None, "cancelled")):
                thread.requests.heard()
            elif self._interrupted and not self._prompted:
                # An interrupt adds to a request, and does not take it back.
                thread.requests.tell(self.turn.prompt)
        return answer

    async def _end(self, answer: Json) -> None:
        """Keeps trying, because a turn's end is not an end until it is stored."""
        state, reason = self._thread.state, a_string(answer.get("stopReason"))
        usage = an_object(answer.get("usage")) or None
        for attempt in range(1 << 30):
            if failure := self._failure:
                error = TurnError(code=failure.code, message=failure.message, login=failure.login)
                state.end_turn(self.turn.id, "failed", error=error)
            elif self.stop.done() or reason == "cancelled":
                state.end_turn(self.turn.id, "cancelled", stop_reason="cancelled", usage=usage)
            else:
                state.end_turn(self.turn.id, "completed", stop_reason=reason, usage=usage)
            try:
                return self._thread.commit()
            except HostError as problem:
                if attempt == 1:
                    self._thread.context.warn(problem.message)
                await asyncio.sleep(RETRY_SECONDS if attempt else 0)
        return None
