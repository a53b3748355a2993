"""Starting an agent within the start time-out, for a thread or for a single use."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, Literal

import anyio
from attrs import field, frozen

from threadhost.acp.catalog import Agent
from threadhost.acp.connection import AgentConnection, refuse
from threadhost.acp.launcher import Launcher
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.thread import Activity, TurnError
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request
from threadhost.tasks import open_tasks


@frozen(kw_only=True)
class Start:
    agent: Agent
    cwd: str
    env: Mapping[str, str]
    seconds: float
    on_notification: Callable[[str, Json], None]
    on_request: Callable[[Request], Any] = refuse
    on_activity: Callable[[Activity], None] = lambda _: None
    capabilities: Json = field(factory=dict)


@contextlib.asynccontextmanager
async def running_agent(launcher: Launcher, start: Start) -> AsyncIterator[AgentConnection]:
    """An agent's process, which lives as long as the body. Leaving waits for its end, even when cancelled."""
    agent, env = start.agent, start.agent.environment(start.env)
    command = await launcher.command(agent, env, lambda: start.on_activity("installing"))
    start.on_activity("starting")
    async with open_tasks() as tasks:
        process = await launcher.spawn(command, start.cwd, env)
        connection = AgentConnection(agent, command, env, process, tasks, start.on_request, start.on_notification)
        try:
            yield connection
        finally:
            connection.end()
            with anyio.CancelScope(shield=True):
                await connection.ended.wait()


@contextlib.asynccontextmanager
async def starting(launcher: Launcher, start: Start, connection: AgentConnection) -> AsyncIterator[None]:
    """Initialize the agent. The body shares the start's time-out, and each failure becomes a HostError."""
    agent = start.agent
    try:
        with anyio.fail_after(start.seconds):
            await connection.initialize(start.capabilities)
            yield
    except RpcError as error:
        raise connection.problem(error) from None
    except TimeoutError:
        raise HostError(
            "agentStartTimeout",
            f"{agent.name} did not start within {start.seconds:g} s. Run `threadhost doctor`, check the MCP "
            "servers that it loads, or raise timeouts.start in config.toml.",
        ) from None
    except HostError as error:
        died = error.code == "agentExited" and not connection.info
        if died and agent.package and (fault := await launcher.node_fault(agent.package, agent.environment(start.env))):
            raise HostError("agentUnavailable", f"{fault} {error}", detail=error.detail) from None
        raise


@contextlib.asynccontextmanager
async def temporary_agent(launcher: Launcher, start: Start) -> AsyncIterator[AgentConnection]:
    """An initialized agent that lives only as long as the body."""
    async with running_agent(launcher, start) as connection:
        async with starting(launcher, start, connection):
            yield connection
        connection.end(gently=True)


@frozen(kw_only=True)
class AgentCheck:
    login: Literal["ok", "required", "unknown"]
    name: str | None = None
    version: str | None = None
    start_ms: int | None = None
    error: TurnError | None = None


async def check(launcher: Launcher, agent: Agent, cwd: str, env: Mapping[str, str], seconds: float) -> AgentCheck:
    """Start the agent and a session, and send no prompt."""
    info: Json = {}
    auth: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
    began = time.monotonic()

    def restart_clock(_: Activity) -> None:
        nonlocal began
        began = time.monotonic()

    def on_notification(method: str, params: Json) -> None:
        if method.endswith("auth/status_update") and not auth.done():
            auth.set_result(an_object(params.get("authStatus")))

    start = Start(
        agent=agent, cwd=cwd, env=env, seconds=seconds, on_notification=on_notification, on_activity=restart_clock
    )
    error = start_ms = None
    try:
        async with temporary_agent(launcher, start) as connection:
            info = connection.info
            await connection.call_logged_in("session/new", {"cwd": cwd, "mcpServers": []})
            start_ms = round((time.monotonic() - began) * 1000)
            if connection.profile.name == "claude":
                # Claude opens a session without a login, and says so only here.
                await asyncio.wait([auth], timeout=min(5, seconds / 4))
                if auth.done() and auth.result().get("kind") == "none":
                    raise RpcError(-32000, "not logged in")
    except HostError as problem:
        error = TurnError.of(problem)
    return AgentCheck(
        login="required"
        if error and error.code == "authRequired"
        else "ok"
        if auth.done() and not error
        else "unknown",
        name=a_string(info.get("name")),
        version=a_string(info.get("version")),
        start_ms=start_ms,
        error=error,
    )
