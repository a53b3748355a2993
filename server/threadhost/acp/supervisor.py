"""Keeps one thread supplied with an agent and a session.

A dead agent is started again, and a lost session is replaced. A start has a deadline, and an agent that crashes at
each start is paused.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, Protocol

import anyio
import anyio.lowlevel
from attrs import field, frozen

from threadhost.acp.catalog import agent_named
from threadhost.acp.connection import AgentConnection
from threadhost.acp.launcher import Launcher
from threadhost.acp.session import AgentSession
from threadhost.acp.session_opener import open_session
from threadhost.acp.session_record import SessionRecord
from threadhost.acp.settings import has_choices
from threadhost.acp.startup import Start, running_agent, starting
from threadhost.acp.translator import UpdateTranslator
from threadhost.config import ConfigFile
from threadhost.errors import HostError, as_host_error
from threadhost.jsonvalues import Json
from threadhost.model.state import ThreadState
from threadhost.model.thread import Turn
from threadhost.rpc.peer import Request
from threadhost.tasks import Tasks, fail, open_tasks

_RECOVERY_NOTICES = {
    "sessionReset": "The agent's session was stuck, and was reloaded.",
    "agentRestarted": "The agent had stopped, and was started again with its history.",
}


@frozen
class Launch:
    """What an agent is started with. It may hold keys, so it is never stored."""

    env: Mapping[str, str] = field(repr=False)
    mcp_servers: list[Json] = field(factory=list, repr=False)
    other_folders: list[str] = field(factory=list)


class AgentHandler(Protocol):
    """The thread's side of the conversation with its agent."""

    capabilities: Json

    def session_setup(self, connection: AgentConnection, launch: Launch) -> Json: ...
    def on_request(self, request: Request) -> Any: ...
    def on_notification(self, method: str, params: Json) -> None: ...
    def on_agent_gone(self) -> None: ...


