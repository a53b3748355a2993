"""The recovery ladder: keeps one thread supplied with a working session, whatever its agent does.

1. A wedged session gets the prompt again, and then is closed and reloaded.
2. A dead engine is reloaded. A frozen agent is killed.
3. A lost session is replaced, and the new one is handed the conversation.
4. A start has a deadline, and an agent that crashes at each start is paused.
"""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal, Protocol

from threadhost.agents import failures
from threadhost.agents.catalog import agent_named
from threadhost.agents.connection import Connection, first_of
from threadhost.agents.launcher import Launcher
from threadhost.agents.opening import Start, starting
from threadhost.agents.scribe import Scribe
from threadhost.agents.session import Ignored, Session
from threadhost.agents.settings import CHOICES, Settings
from threadhost.config import ConfigFile
from threadhost.problems import Problem, as_problem
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request
from threadhost.threads.journal import Journal
from threadhost.threads.model import Json, Turn

SESSION = "session"  # memo: the agent's id for this thread's session
FORK_OF = "forkOf"  # memo: the session to fork at the first start
HAND_OVER = "handOver"  # memo: the agent has yet to be given the conversation so far

WEDGE_PAUSE = 0.5

Step = Literal["retry", "reload", "replace"]


class Owner(Protocol):
    """What the ladder needs of the thread that it serves."""

    def capabilities(self) -> Json: ...
    def session_setup(self, connection: Connection) -> Json: ...
    def on_request(self, request: Request) -> Any: ...
    def on_notification(self, method: str, params: Json) -> None: ...
    def on_agent_gone(self) -> None: ...
    def compose(self, turn: Turn) -> list[Json]: ...


