"""A thread in memory. Commands change its state at once; one task runs its turns, one after another."""

import asyncio
import contextlib
import os
import re
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping

from attrs import define, field

from threadhost.acp import settings
from threadhost.acp.launcher import Launcher
from threadhost.acp.supervisor import AgentSupervisor
from threadhost.acp.translator import UpdateTranslator
from threadhost.config import ConfigFile
from threadhost.errors import HostError
from threadhost.model.events import Batch, StoredState
from threadhost.model.prompts import check_prompt, text_block
from threadhost.model.state import ThreadState, now
from threadhost.model.thread import Approve, Ask, Json, QuestionAction, Turn, entry_index
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.agent_requests import AgentRequestHandler
from threadhost.runtime.clients import Client
from threadhost.runtime.committer import Committer, WriteBuffer
from threadhost.runtime.feature import Feature
from threadhost.runtime.pending_input import PendingInput
from threadhost.runtime.subscription import Subscription
from threadhost.runtime.turn_runner import TurnRunner

MAX_TURN_ID = 256


@define
class Context:
    """What all threads share."""

    committer: Committer
    config: ConfigFile
    launcher: Launcher
    features: list[Feature] = field(factory=list)
    clients: list[Client] = field(factory=list)

    def warn(self, message: str) -> None:
        for client in self.clients:
            client.warn(message)