class AgentSupervisor:
    """Runs one agent process at a time, each in a task of its own. Only the thread's actor starts and releases it."""

    def __init__(
        self,
        state: ThreadState,
        record: SessionRecord,
        translator: UpdateTranslator,
        handler: AgentHandler,
        config: ConfigFile,
        launcher: Launcher,
        on_exit: Callable[[], None],
    ) -> None:
        self.session: AgentSession | None = None
        self.launch: Launch | None = None
        """What the agent that is starting or running was started with."""
        self.processes = 0
        """How many are starting, running or ending."""
        self.last_notices: dict[str, str] = {}
        """What the user was told of the processes that the last agent left, by the notice's code."""
        self._state = state
        self._record = record
        self._translator = translator
        self._handler = handler
        self._config = config
        self._launcher = launcher
        self._on_exit = on_exit
        self._tasks: Tasks | None = None
        self._current: anyio.CancelScope | None = None
        self._one_process = asyncio.Lock()  # a session takes one writer
        self._waiters: list[asyncio.Future[AgentSession]] = []
        self.lost_session: str | None = None
        """The id of a session that loads, and that the agent then turned out not to have."""
        self._notices: dict[str, str] = {}
        self._replaced = False

    @property
    def in_use(self) -> bool:
        """Whether an agent is starting or running."""
        return self._current is not None

    @property
    def is_awaited(self) -> bool:
        return any(not waiter.done() for waiter in self._waiters)

    # Starting and releasing

    @contextlib.asynccontextmanager
    async def supervising(self) -> AsyncIterator[None]:
        """The time in which agents may run. Leaving releases the agent, and waits for its end."""
        async with open_tasks() as self._tasks:
            try:
                yield
            finally:
                self.release()

    def start(self, launch: Launch) -> None:
        """Begin a start, unless an agent is starting or alive."""
        assert self._tasks
        if self.session and not self.session.connection.alive:
            self.recover("agentRestarted")
        if not self._current:
            self.launch, self._current = launch, anyio.CancelScope()
            self.processes += 1
            self._tasks.start(self._run(launch, self._current))

    def next_session(self) -> asyncio.Future[AgentSession]:
        """The live session, or else the outcome of the next start. This starts nothing."""
        waiter: asyncio.Future[AgentSession] = asyncio.get_running_loop().create_future()
        if self.session and self.session.connection.alive:
            waiter.set_result(self.session)
        else:
            self._waiters.append(waiter)
        return waiter

    def release(self, why: str = "it was stopped", kill: bool = False) -> None:
        """Let the agent go. From this moment nothing reaches its session, and nothing from it is heard.

        `why` goes into the notice of any jobs that end with it.
        """
        current, session = self._current, self.session
        self._current = self.session = self.launch = None
        if current:
            current.cancel()
            self._state.update_thread(activity=None, retry=None)
        if session:
            session.detached = True
            self._state.drop_jobs(why)
            self._translator.detach()
            if kill:
                session.connection.end()
            self._handler.on_agent_gone()

    def fail_waiters(self, error: HostError) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            fail(waiter, error)

    async def earlier_processes_ended(self) -> None:
        """Wait until no process of an earlier session is left. Returns at once if an agent is in use."""
        if self.session and not self.session.connection.alive:
            self.recover("agentRestarted")
        if self.processes and not self.in_use:
            await self.current_process_ended()

    async def current_process_ended(self) -> None:
        async with self._one_process:
            pass

    async def apply_choices(self) -> None:
        """Pass the user's mode and options on to a live session. A new session gets them as it starts."""
        if self.session and has_choices(self._state):
            await self.session.apply_choices(self._config.latest().timeouts.start)

    def note_prompt(self, session: AgentSession, turn: Turn) -> None:
        """Keep the session that is about to get a prompt, and tell its turn of any recovery."""
        if self._replaced:
            self._record.set_needs_history(True)
        # Only now, since most agents cannot load a session that has had no prompt.
        self._record.adopt(session.saved_id)
        for code, text in self._notices.items():
            self._state.notice(turn.id, code, text)
        self._notices, self._replaced = {}, False

    def recover(self, code: str) -> None:
        """Release an agent that has stopped working. The next prompt's turn gets the notice of that code."""
        self.release("it had stopped working")
        self._notices = {code: _RECOVERY_NOTICES[code]}

    # One process

    async def _run(self, launch: Launch, scope: anyio.CancelScope) -> None:
        """One agent's whole life. `release` cancels `scope`."""
        try:
            with scope:
                await anyio.lowlevel.checkpoint_if_cancelled()
                await self._serve(launch, scope)
            if scope is self._current:
                self.recover("agentRestarted")
        except Exception as error:
            problem = as_host_error(error)
            if scope is self._current:
                self.release()
                self.fail_waiters(problem)
        finally:
            self.processes -= 1
            self._on_exit()

    async def _serve(self, launch: Launch, scope: anyio.CancelScope) -> None:
        state, handler, crashes = self._state, self._handler, self._launcher.crashes
        config = self._config.usable()
        agent = agent_named(state.thread.agent, config)
        crashes.refuse_loop(state.thread.id, agent)
        state.update_thread(activity="starting")
        session = AgentSession(state, self._record, self._translator, handler.on_notification)
        start = Start(
            agent=agent,
            cwd=state.thread.cwd,
            env=launch.env,
            seconds=config.timeouts.start,
            capabilities=handler.capabilities,
            on_request=lambda request: _detached() if session.detached else handler.on_request(request),
            on_notification=session.on_notification,
            on_activity=lambda activity: state.update_thread(activity=activity) if scope is self._current else None,
        )
        async with (
            self._one_process,
            self._noting_lifetime(session),
            running_agent(self._launcher, start) as session.connection,
        ):
            try:
                async with starting(self._launcher, start, session.connection):
                    await self._open(session, launch)
                    if lost := await session.settings.restore(session.connection, session.id, state.thread):
                        self._notices["settingsLost"] = f"The agent no longer offers {', '.join(lost)}."
            except HostError as problem:
                if problem.code == "agentExited":
                    crashes.note(state.thread.id, agent, problem)
                raise
            await anyio.lowlevel.checkpoint_if_cancelled()
            crashes.forget(state.thread.id)
            self._started(session)
            try:
                await session.connection.ended.wait()
            finally:
                await session.close(self._config.latest().timeouts.cancel)

    @contextlib.asynccontextmanager
    async def _noting_lifetime(self, session: AgentSession) -> AsyncIterator[None]:
        self._record.note_process(running=True)
        try:
            yield
        finally:
            self._record.note_process(running=False)
            if session.ready:
                process = session.connection.process
                self.last_notices = {code: process.redacted(text) for code, text in process.leftovers.notices().items()}
                for code, text in self.last_notices.items():
                    self._state.notice_on_last_turn(code, text)

    def _started(self, session: AgentSession) -> None:
        self.session, session.ready = session, True
        self._state.update_thread(activity=None, steerable=session.connection.steerable or None)
        if session.at_work:  # Codex takes up its goal as soon as it has the session
            self._translator.note_work()
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(session)

    async def _open(self, session: AgentSession, launch: Launch) -> None:
        setup = {"cwd": self._state.thread.cwd} | self._handler.session_setup(session.connection, launch)
        self._replaced = await open_session(session, self._record, setup, self.lost_session)
        if self._replaced:
            self._notices = {"sessionReplaced": "The agent had lost its session. A new one was given the conversation."}


def _detached() -> None:
    raise HostError("refused", "This session has been closed")
