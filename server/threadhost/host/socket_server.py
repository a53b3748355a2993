"""The host's socket: a line of greeting each way, and then one of the frontends."""

import asyncio
import contextlib
import json
import os
import socket
from typing import Any

import anyio

from threadhost import __version__
from threadhost.api import Api
from threadhost.api.status import host_status
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.hello import Hello
from threadhost.host import serving
from threadhost.host.frontends import FRONTENDS
from threadhost.host.upgrade import Upgrade
from threadhost.host.web import WebSwitch
from threadhost.platform.stdio import borrowed_stdio
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import open_tasks

HELLO_BYTES = 4 * 1024 * 1024
HELLO_SECONDS = 30
_FRONTENDS = FRONTENDS | {"serve": serving.serve}


class SocketServer:
    """Accepts clients until `stopping` is set. A host in the foreground is its manager's to restart."""

    def __init__(self, api: Api, web: WebSwitch, foreground: bool) -> None:
        self.stopping = asyncio.Event()
        self.listeners: asyncio.Queue[socket.socket] = asyncio.Queue()  # further sockets to accept from
        self._api = api
        self._web = web
        self._upgrade = Upgrade(api, foreground, self.stopping)

    async def serve(self, listener: socket.socket) -> None:
        """Returns once every thread has been closed, and then every client."""
        changed = self._upgrade.thread_changed
        async with open_tasks() as tasks:

            def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
                if tasks.closed:
                    writer.close()
                else:
                    tasks.start(self._admit(BufferedStream(reader, writer)))

            async def listen(sock: socket.socket) -> None:
                with contextlib.ExitStack() as servers:
                    while True:
                        server = await asyncio.start_unix_server(accept, sock=sock, limit=HELLO_BYTES, backlog=256)
                        servers.callback(server.close)
                        sock = await self.listeners.get()

            tasks.start(listen(listener))
            with self._api.threads.listening(on_changed=changed, on_deleted=changed):
                await self.stopping.wait()
                await self._api.threads.close()  # first, so that clients still hear how their turns ended

    async def _admit(self, stream: BufferedStream) -> None:
        # A ConnectionError is a relay that left before it had lent its stdio.
        with contextlib.closing(stream), contextlib.suppress(ConnectionError):
            if hello := await _read_hello(stream):
                await self._serve(stream, hello)

    async def _serve(self, stream: BufferedStream, hello: Hello) -> None:
        reply: dict[str, Any] = {"notice": notice} if (notice := self._upgrade.notice_for(hello)) else {}
        if hello.face == "status":
            _reply(stream, **reply, status=host_status(self._api))
        elif hello.face == "stop":
            os.dup(stream.writer.get_extra_info("socket").fileno())  # so that it closes only with the process
            _reply(stream)
            self.stopping.set()
        elif self.stopping.is_set():
            return  # with no reply the client tries again, and starts our successor
        elif hello.face == "web":
            _reply(stream, **reply, **await self._web.answer(hello))
        elif frontend := _FRONTENDS.get(hello.face):
            _reply(stream, **reply, borrowsStdio=hello.lends_stdio, leavesNotes=True)
            lent = borrowed_stdio(stream, hello.replay_bytes) if hello.lends_stdio else None
            async with lent or contextlib.nullcontext(stream) as talk:
                await frontend(talk, hello, self._api)
        else:
            _reply(stream, error=f"The running host ({__version__}) has no frontend named {hello.face!r}")


async def _read_hello(stream: BufferedStream) -> Hello | None:
    try:
        with anyio.fail_after(HELLO_SECONDS):
            # Not jsontext: an environment's stray bytes travel as lone surrogates, and must arrive.
            return WIRE.load(json.loads(await stream.reader.readline()), Hello)
    except (OSError, ValueError, RecursionError, HostError):
        _reply(stream, error="The first line must be a threadhost greeting")
        return None


def _reply(stream: BufferedStream, **fields: Any) -> None:
    stream.write(json.dumps(fields).encode() + b"\n")
