"""The host's socket: a line of greeting each way, and then one of the frontends."""

import asyncio
import contextlib
import json
import logging
import os
import re
import time
from typing import Any

from threadhost import __version__, paths
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.host.wiring import FRONTENDS
from threadhost.platform.stdio import borrowed_stdio
from threadhost.rpc.stream import BufferedStream
from threadhost.services import Hello, Services

log = logging.getLogger(__name__)

HELLO_BYTES = 4 * 1024 * 1024
HELLO_SECONDS = 30
# Lets clients read a turn's end, and start the next, before an outdated host leaves.
RETIRE_DELAY = 2.0


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]


class SocketServer:
    """`stopping` is set when the host should end. A host in the foreground is its manager's to restart."""

    def __init__(self, services: Services, foreground: bool) -> None:
        self.stopping = asyncio.Event()
        self._services = services
        self._foreground = foreground
        self._started_at = time.time()
        self._connections: set[asyncio.Task[Any]] = set()
        self._retiring = False

    async def admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task, stream = asyncio.current_task(), BufferedStream(reader, writer)
        assert task
        self._connections.add(task)
        try:
            if hello := await self._read_hello(stream):
                await self._serve(stream, hello)
        except asyncio.CancelledError:
            pass  # the host is stopping; asyncio would log this task's cancellation as an error
        except ConnectionError:
            pass  # a relay left before it had lent its stdio
        except Exception:
            log.exception("A connection failed")
        finally:
            self._connections.discard(task)
            stream.close()

    async def close(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _read_hello(self, stream: BufferedStream) -> Hello | None:
        try:
            async with asyncio.timeout(HELLO_SECONDS):
                # Not jsontext: an environment's stray bytes travel as lone surrogates, and must arrive.
                return WIRE.load(json.loads(await stream.reader.readline()), Hello)
        except (OSError, ValueError, RecursionError, HostError):
            _reply(stream, error="The first line must be a threadhost greeting")
            return None

    async def _serve(self, stream: BufferedStream, hello: Hello) -> None:
        reply: dict[str, Any] = {}
        if _release(hello.version) > _release(__version__):
            reply["notice"] = self._outdated(hello)
        if hello.face == "status":
            _reply(stream, **reply, status=self._status())
        elif hello.face == "stop":
            os.dup(stream.writer.get_extra_info("socket").fileno())  # so that it closes only with the process
            _reply(stream)
            self.stopping.set()
        elif self.stopping.is_set():
            return  # with no reply the client tries again, and starts our successor
        elif frontend := FRONTENDS.get(hello.face):
            _reply(stream, **reply, borrowsStdio=hello.lends_stdio)
            async with borrowed_stdio(stream) if hello.lends_stdio else contextlib.nullcontext(stream) as talk:
                await frontend(talk, hello, self._services)
        else:
            _reply(stream, error=f"The running host ({__version__}) has no frontend named {hello.face!r}")

    def _outdated(self, hello: Hello) -> str:
        older = f"The running host is version {__version__}, and this command is {hello.version}."
        if self._foreground:
            return f"{older} Restart `threadhost serve` to replace it."
        threads = self._services.threads
        if hello.face not in ("status", "stop", "mcp"):
            self._retire_if_idle()
            if not self._retiring:
                self._retiring = True
                threads.on_changed.append(self._retire_soon)
                threads.on_deleted.append(self._retire_soon)
        return f"{older} It will be replaced once no turn is running."

    def _retire_soon(self, _: object) -> None:
        asyncio.get_running_loop().call_later(RETIRE_DELAY, self._retire_if_idle)

    def _retire_if_idle(self) -> None:
        if not self._services.threads.running:
            log.info("Making way for a newer version")
            self.stopping.set()

    def _status(self) -> dict[str, Any]:
        services, threads = self._services, self._services.threads
        status = {
            "pid": os.getpid(),
            "version": __version__,
            "startedAt": round(self._started_at, 3),
            "home": paths.state_dir(),
            "log": paths.log_file(),
            "threads": threads.reader.count(),
            "running": len(threads.running),
            "agents": threads.context.launcher.running,
            "clients": len(threads.clients),
            "tasks": len(asyncio.all_tasks()),
        }
        extras = {name: value for name, read in services.status.items() if (value := read()) is not None}
        return status | extras | ({"warnings": services.warnings} if services.warnings else {})


def _reply(stream: BufferedStream, **fields: Any) -> None:
    stream.write(json.dumps(fields).encode() + b"\n")