class Ladder:
    def __init__(self, journal: Journal, scribe: Scribe, owner: Owner, config: ConfigFile, launcher: Launcher) -> None:
        self.session: Session | None = None
        self._journal = journal
        self._scribe = scribe
        self._owner = owner
        self._config = config
        self._launcher = launcher
        self._starting: asyncio.Task[Session | Problem] | None = None
        self._earlier_work: set[asyncio.Task[Any]] = set()
        self._notices: dict[str, str] = {}
        self._lost: str | None = None
        self._replaced = False

    async def play(self, turn: Turn, env: Mapping[str, str], stop: asyncio.Future[None]) -> Json:
        """The agent's answer to the turn's prompt; empty if `stop` came first. Raises Problem."""
        first: Problem | None = None
        tried: set[Step] = set()
        while True:
            try:
                session = await self.ready(env, stop)
                await self.apply_choices(stop)
                answer = await self._prompt(session, turn, stop) if session and not stop.done() else {}
                if answer and tried == {"retry"}:
                    self._journal.notice(
                        turn.id, "promptRetried", "The agent was stuck, and took the prompt at the second try."
                    )
                return answer
            except Problem as failed_step:
                raise _in_context(failed_step, first) from None
            except RpcError as error:
                assert session
                problem = session.connection.problem(error)
                may_resend = not (self._scribe.spoke or stop.done())
                step = self._climb(session, error, may_retry=may_resend and "retry" not in tried)
                if step is None or step in tried or not may_resend:
                    raise _in_context(problem, first) from None
                if step == "retry":
                    await asyncio.wait([stop], timeout=WEDGE_PAUSE)
                tried.add(step)
                first = first or problem

    def _climb(self, session: Session, error: RpcError, may_retry: bool) -> Step | None:
        """Prepare for the next prompt after a refused one. Returns the step taken, if it may help this prompt too."""
        disowned = failures.disowns(error, session.id)
        if disowned and session.loaded and session.prompts == 1:
            self._lost = session.id
            self.release()
            return "replace"
        if failures.is_wedge(error):
            if may_retry:
                return "retry"
            self._recover("sessionReset")
            return "reload"
        if disowned or failures.engine_is_gone(error):
            self._recover("agentRestarted")
            return "reload"
        if failures.needs_login(error):
            self.release()  # a new process reads the new credentials
        return None

    async def _prompt(self, session: Session, turn: Turn, stop: asyncio.Future[None]) -> Json:
        journal = self._journal
        if self._replaced:
            journal.remember(HAND_OVER, True)
        # Only now, since most agents cannot load a session that has had no prompt.
        journal.remember(SESSION, session.id)
        for code, text in self._notices.items():
            journal.notice(turn.id, code, text)
        self._notices, self._replaced = {}, False
        blocks = self._owner.compose(turn)
        self._scribe.begin(turn)
        try:
            return await session.prompt(blocks, stop, lambda: self._config.latest().timeouts.cancel)
        except Ignored:
            self.release(kill=True)
            journal.notice(
                turn.id, "agentKilled", "The agent ignored the cancel and was stopped. It resumes at the next prompt."
            )
            return {}

    async def apply_choices(self, stop: asyncio.Future[None] | None = None) -> None:
        """Pass the user's mode and options on to a live session. A new session gets them as it starts."""
        if self.session and CHOICES in self._journal.memo:
            await self.session.apply_choices(self._config.latest().timeouts.start, stop)

    async def ready(self, env: Mapping[str, str], stop: asyncio.Future[None] | None = None) -> Session | None:
        """A live session; None if `stop` came first, and then the start goes on for the next turn."""
        while not (stop and stop.done()):
            if self.session and self.session.connection.alive:
                return self.session
            start = self.start(env)
            await first_of(start, stop)
            if start.cancelled():
                raise Problem("refused", "The agent was released while it started.")
            if start.done() and not (stop and stop.done()):
                if isinstance(outcome := start.result(), Problem):
                    raise outcome
                return outcome
        return None

    def start(self, env: Mapping[str, str]) -> asyncio.Task[Session | Problem]:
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
            self._outlive(self._starting)
        session, self.session, self._starting = self.session, None, None
        if session:
            session.detached, self._scribe.turn = True, None
            self._owner.on_agent_gone()
            if kill:
                session.connection.end()
            self._outlive(asyncio.create_task(session.close(self._config.latest().timeouts.cancel)))

    async def released(self) -> None:
        self.release()
        if self._earlier_work:
            await asyncio.wait(self._earlier_work)

    def _outlive(self, task: asyncio.Task[Any]) -> None:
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

    async def _start(self, env: Mapping[str, str], predecessors: set[asyncio.Task[Any]]) -> Session | Problem:
        journal, owner, crashes = self._journal, self._owner, self._launcher.crashes
        session = Session(Settings(journal), self._scribe, owner.on_notification)
        try:
            config = self._config.usable()
            agent = agent_named(journal.thread.agent, config)
            crashes.refuse_loop(journal.thread.id, agent)
            journal.update_thread(activity="starting")
            if predecessors:
                await asyncio.wait(predecessors)  # a session takes one writer
            start = Start(
                agent=agent,
                cwd=journal.thread.cwd,
                env=env,
                seconds=config.timeouts.start,
                capabilities=owner.capabilities(),
                on_request=lambda request: _detached() if session.detached else owner.on_request(request),
                on_notification=session.on_notification,
                on_activity=lambda activity: journal.update_thread(activity=activity),
            )
            async with starting(self._launcher, start) as session.connection:
                await self._open(session)
                if lost := await session.settings.restore(session.connection, session.id, journal.thread):
                    self._notices["settingsLost"] = f"The agent no longer offers {', '.join(lost)}."
        except Exception as error:
            problem = as_problem(error)
            if problem.code == "agentExited":
                crashes.note(journal.thread.id, agent, problem)
            return problem
        finally:
            journal.update_thread(activity=None)
        crashes.forget(journal.thread.id)
        self.session = session
        session.connection.ended.add_done_callback(lambda _: self._on_exit(session))
        return session

    def _on_exit(self, session: Session) -> None:
        if session is self.session:
            self._recover("agentRestarted")

    async def _open(self, session: Session) -> None:
        journal, connection = self._journal, session.connection
        setup = {"cwd": journal.thread.cwd} | self._owner.session_setup(connection)
        self._replaced = False
        if earlier := journal.memo.get(SESSION):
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
        elif (parent := journal.memo.get(FORK_OF)) and await self._fork(session, setup | {"sessionId": parent}):
            return None
        return await session.open("session/new", setup)

    async def _fork(self, session: Session, setup: Json) -> bool:
        """Tried once, since the parent moves on. The hand-over that was asked for with it is the fallback."""
        self._journal.remember(FORK_OF, None)
        if not session.connection.offers("sessionCapabilities", "fork"):
            return False
        try:
            await session.open("session/fork", setup)
        except RpcError:
            return False
        self._journal.remember(SESSION, session.id)
        self._journal.remember(HAND_OVER, None)
        return True


def _detached() -> None:
    raise Problem("refused", "This session has been closed")


def _in_context(problem: Problem, first: Problem | None) -> Problem:
    if first is None:
        return problem
    return Problem(problem.code, f"{problem.message} (while recovering from: {first.message})", problem.login)
