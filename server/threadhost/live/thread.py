"""A thread in memory. Commands change its journal at once; one task runs its turns, one after another."""

import asyncio
import contextlib
import os
import re
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping

from attrs import define, field

from threadhost.agents import settings
from threadhost.agents.launcher import Launcher
from threadhost.agents.recovery import Ladder
from threadhost.agents.scribe import Scribe
from threadhost.config import ConfigFile
from threadhost.live.asks import Asks
from threadhost.live.clients import Client
from threadhost.live.cursor import Cursor
from threadhost.live.feature import Feature
from threadhost.live.ledger import Ledger, Pen
from threadhost.live.liaison import Liaison
from threadhost.live.run import Run
from threadhost.problems import Problem
from threadhost.rpc.link import Link
from threadhost.threads.events import Batch, Unfinished
from threadhost.threads.journal import Journal, now
from threadhost.threads.model import Approve, Ask, Json, QuestionAction, Turn, entry_index
from threadhost.threads.prompts import check_prompt, text_block

MAX_TURN_ID = 256


@define
class Context:
    """What all threads share."""

    ledger: Ledger
    config: ConfigFile
    launcher: Launcher
    features: list[Feature] = field(factory=list)
    clients: list[Client] = field(factory=list)

    def warn(self, message: str) -> None:
        for client in self.clients:
            client.warn(message)


