"""What every websocket of ours shares: TLS, tokens, pings, and carrying a byte stream."""

import asyncio
import contextlib
import logging
import ssl
from typing import Any

import anyio
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import CloseCode
from websockets.protocol import Side

from threadhost.errors import HostError
from threadhost.tasks import race

PING_EVERY = 10.0
PING_PATIENCE = 20.0
_CHUNK = 1 << 16

# At DEBUG the library logs the handshake's headers, and so the token.
library_log = logging.getLogger("threadhost.websockets")
library_log.setLevel(logging.WARNING)


def client_tls(ca_file: str | None, verify: bool = True) -> ssl.SSLContext:
    """Trusts the system's authorities, and those in `ca_file`."""
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise HostError("badConfig", f"Cannot read certificates from {ca_file}: {error}") from None
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def connect_options(token: str | None, tls: ssl.SSLContext | None) -> dict[str, Any]:
    """For websockets' `connect`. Its own pings are off: they wait for ever behind a full send buffer."""
    return {
        "additional_headers": {"Authorization": f"Bearer {token}"} if token else {},
        "ssl": tls,
        "proxy": None,
        "compression": None,
        "ping_interval": None,
        "open_timeout": PING_PATIENCE,
        "close_timeout": 2,
        "logger": library_log,
    }


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, InvalidStatus) and error.response.status_code in (401, 403)


def explain(error: BaseException) -> str:
    """Why a link failed. It never repeats the peer's words, which might hold the token."""
    match error:
        case InvalidStatus(response=response) if is_refusal(error):
            return f"the token was refused (HTTP {response.status_code})"
        case InvalidStatus(response=response):
            return f"the server answered HTTP {response.status_code}"
        case ssl.SSLCertVerificationError():
            return f"the server's certificate is not trusted ({error.verify_message}); give its authority's CA file"
        case ConnectionClosed(rcvd=None, sent=sent) if sent:
            return f"the connection was closed: {sent.reason or sent.code}"
        case ConnectionClosed():
            return "the connection was closed"
        case TimeoutError():
            return "the other end stopped answering"
        case OSError() | HostError():
            return str(error) or "the connection was closed"
    return f"the server's answer is not a websocket handshake ({type(error).__name__})"


async def heartbeat(link: Connection, patience: float | None = None) -> None:
    """Runs until the link is closed, or raises TimeoutError once it is dead."""
    try:
        while True:
            await anyio.sleep(PING_EVERY)
            with anyio.fail_after(patience or PING_PATIENCE):
                await (await link.ping())
    except TimeoutError:
        link.transport.abort()
        raise


async def hang_up(link: Connection) -> None:
    """Close politely if that is quick. The library's own close waits for ever on a peer that does not read."""
    try:
        with anyio.move_on_after(2, shield=True):
            await link.close(CloseCode.GOING_AWAY)
    finally:
        link.transport.abort()


async def carry(link: Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copy bytes both ways. Raises ConnectionClosed or TimeoutError if the link ends before the stream does.

    A client ends its input with an empty message, and still gets what the host has to say.
    """

    async def inward() -> None:
        with contextlib.suppress(ConnectionError):
            while data := await link.recv(decode=False):
                writer.write(data)
                await writer.drain()
            writer.write_eof()
            await link.wait_closed()

    async def outward() -> None:
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(_CHUNK):
                await link.send(data)
            if link.protocol.side is Side.CLIENT:
                await link.send(b"")
                await anyio.sleep_forever()  # until `inward` has passed on the rest

    try:
        await race(lambda: heartbeat(link), inward, outward)
    finally:
        writer.close()
        await hang_up(link)
