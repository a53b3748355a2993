"""A scratch installation whose host runs on a thread of the test process."""

import asyncio
import contextlib
import logging
import os
import socket
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from unittest import mock

from attrs import evolve

from support.clock import AdjustableLoop, Clock
from support.direct_connection import DirectConnection
from support.fake_launcher import FakeLauncher, FakeProcess
from support.host import Host
from support.orchestrator import Orchestrator, sandbox
from support.waiting import PATIENCE, alive
from threadhost import paths, relay_flags
from threadhost.codec import WIRE
from threadhost.config.sync import SyncConfig
from threadhost.frontends.helix.settings import resolve
from threadhost.host.serve_request import ServeRequest
from threadhost.host.socket_server import SocketServer
from threadhost.host.web import open_web
from threadhost.host.wiring import open_host
from threadhost.store.database import Database


class HostThread:
    """One run of the host, from opening the store to closing it."""

    def __init__(self, home: Path, launcher: FakeLauncher) -> None:
        self.loop = AdjustableLoop()
        self._home, self._launcher = home, launcher
        self._ready: Future[SocketServer] = Future()
        self._ended: Future[None] = Future()
        threading.Thread(target=self._run, name="host", daemon=True).start()
        self._server = self._ready.result(PATIENCE)

    def stop(self) -> None:
        """Raises whatever the host did."""
        if not self._ended.done():
            self.loop.call_soon_threadsafe(self._server.stopping.set)
        self._ended.result(PATIENCE)

    def _run(self) -> None:
        address = self._home / paths.SOCKET_NAME
        try:
            with (
                socket.create_server(str(address), family=socket.AF_UNIX, backlog=256) as listener,
                contextlib.closing(Database(self._home)) as database,
                asyncio.Runner(loop_factory=lambda: self.loop) as runner,
            ):
                runner.run(self._serve(database, listener))
            address.unlink(missing_ok=True)
        except BaseException as error:
            (self._ended if self._ready.done() else self._ready).set_exception(error)
        else:
            self._ended.set_result(None)

    async def _serve(self, database: Database, listener: socket.socket) -> None:
        async with open_host(database, str(self._home / "config.toml"), self._launcher) as api, open_web(api) as web:
            self._ready.set_result(server := SocketServer(api, web, foreground=False))
            await server.serve(listener)


class InProcessHost(Host):
    """Editors connect straight to the host's socket, and the scripted agent has no process. Commands still have one.

    As a real host does, it starts with the first client and keeps ``env`` as it was then. While it runs, that is the
    test process's environment too, so there can be only one at a time.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._fakes: dict[int, FakeProcess] = {}
        self._thread: HostThread | None = None
        self._cleanup = contextlib.ExitStack()

    @property
    def clock(self) -> Clock:
        self.expect_client()
        return Clock(self._thread.loop)

    def expect_client(self) -> None:
        if self._thread:
            return
        assert not self._has_process(), "A program has started a real host. Call host.expect_client() before it."
        kept = {name: value for name, value in os.environ.items() if name.startswith(("THREADHOST_TEST", "PYTEST"))}
        self._cleanup.enter_context(mock.patch.dict(os.environ, kept | self.env, clear=True))
        self._cleanup.enter_context(_logging_to(self.home / "host.log"))
        self._thread = HostThread(self.home, FakeLauncher(self.home, self._fakes))

    def start(self, command: list[str], env: dict[str, str], cwd: Path) -> Any:
        self.expect_client()
        program, frontend, *arguments = command
        if program != Host.program or "--connect" in arguments:
            return super().start(command, env, cwd)
        return DirectConnection(self.home, frontend, relay_flags.parse(frontend, arguments), env, cwd)

    def cli(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
        assert arguments[:1] != ("stop",), "`threadhost stop` waits for a process to end. Use host.stop()."
        self.expect_client()
        return super().cli(*arguments, **options)

    def serve(self, orchestrator: Orchestrator, port: int | None = None, helix: bool = False) -> None:
        self.expect_client()
        env = self.env | sandbox(port or orchestrator.port)
        sync = resolve(SyncConfig(folder=str(self.workspace)), env, SyncConfig())
        zed_settings = str(self.root / ".config/zed/settings.json") if helix else None
        request = ServeRequest(sync=evolve(sync, zed_settings=zed_settings), approve="all" if helix else None)
        self._cleanup.callback(DirectConnection(self.home, "serve", WIRE.dump(request), env, self.workspace).kill)
        orchestrator.one("agent_ready")

    def stop(self) -> None:
        thread, self._thread = self._thread, None
        with self._cleanup:
            if thread:
                thread.stop()
            elif self._has_process():
                super().cli("stop")

    def agent_alive(self, pid: int) -> bool:
        return self._fakes[pid].status is None if pid in self._fakes else alive(pid)

    def pid(self) -> int:
        raise AssertionError("This host has no process of its own. Mark the test with @pytest.mark.processes.")

    def close(self) -> None:
        for process in self.served:
            process.kill()  # before the host goes, or it would take its place
        super().close()
        assert not any(map(self.agent_alive, self._fakes)), "the host stopped and left an agent running"

    def _has_process(self) -> bool:
        return (self.home / paths.SOCKET_NAME).exists()


@contextlib.contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler, ours = logging.FileHandler(path, encoding="utf-8"), logging.getLogger("threadhost")
    logging.getLogger().addHandler(handler)
    ours.setLevel(logging.INFO)
    try:
        yield
    finally:
        ours.setLevel(logging.NOTSET)
        logging.getLogger().removeHandler(handler)
        handler.close()
