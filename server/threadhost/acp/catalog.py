"""Which agents there are, and where their programs come from."""

import os.path
import shutil
import sys
from collections.abc import Mapping

from attrs import field, frozen

from threadhost.acp.node import first_on_path, managed_node
from threadhost.acp.profiles import profile_for
from threadhost.config import AgentConfig, Config
from threadhost.errors import HostError

# The host's own secrets, and the mark of a Claude Code shell, inside which Claude may refuse to start.
WITHHELD = frozenset({"CLAUDECODE", "ZED_HELIX_TOKEN", "THREADHOST_TOKEN"})


@frozen
class Package:
    name: str
    version: str
    node: int

    @property
    def pinned(self) -> str:
        return f"{self.name}@{self.version}"


@frozen
class Agent:
    """`package` provides the program when it is not on PATH."""

    name: str
    command: list[str]
    package: Package | None = None
    config: AgentConfig = field(factory=AgentConfig)

    def environment(self, client: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in client.items() if name not in WITHHELD} | self.config.env

    def program(self, env: Mapping[str, str]) -> str | None:
        return find_program(os.path.expanduser(self.command[0]), env)

    def why_unavailable(self, env: Mapping[str, str]) -> str | None:
        if self.program(env):
            return None
        if not self.package:
            return f"{self.command[0]} was not found. Check agents.{self.name}.command in config.toml, and PATH."
        if (find_program("node", env) and find_program("npx", env)) or managed_node(self.package.node, env):
            return None
        return (
            f"{self.command[0]} is not on PATH, and Node.js is missing, so it cannot be installed. "
            f"Install Node.js {self.package.node} or later, with npm."
        )

    def login_command(self, env: Mapping[str, str]) -> list[str] | None:
        """Known without starting the agent, for the built-in ones."""
        if not self.package:
            return None
        through_npx = ["npx", "--yes", self.package.pinned, *self.command[1:]]
        login = profile_for(self.name).login(self.command if self.program(env) else through_npx)
        if login and (node := managed_node(self.package.node, env)):  # the one on PATH may be too old
            return ["env", f"PATH={first_on_path(node, env)['PATH']}", *login]
        return login


BUILT_IN = {
    agent.name: agent
    for agent in (
        Agent("claude", ["claude-agent-acp"], Package("@agentclientprotocol/claude-agent-acp", "0.101.0", 22)),
        Agent("codex", ["codex-acp"], Package("@agentclientprotocol/codex-acp", "2.13.0", 20)),
        Agent("gemini", ["gemini", "--acp"], Package("@google/gemini-cli", "0.72.0", 20)),
        Agent("opencode", ["opencode", "acp"], Package("opencode-ai", "1.19.5", 20)),
        Agent("demo", [sys.executable, "-P", "-m", "threadhost.demo"]),
    )
}


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=env.get("PATH", os.defpath))


def agent_names(config: Config) -> list[str]:
    return list(BUILT_IN | config.agents)


def agent_named(name: str, config: Config) -> Agent:
    own = config.agents.get(name, AgentConfig())
    if own.command:
        return Agent(name, own.command, config=own)
    if built_in := BUILT_IN.get(name):
        return Agent(name, built_in.command, built_in.package, own)
    if name in config.agents:
        raise HostError("badConfig", f"agents.{name}.command is missing from config.toml")
    raise HostError("notFound", f"No agent is named {name!r}. There are: {', '.join(agent_names(config))}")