class ThreadActor:
    def __init__(self, state: StoredState, context: Context) -> None:
        self.id = state.thread.id
        self.context = context
        self.buffer = WriteBuffer(context.committer, self.id, state.seq, self._on_write_failure)
        self.state = ThreadState(state, self.buffer.emit)
        self.subscriptions: list[Subscription] = []
        self.asks = PendingInput(self.state, context.config, lambda: any(c.client.attended for c in self.subscriptions))
        self.requests = AgentRequestHandler(self)
        self.translator = UpdateTranslator(self.state, self.requests.claim_call, self.requests.call_updated)
        self.agent = AgentSupervisor(self.state, self.translator, self.requests, context.config, context.launcher)
        self.run: TurnRunner | None = None
        # Both may hold keys, so both stay in memory.
        self.env: Mapping[str, str] = os.environ
        self.mcp_servers: list[Json] = []
        self._turn_envs: dict[str, Mapping[str, str]] = {}
        self._between_turns = asyncio.Lock()
        self._worker: asyncio.Task[None] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    def commit(self) -> None:
        if self.buffer.closed:
            raise HostError("notFound", f"Thread {self.id} has been closed")
        self.buffer.commit()

    # Commands

    def start_turn(
        self,
        client: Client,
        prompt: list[Json],
        turn_id: str | None = None,
        interrupt: bool = False,
        approve: Approve | None = None,
    ) -> Turn:
        """Returns once the turn is stored. A known `turn_id` does nothing more."""
        self.commit()
        if turn_id and (known := self.context.committer.reader.turn(self.id, turn_id)):
            self.resume(client)
            return known
        if turn_id and len(turn_id) > MAX_TURN_ID:
            raise HostError("invalidParams", f"turnId is longer than {MAX_TURN_ID} characters")
        check_prompt(prompt)
        self.context.config.checked()
        self.context.committer.database.require_room()
        for feature in self.context.features:
            feature.before_accept(self)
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
        idle = not (self._worker or self._between_turns.locked() or self.state.next_queued())
        turn = self.state.add_turn(turn)
        if idle:  # one commit then accepts the turn and starts it
            turn = self.state.start_turn(turn.id)
        self.commit()
        self._turn_envs[turn.id] = client.env or os.environ
        if idle:
            self.run = TurnRunner(self, turn)
        elif interrupt:
            self._interrupt_for(turn)
        self.resume(client)
        return turn

    def _interrupt_for(self, turn: Turn) -> None:
        if self.run:
            self.run.cancel(interrupt=True)
        elif (about_to_run := self.state.next_queued()) and about_to_run.id != turn.id:
            self.requests.tell(about_to_run.prompt)
            self._turn_envs.pop(about_to_run.id, None)
            self.state.end_turn(about_to_run.id, "cancelled")

    def cancel(self, turn_id: str) -> bool:
        """False if the turn had ended already."""
        self.commit()
        if self.run and self.run.turn.id == turn_id:
            self.run.cancel()
        elif (turn := self.state.turns.get(turn_id)) and turn.status == "queued":
            self._turn_envs.pop(turn_id, None)
            status = self.state.thread.status
            self.state.end_turn(turn_id, "cancelled")
            if status == "idle":  # the rest of a queue that outlived its host still waits to be opened
                self.state.update_thread(status=status)
            self.commit()
        elif turn:
            raise HostError("refused", "That turn runs in another process; stop it there.")
        elif self.context.committer.reader.turn(self.id, turn_id):
            return False
        else:
            raise HostError("notFound", f"Thread {self.id} has no turn {turn_id!r}")
        return True

    def respond(self, entry_id: str, option_id: str) -> bool:
        """Answer a permission request. False unless this is the first answer."""
        return self._answered(entry_id, self.asks.respond(entry_id, option_id))

    def answer(self, entry_id: str, action: QuestionAction, content: Json | None) -> bool:
        return self._answered(entry_id, self.asks.answer(entry_id, action, content))

    def _answered(self, entry_id: str, accepted: bool) -> bool:
        self.commit()
        reader, well_formed = self.context.committer.reader, re.fullmatch(r"e\d{1,18}", entry_id)
        if accepted or (well_formed and isinstance(reader.entry(self.id, entry_index(entry_id)), Ask)):
            return accepted
        raise HostError("notFound", f"Thread {self.id} has no approval or question {entry_id!r}")

    def is_stopping(self, turn_id: str) -> bool:
        return bool(self.run and self.run.turn.id == turn_id and self.run.stop.done())

    def prepare(self, client: Client) -> None:
        """Start the agent in the background. If that fails, the next turn tries again and says why."""
        self.commit()
        if not self.agent.in_use and not self.run:
            self.env = client.env or os.environ
            self.agent.start(self.env)
            self._watch_idleness()

    async def prepared(self, client: Client) -> None:
        """Returns once the modes and options are on the thread, or raises why the agent cannot start."""
        self.prepare(client)
        await self.agent.ready(self.env)
        self.commit()

    def choose(self, mode: str | None, options: Mapping[str, settings.Value]) -> None:
        """Takes effect before the next prompt, or at once through `apply_choices`."""
        settings.choose(self.state, mode, options)
        self.commit()

    async def apply_choices(self) -> None:
        await self.agent.apply_choices()
        self.commit()

    def tell(self, text: str) -> None:
        """Have the agent told this ahead of the next prompt."""
        self.requests.tell([text_block(text)])

    def follow(
        self, seq: int, client: Client, deliver: Callable[[Batch], None], stream: BufferedStream | None = None
    ) -> Subscription:
        """Deliver all that comes after `seq`, starting with the next pass of the loop. Opens the thread."""
        subscription = Subscription(
            self.context.committer.reader, self.id, seq, client, deliver, stream, self._unfollow
        )
        self.subscriptions.append(subscription)
        self.resume(client)
        asyncio.get_running_loop().call_soon(subscription.catch_up)
        asyncio.get_running_loop().call_soon(self._audience_changed, len(self.subscriptions) == 1, True)
        return subscription

    def _unfollow(self, subscription: Subscription) -> None:
        self.subscriptions.remove(subscription)
        asyncio.get_running_loop().call_soon(self._audience_changed, not self.subscriptions, False)

    def _audience_changed(self, first_or_last: bool, watched: bool) -> None:
        self.asks.attendance_changed()
        for feature in self.context.features if first_or_last else ():
            feature.thread_watched(self, watched)

    @contextlib.asynccontextmanager
    async def between_turns(self) -> AsyncIterator[None]:
        """Hold the next turn back. Waits for a running one, so check `run` first to refuse instead."""
        while True:
            async with self._between_turns:
                if not self.run:
                    yield
                    return
            await asyncio.sleep(0)  # a turn has just started, and its task has yet to take the lock

    # The task that runs the turns

    def resume(self, client: Client) -> None:
        """Run whatever is queued. Turns that outlived a host get the environment of whoever comes next."""
        if self._worker is None and not self.buffer.closed and (self.run or self.state.next_queued()):
            self._worker = asyncio.create_task(self._work(client.env or os.environ))

    async def _work(self, opener_env: Mapping[str, str]) -> None:
        try:
            while self.run or self.state.next_queued():
                async with self._between_turns:
                    if not self.run and (queued := self.state.next_queued()):
                        self.run = TurnRunner(self, self.state.start_turn(queued.id))
                    if self.run:
                        self.env = self._turn_envs.pop(self.run.turn.id, opener_env)
                        await self.run.play()
                        self.run = None
        finally:
            self._worker = self.run = None
        self._watch_idleness()

    def _watch_idleness(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self.agent.in_use:
            seconds = self.context.config.latest().timeouts.idle
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self._release_if_idle, time.monotonic())

    def _release_if_idle(self, since: float) -> None:
        if self._worker:
            return
        session = self.agent.session
        if session and session.heard_at <= since and self.state.thread.status == "idle":
            self.agent.release()
        elif self.agent.in_use:
            loop, seconds = asyncio.get_running_loop(), max(1.0, self.context.config.latest().timeouts.idle)
            self._idle_timer = loop.call_later(seconds, self._release_if_idle, time.monotonic())

    def _on_write_failure(self, problem: HostError) -> None:
        """What was not stored did not happen. The agent is ahead of the store now, so it is stopped."""
        if self.run:
            self.run.abort(problem)
        with contextlib.suppress(HostError):
            self.state.reset(self.context.committer.reader.unfinished(self.id))
        if self.agent.in_use:
            self.agent.release(kill=True)

    async def close(self, deleting: bool = False) -> None:
        """End the running turn and the agent. Nothing changes the thread afterwards."""
        if self._idle_timer:
            self._idle_timer.cancel()
        worker = self._worker
        if worker:
            worker.cancel()
        self.agent.release(kill=deleting)
        for turn_id in list(self.state.turns) if deleting else ():
            self.state.end_turn(turn_id, "cancelled")
        self.state.interrupt()
        with contextlib.suppress(HostError):
            self.commit()
        self.buffer.closed = True
        if worker:
            await asyncio.wait([worker])
        await self.agent.released()
