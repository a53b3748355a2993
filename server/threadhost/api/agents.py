"""Which agents can run."""

import contextlib
import os
from collections.abc import Callable, Iterator

from attrs import frozen

from threadhost.acp import startup
from threadhost.acp.catalog import agent_named, agent_names
from threadhost.acp.launcher import Launcher
from threadhost.acp.startup import AgentCheck
from threadhost.config import Config, ConfigFile
from threadhost.errors import HostError
from threadhost.runtime.clients import Client

__all__ = ["AgentCheck", "AgentInfo", "AgentsApi"]


@frozen(kw_only=True)
class AgentInfo:
    name: str
    default: bool
    available: bool
    reason: str | None = None


class AgentsApi:
    """The configured agents, apart from any thread."""

    def __init__(self, config: ConfigFile, launcher: Launcher) -> None:
        self._config = config
        self._launcher = launcher

    @property
    def default(self) -> str:
        return self._config.latest().default_agent

    @property
    def running(self) -> int:
        return self._launcher.running

    @property
    def mcp_server_names(self) -> list[str]:
        return list(self._config.latest().mcp_servers)

    @contextlib.contextmanager
    def configured_by(self, overlay: Callable[[Config], Config]) -> Iterator[None]:
        """Lay an orchestrator's agents and MCP servers over config.toml, for every thread."""
        self._config.overlay = overlay
        try:
            yield
        finally:
            self._config.overlay = None

    def has_login(self, client: Client, name: str) -> bool:
        """Whether the agent has a login command that this client could run."""
        try:
            return bool(client.env and agent_named(name, self._config.latest()).login_command(client.env))
        except HostError:
            return False  # starting the agent reports it, where the user will see it

    async def available(self, client: Client) -> list[AgentInfo]:
        config, agents = self._config.checked(), []
        for name in agent_names(config):
            try:
                reason = await self._launcher.why_unavailable(agent_named(name, config), client.env or os.environ)
            except HostError as error:
                reason = error.message
            default = name == config.default_agent
            agents.append(AgentInfo(name=name, default=default, available=not reason, reason=reason))
        return agents

    async def check(self, client: Client, name: str, cwd: str) -> AgentCheck:
        config = self._config.checked()
        agent, env = agent_named(name, config), client.env or os.environ
        return await startup.check(self._launcher, agent, cwd, env, config.timeouts.start)
