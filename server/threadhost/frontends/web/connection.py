"""One browser's websocket, joined to an LSP frontend."""

import asyncio
import contextlib
import socket
import sys
from collections.abc import Awaitable, Callable

from aiohttp import WSMsgType, web

from threadhost import jsontext
from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.rpc import errors
from threadhost.rpc.framing import FramingError, HeaderFramer, Oversized
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import race


async def carry(
    link: web.WebSocketResponse,
    check: Callable[[Json], Awaitable[Json]],
    frontend: Callable[[BufferedStream], Awaitable[None]],
) -> None:
    """Runs until either side ends. Only what `check` gives reaches the frontend."""
    near, far = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=near)
    stream = BufferedStream(*await asyncio.open_connection(sock=far))

    async def pass_in(body: bytes | Oversized) -> None:
        message_id = None
        try:
            if isinstance(body, Oversized):
                message_id = body.id
                raise HostError("tooLarge", body.reason)
            if not isinstance(message := jsontext.loads(body), dict):
                raise ValueError("a message must be an object")
            message_id = message.get("id")
            writer.write(HeaderFramer.frame(jsontext.dumps(await check(message))))
        except (HostError, ValueError) as error:
            problem = error if isinstance(error, HostError) else HostError("invalidParams", f"Invalid message: {error}")
            refusal = {"code": errors.INVALID_REQUEST, "message": problem.message, "data": {"code": problem.code}}
            await link.send_bytes(
                HeaderFramer.frame(jsontext.dumps({"jsonrpc": "2.0", "id": message_id, "error": refusal}))
            )
        await writer.drain()

    async def inward() -> None:
        framer = HeaderFramer()
        async for received in link:
            if received.type is WSMsgType.ERROR:
                return
            for body in framer.feed(received.data.encode() if received.type is WSMsgType.TEXT else received.data):
                await pass_in(body)

    async def outward() -> None:
        framer = HeaderFramer(limit=sys.maxsize)
        while data := await reader.read(1 << 18):
            for body in framer.feed(data):
                assert isinstance(body, bytes)
                await link.send_bytes(HeaderFramer.frame(body))

    async def serve() -> None:
        with contextlib.closing(stream):
            await frontend(stream)
        await asyncio.Event().wait()  # until `outward` has passed on the rest

    try:
        with contextlib.suppress(ConnectionError, FramingError):
            await race(serve, inward, outward)
    finally:
        writer.transport.abort()