class LiveThread:
    def __init__(self, state: Unfinished, context: Context) -> None:
        self.id = state.thread.id
        self.context = context
        self.pen = Pen(context.ledger, self.id, state.seq, self._on_write_failure)
        self.journal = Journal(state, self.pen.emit)
        self.cursors: list[Cursor] = []
        self.asks = Asks(self.journal, context.config, lambda: any(c.client.attended for c in self.cursors))
        self.liaison = Liaison(self)
        self.scribe = Scribe(self.journal, self.liaison.claim_call, self.liaison.call_updated)
        self.agent = Ladder(self.journal, self.scribe, self.liaison, context.config, context.launcher)
        self.run: Run | None = None
        # Both may hold keys, so both stay in memory.
        self.env: Mapping[str, str] = os.environ
        self.mcp_servers: list[Json] = []
        self._turn_envs: dict[str, Mapping[str, str]] = {}
        self._between_turns = asyncio.Lock()
        self._worker: asyncio.Task[None] | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    def commit(self) -> None:
        if self.pen.closed:
            raise Problem("notFound", f"Thread {self.id} has been closed")
        self.pen.commit()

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
        if turn_id and (known := self.context.ledger.reader.turn(self.id, turn_id)):
            self.resume(client)
            return known
        if turn_id and len(turn_id) > MAX_TURN_ID:
            raise Problem("invalidParams", f"turnId is longer than {MAX_TURN_ID} characters")
        check_prompt(prompt)
        self.context.config.checked()
        self.context.ledger.database.require_room()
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
        idle = not (self._worker or self._between_turns.locked() or self.journal.next_queued())
        turn = self.journal.add_turn(turn)
        if idle:  # one commit then accepts the turn and starts it
            turn = self.journal.start_turn(turn.id)
        self.commit()
        self._turn_envs[turn.id] = client.env or os.environ
        if idle:
            self.run = Run(self, turn)
        elif interrupt:
            self._interrupt_for(turn)
        self.resume(client)
        return turn

    def _interrupt_for(self, turn: Turn) -> None:
        if self.run:
            self.run.cancel(interrupt=True)
        elif (about_to_run := self.journal.next_queued()) and about_to_run.id != turn.id:
            self.liaison.tell(about_to_run.prompt)
            self._turn_envs.pop(about_to_run.id, None)
            self.journal.end_turn(about_to_run.id, "cancelled")

    def cancel(self, turn_id: str) -> bool:
        """False if the turn had ended already."""
        self.commit()
        if self.run and self.run.turn.id == turn_id:
            self.run.cancel()
        elif (turn := self.journal.turns.get(turn_id)) and turn.status == "queued":
            self._turn_envs.pop(turn_id, None)
            status = self.journal.thread.status
            self.journal.end_turn(turn_id, "cancelled")
            if status == "idle":  # the rest of a queue that outlived its host still waits to be opened
                self.journal.update_thread(status=status)
            self.commit()
        elif turn:
            raise Problem("refused", "That turn runs in another process; stop it there.")
        elif self.context.ledger.reader.turn(self.id, turn_id):
            return False
        else:
            raise Problem("notFound", f"Thread {self.id} has no turn {turn_id!r}")
        return True

    def respond(self, entry_id: str, option_id: str) -> bool:
        """Answer a permission request. False unless this is the first answer."""
        return self._answered(entry_id, self.asks.respond(entry_id, option_id))

    def answer(self, entry_id: str, action: QuestionAction, content: Json | None) -> bool:
        return self._answered(entry_id, self.asks.answer(entry_id, action, content))

    def _answered(self, entry_id: str, accepted: bool) -> bool:
        self.commit()
        reader, well_formed = self.context.ledger.reader, re.fullmatch(r"e\d{1,18}", entry_id)
        if accepted or (well_formed and isinstance(reader.entry(self.id, entry_index(entry_id)), Ask)):
            return accepted
        raise Problem("notFound", f"Thread {self.id} has no approval or question {entry_id!r}")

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
        settings.choose(self.journal, mode, options)
        self.commit()

    async def apply_choices(self) -> None:
        await self.agent.apply_choices()
        self.commit()

    def tell(self, text: str) -> None:
        """Have the agent told this ahead of the next prompt."""
        self.liaison.tell([text_block(text)])

    def follow(self, seq: int, client: Client, deliver: Callable[[Batch], None], link: Link | None = None) -> Cursor:
        """Deliver all that comes after `seq`, starting with the next pass of the loop. Opens the thread."""
        cursor = Cursor(self.context.ledger.reader, self.id, seq, client, deliver, link, self._unfollow)
        self.cursors.append(cursor)
        self.resume(client)
        asyncio.get_running_loop().call_soon(cursor.catch_up)
        asyncio.get_running_loop().call_soon(self._audience_changed, len(self.cursors) == 1, True)
        return cursor

    def _unfollow(self, cursor: Cursor) -> None:
        self.cursors.remove(cursor)
        asyncio.get_running_loop().call_soon(self._audience_changed, not self.cursors, False)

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
        if self._worker is None and not self.pen.closed and (self.run or self.journal.next_queued()):
            self._worker = asyncio.create_task(self._work(client.env or os.environ))

    async def _work(self, opener_env: Mapping[str, str]) -> None:
        try:
            while self.run or self.journal.next_queued():
                async with self._between_turns:
                    if not self.run and (queued := self.journal.next_queued()):
                        self.run = Run(self, self.journal.start_turn(queued.id))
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
        if session and session.heard_at <= since and self.journal.thread.status == "idle":
            self.agent.release()
        elif self.agent.in_use:
            loop, seconds = asyncio.get_running_loop(), max(1.0, self.context.config.latest().timeouts.idle)
            self._idle_timer = loop.call_later(seconds, self._release_if_idle, time.monotonic())

    def _on_write_failure(self, problem: Problem) -> None:
        """What was not stored did not happen. The agent is ahead of the store now, so it is stopped."""
        if self.run:
            self.run.abort(problem)
        with contextlib.suppress(Problem):
            self.journal.reset(self.context.ledger.reader.unfinished(self.id))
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
        for turn_id in list(self.journal.turns) if deleting else ():
            self.journal.end_turn(turn_id, "cancelled")
        self.journal.interrupt()
        with contextlib.suppress(Problem):
            self.commit()
        self.pen.closed = True
        if worker:
            await asyncio.wait([worker])
        await self.agent.released()
