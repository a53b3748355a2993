"""The chat's connection to the host, whose requests never hold up the keyboard."""

import asyncio
from collections.abc import Callable
from typing import Any

import anyio

from threadhost.cli.client import Client, HostGone, Refused
from threadhost.cli.output import Json


class Connection(Client):
    """Blocking, like any `Client`, until `serve` runs. From then on, use `request`."""

    def __init__(self, start: bool) -> None:
        self._replies: dict[int, tuple[asyncio.Future[Json], Callable[[Json], None] | None]] = {}
        self.closed = False
        super().__init__(attended=True, start=start)

    async def request(self, method: str, /, then: Callable[[Json], None] | None = None, **params: Any) -> Json:
        """`then` gets the result before the listener gets anything that followed it on the wire."""
        request_id, reply = next(self._ids), asyncio.get_running_loop().create_future()
        given = {key: value for key, value in params.items() if value is not None}
        self._replies[request_id] = reply, then
        try:
            self._send(id=request_id, method=f"threadhost/{method}", params=given)
            return dict(await reply)
        finally:
            del self._replies[request_id]

    async def serve(self) -> None:
        """Deliver all that the host sends, and return once it has gone."""
        try:
            while True:
                self.deliver()
                await anyio.wait_readable(self.socket)
                self.receive()
        except HostGone:
            for reply, _ in self._replies.values():
                if not reply.done():
                    reply.set_exception(HostGone())
        finally:
            self.closed = True
            self.socket.close()

    def _send(self, **message: Any) -> None:
        if self.closed:
            raise HostGone
        super()._send(**message)

    def _dispatch(self, message: Json) -> None:
        if "method" in message or message.get("id") not in self._replies:
            super()._dispatch(message)
            return
        reply, then = self._replies[message["id"]]
        if reply.done():
            return
        if "error" in message:
            reply.set_exception(Refused(message["error"]))
            return
        result = message.get("result") or {}
        if then:
            then(result)
        reply.set_result(result)


class WorkerClient(Client):
    """For the blocking code of other commands, run on a worker thread: its calls go over the chat's connection."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def call(self, method: str, /, **params: Any) -> Json:
        return anyio.from_thread.run(lambda: self._connection.request(method, **params))
