"""Running the scripted agent on threads of the test process."""

import asyncio
import contextlib
import io
import itertools
import os
import signal
import socket
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

import anyio

from support.direct_connection import DirectConnection, SocketFile
from support.scripted.agent import Agent, Ended
from support.scripted.system import System
from support.scripts import AGENT
from threadhost import relay_flags
from threadhost.acp.launcher import Launcher
from threadhost.platform.descendants import Leftovers
from threadhost.platform.process import GRACE_SECONDS, Process, secrets_in
from threadhost.rpc.stream import BufferedStream

# Above any system's highest pid, so that a signal sent to one by mistake reaches nobody.
_pids = itertools.count(10_000_000)


class FakeSystem(System):
    def __init__(self, connection: socket.socket, env: Mapping[str, str], on_exit: Callable[[int], None]) -> None:
        stdio = SocketFile(connection)
        super().__init__(io.BufferedReader(stdio, 1 << 16), stdio, env, next(_pids))
        self.stderr = ""
        self.children: list[DirectConnection] = []
        self._on_exit = on_exit

    def write_stderr(self, text: str) -> None:
        self.stderr += text

    def start(self, command: list[str], env: Mapping[str, str]) -> DirectConnection:
        options = relay_flags.parse("mcp", command[command.index("mcp") + 1 :])
        self.children.append(DirectConnection(Path(env["THREADHOST_HOME"]), "mcp", options, env, env["PWD"]))
        return self.children[-1]

    def exit(self, code: int) -> None:
        self._on_exit(code)
        raise Ended


class _Output(asyncio.StreamReader):
    """A reader whose input can be diverted."""

    def __init__(self) -> None:
        super().__init__()
        self.on_data: Callable[[bytes], None] = super().feed_data
        self.closed = asyncio.Event()

    def feed_data(self, data: bytes) -> None:
        self.on_data(data)

    def feed_eof(self) -> None:
        super().feed_eof()
        self.closed.set()

    def set_exception(self, exc: BaseException) -> None:
        self.feed_eof()


class FakeProcess:
    """What the host sees of an agent that has no process."""

    keep_secret, redacted = Process.keep_secret, Process.redacted

    def __init__(self, stream: BufferedStream, connection: socket.socket, arguments: list[str], env) -> None:
        self.stream = stream
        self.status: int | None = None
        self.exited = asyncio.Event()
        self.cleared_up = False
        self.leftovers = Leftovers()
        self._loop, self._connection, self._lock = asyncio.get_running_loop(), connection, threading.Lock()
        self._system = FakeSystem(connection, env, self.exit)
        self.pid = self._system.pid
        self._secrets: list[str] = []
        self.keep_secret(secrets_in(env))
        self._agent = Agent(self._system, *arguments)
        self._agent.in_background(self._agent.run)

    def exit(self, status: int) -> None:
        """From any thread. Only the first status counts."""
        with self._lock:
            if self.status is not None:
                return
            self.status = status
            self._agent.ended.set()
            with contextlib.suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)
            self._agent.end()
            for child in self._system.children:
                child.kill()
            self._loop.call_soon_threadsafe(self.exited.set)

    def divert_output(self, to: Callable[[bytes], None]) -> None:
        self.stream.reader.on_data = to

    @property
    def last_output(self) -> str:
        return self.redacted(self._system.stderr)[-2000:].strip()

    def kill_descendants(self, is_wanted) -> bool:
        return False  # it has none

    async def end(self, gently: bool) -> None:
        with anyio.CancelScope(shield=True):
            if gently and not self._agent.deaf:
                with contextlib.suppress(OSError, RuntimeError), anyio.move_on_after(GRACE_SECONDS):
                    self.stream.writer.write_eof()
                    await self.exited.wait()
            self.exit(-signal.SIGKILL)
            await self.exited.wait()
            await self.stream.reader.closed.wait()
        self.stream.close()
        self.cleared_up = True

    def __del__(self) -> None:
        self._connection.close()


class FakeLauncher(Launcher):
    """Any other command than the scripted agent's still starts a process."""

    def __init__(self, state_dir: Path, fakes: dict[int, FakeProcess]) -> None:
        super().__init__(state_dir)
        self._fakes = fakes

    @property
    def running(self) -> int:
        return super().running + sum(not fake.cleared_up for fake in self._fakes.values())

    async def spawn(self, command: list[str], cwd: str, env: Mapping[str, str]):
        if command[1:2] != AGENT[1:] or not os.path.isdir(cwd):
            return await super().spawn(command, cwd, env)
        loop, (ours, theirs), output = asyncio.get_running_loop(), socket.socketpair(), _Output()
        transport, protocol = await loop.create_unix_connection(lambda: asyncio.StreamReaderProtocol(output), sock=ours)
        stream = BufferedStream(output, asyncio.StreamWriter(transport, protocol, output, loop))
        fake = FakeProcess(stream, theirs, command[2:], {**env, "PWD": cwd})
        self._fakes[fake.pid] = fake
        return fake
