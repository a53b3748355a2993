"""The recovery ladder: keeps one thread supplied with a working session, whatever its agent does.

1. A wedged session gets the prompt again, and then is closed and reloaded.
2. A dead engine is reloaded. A frozen agent is killed.
3. A lost session is replaced, and the new one is handed the conversation.
4. A start has a deadline, and an agent that crashes at each start is paused.
"""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal, Protocol

from threadhost.acp import failures
from threadhost.acp.catalog import agent_named
from threadhost.acp.connection import AgentConnection, wait_for_first
from threadhost.acp.launcher import Launcher
from threadhost.acp.session import AgentSession, CancelIgnored
from threadhost.acp.settings import CHOICES, Settings
from threadhost.acp.startup import Start, starting
from threadhost.acp.translator import UpdateTranslator
from threadhost.config import ConfigFile
from threadhost.errors import HostError, as_host_error
from threadhost.model.state import ThreadState
from threadhost.model.thread import Json, Turn
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request

SESSION = "session"  # memo: the agent's id for this thread's session
FORK_OF = "forkOf"  # memo: the session to fork at the first start
HAND_OVER = "handOver"  # memo: the agent has yet to be given the conversation so far

RETRY_PAUSE = 0.5

Step = Literal["retry", "reload", "replace"]


class Owner(Protocol):
    """What the ladder needs of the thread that it serves."""

    def capabilities(self) -> Json: ...
    def session_setup(self, connection: AgentConnection) -> Json: ...
    def on_request(self, request: Request) -> Any: ...
    def on_notification(self, method: str, params: Json) -> None: ...
    def on_agent_gone(self) -> None: ...
    def compose(self, turn: Turn) -> list[Json]: ...


