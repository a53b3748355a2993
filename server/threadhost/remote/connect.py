"""`threadhost lsp --connect URL`: the relay, with a websocket in place of the host's socket."""

import asyncio
import contextlib
import json
import os
import socket
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, WebSocketException

from threadhost.problems import Problem
from threadhost.remote import tokens, wire
from threadhost.remote.urls import websocket_url

Copy = Callable[[socket.socket], None]


def run(url: str, face: str, options: dict[str, Any], token_file: str | None, ca_file: str | None, copy: Copy) -> int:
    """`copy` joins stdio to a socket until that ends. Returns the exit status."""
    try:
        asyncio.run(_relay(url, face, options, _token(token_file), ca_file, copy))
    except Problem as problem:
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
    raise Problem("badConfig", "--connect needs the listener's token: set THREADHOST_TOKEN, or give --token-file")


async def _relay(url: str, face: str, options: dict[str, Any], token: str, ca_file: str | None, copy: Copy) -> None:
    link = await _dial(url, face, options, token, ca_file)
    ours, stdio = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    copying = asyncio.create_task(asyncio.to_thread(_copy_and_close, copy, stdio))
    try:
        await wire.carry(link, reader, writer)
    except ConnectionClosedOK:
        pass
    except (ConnectionClosed, TimeoutError) as error:
        raise Problem("refused", f"Lost the link to {url}: {wire.explain(error)}") from None
    finally:
        await copying


def _copy_and_close(copy: Copy, stdio: socket.socket) -> None:
    copy(stdio)
    with contextlib.suppress(OSError):
        stdio.shutdown(socket.SHUT_RDWR)


async def _dial(url: str, face: str, options: dict[str, Any], token: str, ca_file: str | None) -> ClientConnection:
    base = websocket_url(url, "--connect")
    query = urlencode({"options": json.dumps(options)}) if options else ""
    address = base._replace(path=f"{base.path.rstrip('/')}/{face}", query=query).geturl()
    tls = wire.client_tls(ca_file) if base.scheme == "wss" else None
    try:
        return await connect(address, **wire.dial_options(token, tls))
    except (OSError, ValueError, WebSocketException) as error:
        raise Problem("refused", f"Cannot connect to {url}: {wire.explain(error)}") from None
