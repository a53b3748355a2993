"""Keeps one thread supplied with a working session, whatever its agent does.

1. A stuck session gets the prompt again, and then is closed and reloaded.
2. A dead engine is reloaded. A frozen agent is killed.
3. A lost session is replaced, and the new one is handed the conversation.
4. A start has a deadline, and an agent that crashes at each start is paused.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any, Literal, Protocol

import anyio
import anyio.lowlevel
from attrs import field, frozen

from threadhost.acp import failures
from threadhost.acp.catalog import agent_named
from threadhost.acp.connection import AgentConnection
from threadhost.acp.launcher import Launcher
from threadhost.acp.session import AgentSession, PromptReply
from threadhost.acp.session_opener import open_session
from threadhost.acp.session_record import SessionRecord
from threadhost.acp.settings import has_choices
from threadhost.acp.startup import Start, running_agent, starting
from threadhost.acp.translator import UpdateTranslator
from threadhost.config import ConfigFile
from threadhost.errors import HostError, as_host_error
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.state import ThreadState
from threadhost.model.thread import Turn
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request
from threadhost.tasks import Tasks, fail, open_tasks

RETRY_PAUSE = 0.5

Step = Literal["retry", "reload", "replace"]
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
        self._notices: dict[str, str] = {}
        self._lost: str | None = None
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
            self._recover("agentRestarted")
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
            self._recover("agentRestarted")
        if self.processes and not self.in_use:
            await self.current_process_ended()

    async def current_process_ended(self) -> None:
        async with self._one_process:
            pass

    # Prompts

    async def prompt(self, turn: Turn, launch: Launch, build: Callable[[], list[ContentBlock]]) -> PromptReply:
        """Get the agent's reply to the turn's prompt, recovering it on the way. Raises HostError."""
        first: HostError | None = None
        tried: set[Step] = set()
        while True:
            try:
                self.start(launch)
                session = await self.next_session()
                await self.apply_choices()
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

    async def apply_choices(self) -> None:
        """Pass the user's mode and options on to a live session. A new session gets them as it starts."""
        if self.session and has_choices(self._state):
            await self.session.apply_choices(self._config.latest().timeouts.start)

    async def _send(self, session: AgentSession, turn: Turn, build: Callable[[], list[ContentBlock]]) -> PromptReply:
        if self._replaced:
            self._record.set_needs_history(True)
        # Only now, since most agents cannot load a session that has had no prompt.
        self._record.adopt(session.saved_id)
        for code, text in self._notices.items():
            self._state.notice(turn.id, code, text)
        self._notices, self._replaced = {}, False
        blocks = build()
        self._translator.begin(turn)
        with self._killed_if_cut_short(session, turn):
            reply = await session.prompt(blocks)
            await session.until_at_rest(own_turn=False)
        return reply

    async def follow(self, turn: Turn) -> None:
        """Wait for the end of work that the agent began by itself. Raises HostError."""
        if session := self.session:
            session.cancelled = False
            with self._killed_if_cut_short(session, turn):
                await session.until_at_rest(own_turn=True)

    @contextlib.contextmanager
    def _killed_if_cut_short(self, session: AgentSession, turn: Turn) -> Iterator[None]:
        """A wait for the agent is cancelled only when its time to answer a cancel has run out."""
        try:
            yield
        except asyncio.CancelledError:
            if session is self.session:
                self.release("it ignored a cancel", kill=True)
                text = "The agent ignored the cancel and was stopped. It resumes at the next prompt."
                self._state.notice(turn.id, "agentKilled", text)
            raise

    def _recovery_step(self, session: AgentSession, error: RpcError, may_retry: bool) -> Step | None:
        """Prepare for the next prompt after a refused one. Returns the step taken, if it may help this prompt too."""
        unknown_session = failures.reports_unknown_session(error, session.id)
        if unknown_session and session.loaded and session.prompts == 1:
            self._lost = session.id
            self.release()
            return "replace"
        if failures.is_stuck_session(error):
            if may_retry:
                return "retry"
            self._recover("sessionReset")
            return "reload"
        if unknown_session or failures.engine_is_gone(error):
            self._recover("agentRestarted")
            return "reload"
        if failures.needs_login(error):
            self.release()  # a new process reads the new credentials
        return None

    def _recover(self, code: str) -> None:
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
                self._recover("agentRestarted")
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
            self._noting_lifetime(),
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
    async def _noting_lifetime(self) -> AsyncIterator[None]:
        self._record.note_process(running=True)
        try:
            yield
        finally:
            self._record.note_process(running=False)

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
        self._replaced = await open_session(session, self._record, setup, self._lost)
        if self._replaced:
            self._notices = {"sessionReplaced": "The agent had lost its session. A new one was given the conversation."}


def _detached() -> None:
    raise HostError("refused", "This session has been closed")


def _in_context(problem: HostError, first: HostError | None) -> HostError:
    if first:
        problem.message = f"{problem.message} (while recovering from: {first.message})"
    return problem
