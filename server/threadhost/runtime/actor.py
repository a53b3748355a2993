"""A thread in memory. Commands change its state at once, and one task runs its turns and its agent."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import AsyncIterator, Callable

import anyio
from attrs import evolve

from threadhost.acp.session_record import SessionRecord
from threadhost.acp.supervisor import AgentSupervisor, Launch
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError, host_stopping
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.events import Batch, StoredState
from threadhost.model.state import ThreadState
from threadhost.model.thread import Turn
from threadhost.paths import is_within
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.agent_requests import AgentRequestHandler
from threadhost.runtime.clients import Client
from threadhost.runtime.committer import WriteBuffer
from threadhost.runtime.context import Context
from threadhost.runtime.own_work import place_own_work
from threadhost.runtime.pending_input import PendingInput
from threadhost.runtime.prompt_builder import PromptBuilder
from threadhost.runtime.subscription import Subscription
from threadhost.runtime.turn_runner import TurnRunner
from threadhost.store.reading import Reader
from threadhost.tasks import loop_time

MAX_QUEUED_TURNS = 1000


class ThreadActor:
    """The one writer of a thread, and the only one to start and release its agent.

    Its task runs while there is a turn to run or an agent to look after. Others say what they need, and wake it.
    """

    def __init__(self, stored: StoredState, context: Context) -> None:
        self.id = stored.thread.id
        self.context = context
        self.reader = context.committer.reader
        self.buffer = WriteBuffer(context.committer, self.id, stored.seq, self._on_write_failure)
        self.state = state = ThreadState(stored, self.buffer.emit, lambda at: self.reader.entry(self.id, at))
        self.subscriptions: list[Subscription] = []
        self.pending = PendingInput(state, context.config, lambda: any(s.client.has_person for s in self.subscriptions))
        self.session_record = record = SessionRecord(state)
        self.prompts = PromptBuilder(state, record, self.reader)
        self.translator = UpdateTranslator(
            state,
            claim=lambda update: context.tools.claim_call(self, update),
            on_call=lambda update, call: context.tools.call_updated(self, update, call),
            on_work=lambda: place_own_work(self),
        )
        self.agent = AgentSupervisor(
            state, record, self.translator, AgentRequestHandler(self), context.config, context.launcher, self._wake
        )
        self.runner: TurnRunner | None = None
        self.turn_began = asyncio.Event()
        self._own_turn: str | None = None  # the agent's own, while it waits to be started
        self._launches: dict[str, Launch] = {}  # of the queued turns
        self._opener: Client | None = None  # None while a queue that outlived its host waits to be opened
        self._start_for: Client | None = None
        self._waiting_client: Client | None = None
        self._release_because: str | None = None
        self._release_if_idle = False
        self.agent_used_at = 0.0
        self._stopped_turn: str | None = None
        self._holds = 0
        self._one_holder = asyncio.Lock()
        self._woken = asyncio.Event()
        self._task: anyio.CancelScope | None = None
        self._task_ended = asyncio.Event()

    def commit(self) -> None:
        """Store and publish the changes so far, now. Raises HostError."""
        if self.buffer.closed:
            raise HostError("notFound", f"Thread {self.id} has been closed")
        self.buffer.commit()

    # Turns

    def enqueue(self, turn: Turn, client: Client, interrupt: bool = False) -> Turn:
        """Store a new turn, and have it run after those before it."""
        if len(self.state.turns) >= MAX_QUEUED_TURNS:
            raise HostError(
                "refused", f"{MAX_QUEUED_TURNS} turns are queued already, which is the limit. Wait, or cancel."
            )
        self.lift_hold(client)
        idle = not (self.runner or self._holds or self._own_turn or self.state.next_queued())
        turn = self.state.add_turn(turn, seen=turn.attended)  # a person who sends a prompt has seen what came before
        if idle:  # one commit then accepts the turn and starts it
            turn = self.state.start_turn(turn.id)
        self.commit()
        launch = self._launch_for(client)
        if idle:
            self.runner = TurnRunner(self, turn, self._with_shared_servers(launch))
        else:
            self._launches[turn.id] = launch
            if interrupt:
                self._interrupt_for(turn)
        self.resume(client)
        return turn

    def lift_hold(self, client: Client) -> None:
        """Let the queue go on after a usage limit."""
        if self.state.thread.hold:
            self.state.set_hold(None)
            self.resume(client)

    def newest_stored_turn(self) -> Turn | None:
        """The newest turn as of the last commit. None if there is none, or it has not been committed yet."""
        return self.reader.turn_at(self.id, self.state.turn_count - 1)

    def upcoming_turn(self) -> Turn | None:
        """The turn that has begun and has yet to reach the agent, or else the one that is next."""
        if self.runner and not self.runner.finishing:
            return self.runner.turn
        return self.state.turns.get(self._own_turn or "") or self._next_prompt()

    def add_own_turn(self, turn: Turn) -> Turn:
        """Add a turn for work that the agent is doing already. It runs next, whatever else waits."""
        self._own_turn = (turn := self.state.add_turn(turn)).id
        self._begin_next_turn()  # at once if it can, so that no client sees output in a queued turn
        self._wake()
        return turn

    async def steer(self, turn_id: str, prompt: list[ContentBlock], on_joined: Callable[[], None]) -> bool:
        """Offer a message to a running turn. False if it does not join."""
        return bool(self.runner and self.runner.turn.id == turn_id and await self.runner.steer(prompt, on_joined))

    def _interrupt_for(self, turn: Turn) -> None:
        if self.runner:
            self.runner.cancel(interrupt=True)
        elif (about_to_run := self.state.next_queued()) and about_to_run.id != turn.id:
            self.prompts.add_prefix(about_to_run.prompt)
            self._withdraw(about_to_run.id)

    def resume(self, client: Client) -> None:
        """Run whatever is queued. Turns that outlived a host get the environment of whoever comes next."""
        if self.runner or self.state.next_queued():
            self._opener = self._opener or client
            self._wake()

    def cancel(self, turn_id: str) -> bool:
        """Stop the running turn, or withdraw a queued one. False if the turn had ended already."""
        self.commit()
        if self.runner and self.runner.turn.id == turn_id:
            self.runner.cancel()
        elif (turn := self.state.turns.get(turn_id)) is None:
            self.reader.existing_turn(self.id, turn_id)
            return False
        elif turn.status == "queued":
            self._withdraw(turn_id)
            self.commit()
        else:
            raise HostError("refused", "That turn runs in another process; stop it there.")
        return True

    def cancel_all(self) -> list[str]:
        """Withdraw the queue and stop the running turn. Returns their ids, oldest first."""
        self.commit()
        queued = [turn.id for turn in self.state.turns.values() if turn.status == "queued"]
        for turn_id in queued:
            self._withdraw(turn_id)
        if not self.runner and self.agent.session:
            self.agent.session.cancel(for_good=True)  # it may be between two rounds of a loop
            self.pending.withdraw()
        if self.state.thread.hold:
            self.state.set_hold(None)
        self.commit()
        running = [self.runner.turn.id] if self.runner else [] if queued else list(self.state.turns)
        return [*filter(self.cancel, running), *queued]

    def _withdraw(self, turn_id: str) -> None:
        self._launches.pop(turn_id, None)
        self._own_turn = None if self._own_turn == turn_id else self._own_turn
        if self.agent.session and self.translator.turn and self.translator.turn.id == turn_id:  # it is at work in it
            self.agent.session.cancel(for_good=True)
            self.pending.withdraw(turn_id)
            self.translator.listening, self._stopped_turn = False, turn_id
        status = self.state.thread.status
        self.state.end_turn(turn_id, "cancelled")
        if status == "idle":  # the rest of a queue that outlived its host still waits to be opened
            self.state.update_thread(status=status)

    def was_stopped(self, turn_id: str) -> bool:
        """Whether that is the newest turn that ran, and it was cancelled or aborted."""
        return self.runner.stopping if self.runner and self.runner.turn.id == turn_id else turn_id == self._stopped_turn

    @contextlib.asynccontextmanager
    async def between_turns(self) -> AsyncIterator[None]:
        """Hold the next turn back. Waits for a running one, so check `runner` first to refuse instead."""
        self._holds += 1
        try:
            async with self._one_holder:
                if self.runner:
                    await self.runner.ended.wait()
                yield
        finally:
            self._holds -= 1
            self._wake()

    # The agent

    def prepare(self, client: Client) -> None:
        """Have the agent started in the background. If that fails, the next turn tries again and says why."""
        self.commit()
        if not self.runner:
            self._start_for = client
            self._wake()

    async def prepared(self, client: Client) -> None:
        """Returns once the modes and options are on the thread, or raises why the agent cannot start."""
        self.commit()
        session = self.agent.next_session()
        if not session.done():
            self._waiting_client = client
            self._wake()
        await session
        self.commit()

    def mark_agent_outdated(self, why: str = "it had to be started anew") -> None:
        """The agent lacks something that a new process would have. It is released before the next prompt."""
        self._release_because = why if self.agent.in_use else None
        self._wake()

    @property
    def agent_is_idle(self) -> bool:
        """Whether an agent runs that has no turn, job or question, and that nobody waits for."""
        thread = self.state.thread
        wanted = self.runner or self._next_turn() or self._holds or self._needs_agent()
        return bool(self.agent.session) and thread.status == "idle" and not (wanted or thread.background)

    def offer_to_release_agent(self) -> None:
        """Have the agent released, unless it gets something to do first."""
        self._release_if_idle = True
        self._wake()

    async def agent_released(self, why: str) -> None:
        """Have an agent that has no turn released, and wait until it has gone."""
        self._start_for = None
        self.mark_agent_outdated(why)
        await self.agent.current_process_ended()

    def release_if_outdated(self, launch: Launch | None = None) -> None:
        """For the actor's own task. An agent takes its MCP servers only as its session starts."""
        why, self._release_because = self._release_because, None
        if launch and self.agent.launch and launch.mcp_servers != self.agent.launch.mcp_servers:
            why = "this prompt needs other MCP servers"
        if why:
            self.agent.release(why)

    def _with_shared_servers(self, launch: Launch) -> Launch:
        """A client with no MCP servers of its own uses those of one that has the thread open at this moment."""
        offered = (client.mcp_servers.get(self.id) for client in reversed(self.context.clients))
        servers: list[Json] = launch.mcp_servers or next(filter(None, offered), [])
        return evolve(launch, mcp_servers=servers)

    def _launch_for(self, client: Client) -> Launch:
        env, worktree = client.env or os.environ, self.state.thread.worktree
        if worktree and worktree.port:
            env = {**env, "THREADHOST_PORT": str(worktree.port)}
        others = [folder for folder in client.folders if not is_within(self.state.thread.cwd, folder)]
        return Launch(env, client.mcp_servers.get(self.id, []), others if others != client.folders else [])

    # Subscribers

    def subscribe(
        self,
        seq: int,
        client: Client,
        deliver: Callable[[Batch], None],
        stream: BufferedStream,
        on_close: Callable[[], None],
        reader: Reader,
    ) -> Subscription:
        """Deliver all that comes after `seq`, starting with the next pass of the loop. Opens the thread."""

        def closed(subscription: Subscription) -> None:
            self.subscriptions.remove(subscription)
            self.pending.attendance_changed()
            on_close()

        subscription = Subscription(reader, self.context.tasks, self.id, seq, client, deliver, stream, closed)
        self.subscriptions.append(subscription)
        self.pending.attendance_changed()
        self.resume(client)
        asyncio.get_running_loop().call_soon(subscription.catch_up)
        return subscription

    # The task

    def _wake(self) -> None:
        self._woken.set()
        if not self._task and not self.buffer.closed and self._has_work():
            self._task_ended.clear()
            self._task = self.context.tasks.start(self._run())

    def _has_work(self) -> bool:
        return bool(self.runner or self._next_turn() or self._needs_agent() or self.agent.processes)

    def _needs_agent(self) -> Client | None:
        """Who wants the agent started. One who waits for it gets another start, should the first be released."""
        return self._start_for or (self._waiting_client if self.agent.is_awaited else None)

    def _next_turn(self) -> Turn | None:
        return None if self._holds else self.state.turns.get(self._own_turn or "") or self._next_prompt()

    def _next_prompt(self) -> Turn | None:
        return self.state.next_queued() if self._opener and not self.state.thread.hold else None

    async def _run(self) -> None:
        try:
            async with self.agent.supervising():
                while self._has_work():
                    await self._step()
        finally:
            self._task = None
            self._task_ended.set()
        self._wake()  # for what came while the task was ending

    def _begin_next_turn(self) -> None:
        if not self.runner and (queued := self._next_turn()):
            own = self._launches.pop(queued.id, None)
            launch = (
                own or (self._launch_for(self._opener) if self._opener else self.agent.launch) or Launch(os.environ)
            )
            self.runner = TurnRunner(self, self.state.start_turn(queued.id), self._with_shared_servers(launch))
            self._own_turn = None

    async def _step(self) -> None:
        self._begin_next_turn()
        if not self.runner:
            self.release_if_outdated()
        if self._release_if_idle and self.agent_is_idle:
            self.agent.release("too many agents were running")
        self._release_if_idle = False
        if client := self._needs_agent():
            self._start_for, self.agent_used_at = None, time.monotonic()
            self.agent.start(self._with_shared_servers(self._launch_for(client)))
        await (self._run_turn(self.runner) if self.runner else self._rest())

    async def _run_turn(self, runner: TurnRunner) -> None:
        self.turn_began.set()
        self.turn_began.clear()
        try:
            await runner.run()
        finally:
            self.runner, self._stopped_turn = None, runner.turn.id if runner.stopping else self._stopped_turn
            self._opener = self._opener if self.state.next_queued() else None
            self.agent_used_at = time.monotonic()
            runner.ended.set()

    async def _rest(self) -> None:
        """Wait to be woken, and release an agent that stays quiet for `timeouts.idle`, or with jobs for longer."""
        self._woken.clear()
        await asyncio.sleep(0)  # so that a turn's end reaches its clients first
        for listener in self.context.on_resting:
            listener()
        since = rested_at = loop_time()
        seconds = self.context.config.latest().timeouts.idle
        while self._has_work() and not self._woken.is_set():
            with anyio.move_on_after(seconds if self.agent.in_use else math.inf):
                await self._woken.wait()
                return
            session = self.agent.session
            if session and session.heard_at <= since and self.state.thread.status == "idle":
                limit = self.context.config.latest().timeouts.background if self.state.thread.background else 0
                if loop_time() - max(rested_at, session.heard_at) >= limit:
                    self.agent.release(f"they had run for {limit:g} s with no turn, the limit of timeouts.background")
            since, seconds = loop_time(), max(1.0, seconds)

    def _on_write_failure(self, error: HostError) -> None:
        """What was not stored did not happen. The agent is ahead of the store now, so it is stopped."""
        if self.runner:
            self.runner.abort(error)
        with contextlib.suppress(HostError):
            self.state.reset(self.reader.unfinished(self.id))
        self._stop_agent(error, kill=True)

    def _stop_agent(self, reason: HostError, kill: bool) -> None:
        self._start_for = self._own_turn = None
        self.agent.fail_waiters(reason)
        self.agent.release("the store could not be written" if reason.code == "storeFailed" else "the host ended", kill)

    async def close(self, deleting: bool = False) -> None:
        """End the running turn and the agent. Nothing changes the thread afterwards."""
        reason = HostError("notFound", "The thread was deleted.") if deleting else host_stopping()
        self._stop_agent(reason, kill=deleting)
        for turn_id in list(self.state.turns) if deleting else ():
            self.state.end_turn(turn_id, "cancelled")
        self.state.interrupt()
        self.session_record.note_process(running=False)
        with contextlib.suppress(HostError):
            self.commit()
        self.buffer.closed = True
        if self.runner:
            self.runner.abort(reason)
        if self._task:
            self.agent.last_notices = {}
            self._task.cancel()
            await self._task_ended.wait()
            if self.agent.last_notices and not deleting:
                self._store_late_notices(self.agent.last_notices)

    def _store_late_notices(self, notices: dict[str, str]) -> None:
        """What ended with the agent is known only after the thread has been closed."""
        with contextlib.suppress(HostError):
            self.reopen()
            for code, text in notices.items():
                self.state.notice_on_last_turn(code, text)
            self.commit()
        self.buffer.closed = True

    def reopen(self) -> None:
        """Take changes again, after a delete that failed."""
        self.buffer.closed = False
        self.state.reset(self.reader.unfinished(self.id))
