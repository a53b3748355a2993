"""`threadhost lsp --connect URL`: the relay, with a websocket in place of the host's socket."""

import asyncio
import contextlib
import json
import os
import socket
import ssl
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import anyio
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidMessage, WebSocketException

from threadhost.errors import HostError
from threadhost.remote import tokens, websocket
from threadhost.remote.urls import websocket_url

Copy = Callable[[socket.socket], None]
# The names that versions of OpenSSL have for an answer in plain text.
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")


def run(
    url: str, frontend: str, options: dict[str, Any], token_file: str | None, ca_file: str | None, copy: Copy
) -> int:
    """`copy` joins stdio to a socket until that ends. Returns the exit status."""
    try:
        anyio.run(_relay, url, frontend, options, _token(token_file), ca_file, copy)
    except HostError as problem:
        print(f"threadhost: {problem.message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0


def _token(token_file: str | None) -> str:
    if token_file:
        return tokens.read(os.path.expanduser(token_file))
    if token := os.environ.get("THREADHOST_TOKEN"):
        return tokens.checked(token, "THREADHOST_TOKEN")
    raise HostError("badConfig", "--connect needs the listener's token: set THREADHOST_TOKEN, or give --token-file")


async def _relay(url: str, frontend: str, options: dict[str, Any], token: str, ca_file: str | None, copy: Copy) -> None:
    link = await _open_websocket(url, frontend, options, token, ca_file)
    ours, stdio = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    copying = asyncio.get_running_loop().run_in_executor(None, _copy_and_close, copy, stdio)
    try:
        await websocket.carry(link, reader, writer)
    except ConnectionClosedOK:
        pass
    except (ConnectionClosed, TimeoutError) as error:
        raise HostError("refused", f"Lost the link to {url}: {websocket.explain(error)}") from None
    finally:
        await copying


def _copy_and_close(copy: Copy, stdio: socket.socket) -> None:
    copy(stdio)
    with contextlib.suppress(OSError):
        stdio.shutdown(socket.SHUT_RDWR)


async def _open_websocket(
    url: str, frontend: str, options: dict[str, Any], token: str, ca_file: str | None
) -> ClientConnection:
    base = websocket_url(url, "--connect")
    query = urlencode({"options": json.dumps(options)}) if options else ""
    address = base._replace(path=f"{base.path.rstrip('/')}/{frontend}", query=query).geturl()
    tls = websocket.client_tls(ca_file) if base.scheme == "wss" else None
    try:
        return await connect(address, **websocket.connect_options(token, tls))
    except (OSError, ValueError, WebSocketException) as error:
        raise HostError("refused", f"Cannot connect to {url}: {_why_not(error, tls is not None)}") from None


def _why_not(error: BaseException, tried_tls: bool) -> str:
    """A listener of the other kind only hangs up, or answers in a way that OpenSSL describes in its own terms."""
    hung_up = isinstance(error, ConnectionResetError | InvalidMessage)
    if tried_tls and (hung_up or (type(error) is ssl.SSLError and error.reason in _NOT_TLS)):
        return "it did not answer in TLS. If `serve` has no --tls-cert, use ws://"
    if hung_up:
        return "it gave no websocket handshake. Is `serve` running? If it has --tls-cert, use wss://"
    return websocket.explain(error)