class AgentSupervisor:
    def __init__(
        self, state: ThreadState, translator: UpdateTranslator, owner: Owner, config: ConfigFile, launcher: Launcher
    ) -> None:
        self.session: AgentSession | None = None
        self._state = state
        self._translator = translator
        self._owner = owner
        self._config = config
        self._launcher = launcher
        self._starting: asyncio.Task[AgentSession | HostError] | None = None
        self._earlier_work: set[asyncio.Task[Any]] = set()
        self._notices: dict[str, str] = {}
        self._lost: str | None = None
        self._replaced = False

    async def play(self, turn: Turn, env: Mapping[str, str], stop: asyncio.Future[None]) -> Json:
        """The agent's answer to the turn's prompt; empty if `stop` came first. Raises HostError."""
        first: HostError | None = None
        tried: set[Step] = set()
        while True:
            try:
                session = await self.ready(env, stop)
                await self.apply_choices(stop)
                answer = await self._prompt(session, turn, stop) if session and not stop.done() else {}
                if answer and tried == {"retry"}:
                    self._state.notice(
                        turn.id, "promptRetried", "The agent was stuck, and took the prompt at the second try."
                    )
                return answer
            except HostError as failed_step:
                raise _in_context(failed_step, first) from None
            except RpcError as error:
                assert session
                problem = session.connection.problem(error)
                may_resend = not (self._translator.spoke or stop.done())
                step = self._recovery_step(session, error, may_retry=may_resend and "retry" not in tried)
                if step is None or step in tried or not may_resend:
                    raise _in_context(problem, first) from None
                if step == "retry":
                    await asyncio.wait([stop], timeout=RETRY_PAUSE)
                tried.add(step)
                first = first or problem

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

    async def _prompt(self, session: AgentSession, turn: Turn, stop: asyncio.Future[None]) -> Json:
        state = self._state
        if self._replaced:
            state.remember(HAND_OVER, True)
        # Only now, since most agents cannot load a session that has had no prompt.
        state.remember(SESSION, session.id)
        for code, text in self._notices.items():
            state.notice(turn.id, code, text)
        self._notices, self._replaced = {}, False
        blocks = self._owner.compose(turn)
        self._translator.begin(turn)
        try:
            return await session.prompt(blocks, stop, lambda: self._config.latest().timeouts.cancel)
        except CancelIgnored:
            self.release(kill=True)
            state.notice(
                turn.id, "agentKilled", "The agent ignored the cancel and was stopped. It resumes at the next prompt."
            )
            return {}

    async def apply_choices(self, stop: asyncio.Future[None] | None = None) -> None:
        """Pass the user's mode and options on to a live session. A new session gets them as it starts."""
        if self.session and CHOICES in self._state.memo:
            await self.session.apply_choices(self._config.latest().timeouts.start, stop)

    async def ready(self, env: Mapping[str, str], stop: asyncio.Future[None] | None = None) -> AgentSession | None:
        """A live session; None if `stop` came first, and then the start goes on for the next turn."""
        while not (stop and stop.done()):
            if self.session and self.session.connection.alive:
                return self.session
            start = self.start(env)
            await wait_for_first(start, stop)
            if start.cancelled():
                raise HostError("refused", "The agent was released while it started.")
            if start.done() and not (stop and stop.done()):
                if isinstance(outcome := start.result(), HostError):
                    raise outcome
                return outcome
        return None

    def start(self, env: Mapping[str, str]) -> asyncio.Task[AgentSession | HostError]:
        """Begin a start, unless one is under way."""
        if self._starting is None or self._starting.done():
            if self.session:
                self._recover("agentRestarted")
            self._starting = asyncio.create_task(self._start(env, set(self._earlier_work)))
        return self._starting

    @property
    def in_use(self) -> bool:
        return bool(self.session or (self._starting and not self._starting.done()))

    def release(self, kill: bool = False) -> None:
        """Let the agent go. From this moment nothing reaches its session, and nothing from it is heard."""
        if self._starting and self._starting.cancel():
            self._wait_before_next_start(self._starting)
        session, self.session, self._starting = self.session, None, None
        if session:
            session.detached, self._translator.turn = True, None
            self._owner.on_agent_gone()
            if kill:
                session.connection.end()
            self._wait_before_next_start(asyncio.create_task(session.close(self._config.latest().timeouts.cancel)))

    async def released(self) -> None:
        self.release()
        if self._earlier_work:
            await asyncio.wait(self._earlier_work)

    def _wait_before_next_start(self, task: asyncio.Task[Any]) -> None:
        """The next start, and the end of the thread, wait for this work on an earlier session."""
        self._earlier_work.add(task)
        task.add_done_callback(self._earlier_work.discard)

    def _recover(self, code: str) -> None:
        self.release()
        texts = {
            "sessionReset": "The agent's session was stuck, and was reloaded.",
            "agentRestarted": "The agent had stopped, and was started again with its history.",
        }
        self._notices = {code: texts[code]}

    async def _start(self, env: Mapping[str, str], predecessors: set[asyncio.Task[Any]]) -> AgentSession | HostError:
        state, owner, crashes = self._state, self._owner, self._launcher.crashes
        session = AgentSession(Settings(state), self._translator, owner.on_notification)
        try:
            config = self._config.usable()
            agent = agent_named(state.thread.agent, config)
            crashes.refuse_loop(state.thread.id, agent)
            state.update_thread(activity="starting")
            if predecessors:
                await asyncio.wait(predecessors)  # a session takes one writer
            start = Start(
                agent=agent,
                cwd=state.thread.cwd,
                env=env,
                seconds=config.timeouts.start,
                capabilities=owner.capabilities(),
                on_request=lambda request: _detached() if session.detached else owner.on_request(request),
                on_notification=session.on_notification,
                on_activity=lambda activity: state.update_thread(activity=activity),
            )
            async with starting(self._launcher, start) as session.connection:
                await self._open(session)
                if lost := await session.settings.restore(session.connection, session.id, state.thread):
                    self._notices["settingsLost"] = f"The agent no longer offers {', '.join(lost)}."
        except Exception as error:
            problem = as_host_error(error)
            if problem.code == "agentExited":
                crashes.note(state.thread.id, agent, problem)
            return problem
        finally:
            state.update_thread(activity=None)
        crashes.forget(state.thread.id)
        self.session = session
        session.connection.ended.add_done_callback(lambda _: self._on_exit(session))
        return session

    def _on_exit(self, session: AgentSession) -> None:
        if session is self.session:
            self._recover("agentRestarted")

    async def _open(self, session: AgentSession) -> None:
        state, connection = self._state, session.connection
        setup = {"cwd": state.thread.cwd} | self._owner.session_setup(connection)
        self._replaced = False
        if earlier := state.memo.get(SESSION):
            resumes = connection.offers("sessionCapabilities", "resume")
            try:
                if earlier != self._lost and (resumes or connection.capabilities.get("loadSession")):
                    return await session.open(
                        "session/resume" if resumes else "session/load", setup | {"sessionId": earlier}
                    )
            except RpcError as error:
                if not failures.session_is_lost(error):
                    raise
            self._replaced = True
            self._notices = {"sessionReplaced": "The agent had lost its session. A new one was given the conversation."}
        elif (parent := state.memo.get(FORK_OF)) and await self._fork(session, setup | {"sessionId": parent}):
            return None
        return await session.open("session/new", setup)

    async def _fork(self, session: AgentSession, setup: Json) -> bool:
        """Tried once, since the parent moves on. The hand-over that was asked for with it is the fallback."""
        self._state.remember(FORK_OF, None)
        if not session.connection.offers("sessionCapabilities", "fork"):
            return False
        try:
            await session.open("session/fork", setup)
        except RpcError:
            return False
        self._state.remember(SESSION, session.id)
        self._state.remember(HAND_OVER, None)
        return True


def _detached() -> None:
    raise HostError("refused", "This session has been closed")


def _in_context(problem: HostError, first: HostError | None) -> HostError:
    if first is None:
        return problem
    return HostError(problem.code, f"{problem.message} (while recovering from: {first.message})", problem.login)
