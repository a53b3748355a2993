"""From an agent's name to its running process, by way of npx if need be."""

import asyncio
import contextlib
import logging
import os.path
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import anyio

from threadhost.acp.catalog import Agent, Package, find_program
from threadhost.acp.crashes import Crashes
from threadhost.acp.node import first_on_path, managed_node, takes_node_from_path
from threadhost.errors import HostError
from threadhost.platform.descendants import kill_recorded
from threadhost.platform.process import Process

log = logging.getLogger(__name__)

INSTALL_SECONDS = 900
NODE_SECONDS = 30


class Launcher:
    def __init__(self, state_dir: Path) -> None:
        self.crashes = Crashes()
        self._registry = state_dir / "agents"
        self._registry.mkdir(exist_ok=True)
        self._installed = state_dir / "installed"  # a link to each program in npx's cache
        self._installing: dict[Package, asyncio.Lock] = defaultdict(asyncio.Lock)

    def kill_leftovers(self) -> None:
        """End the agents of a host that was killed, before any of them can share a session with ours."""
        for text in kill_recorded(list(self._registry.iterdir())).notices().values():
            log.info("Left by the last host. %s", text)

    @property
    def running(self) -> int:
        return sum(1 for _ in self._registry.iterdir())

    async def why_unavailable(self, agent: Agent, client_env: Mapping[str, str]) -> str | None:
        env = agent.environment(client_env)
        if reason := agent.why_unavailable(env):
            return reason
        return await self.node_fault(agent.package, env) if agent.package and not agent.program(env) else None

    async def command(self, agent: Agent, env: Mapping[str, str], on_install: Callable[[], None]) -> list[str]:
        if reason := await self.why_unavailable(agent, env):
            raise HostError("agentUnavailable", reason)
        program = agent.program(env)
        node = await self._other_node(agent.package, env) if agent.package else None
        if program is None:
            assert agent.package
            program = await self._install(agent, agent.package, first_on_path(node, env) if node else env, on_install)
        # Named here and not put on PATH, so that the agent's commands still get the project's own Node.
        return [*([node] if node and takes_node_from_path(program) else []), program, *agent.command[1:]]

    async def spawn(self, command: list[str], cwd: str, env: Mapping[str, str]) -> Process:
        if not os.path.isdir(cwd):
            raise HostError("agentUnavailable", f"The thread's folder no longer exists: {cwd}")
        return await Process.spawn(command, cwd, env, self._registry)

    async def node_fault(self, package: Package, env: Mapping[str, str]) -> str | None:
        """Why no Node at hand can run the package, if none can."""
        return None if managed_node(package.node, env) else await self._fault_on_path(package, env)

    async def _other_node(self, package: Package, env: Mapping[str, str]) -> str | None:
        """A version manager's node, if the one on PATH will not do."""
        if node := managed_node(package.node, env):
            with contextlib.suppress(HostError):  # a manager's shim fails while no version is chosen
                if find_program("npx", env) and not await self._fault_on_path(package, env):
                    return None
        return node

    async def _fault_on_path(self, package: Package, env: Mapping[str, str]) -> str | None:
        needed = f"{package.name} needs Node.js {package.node} or later"
        node = find_program("node", env)
        if node is None:
            return f"{needed}, and there is no node on PATH."
        version = await self._output([node, "--version"], env, NODE_SECONDS)
        major = re.match(r"v(\d+)", version)
        return f"{needed}, and {node} is {version}." if major and int(major[1]) < package.node else None

    async def _install(
        self, agent: Agent, package: Package, env: Mapping[str, str], on_install: Callable[[], None]
    ) -> str:
        """Have npx fill its cache and name the program there, which then runs with no npm in between."""
        link = self._installed / f"{agent.command[0]}@{package.version}"
        if not link.exists():
            on_install()
        async with self._installing[package]:
            if not link.exists():
                npx = [find_program("npx", env) or "npx", "--yes", "--prefer-offline", f"--package={package.pinned}"]
                output = await self._output([*npx, "-c", f"command -v {agent.command[0]}"], env, INSTALL_SECONDS)
                self._installed.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(output.rpartition("\n")[2])
            return os.readlink(link)

    async def _output(self, command: list[str], env: Mapping[str, str], seconds: float) -> str:
        # Not in the thread's folder, whose .npmrc or node_modules would then choose the program.
        process = await Process.spawn(command, str(self._registry), env, self._registry)
        try:
            with anyio.fail_after(seconds):
                output = await process.stream.reader.read()
                await process.exited.wait()
        except TimeoutError:
            raise HostError("agentUnavailable", f"`{' '.join(command)}` took over {seconds} s.") from None
        finally:
            await process.end(gently=False)
        if process.status:
            raise HostError("agentUnavailable", f"`{' '.join(command)}` {process.describe_exit()}")
        return output.decode(errors="replace").strip()
