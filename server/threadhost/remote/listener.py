"""`threadhost serve --listen`: the LSP and ACP frontends over websockets, for those who hold the token."""

import asyncio
import contextlib
import hmac
import logging
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

import anyio
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.typing import Subprotocol

from threadhost import jsontext
from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.remote import websocket
from threadhost.remote.binding import checked_address, server_tls, url_of
from threadhost.remote.path_map import PathMap
from threadhost.remote.settings import ListenSettings
from threadhost.rpc.framing import MAX_HEADER, MAX_MESSAGE

log = logging.getLogger(__name__)

# Serves one client: the frontend's name, its options, and the stream.
Attach = Callable[[str, Json, asyncio.StreamReader, asyncio.StreamWriter], Coroutine[None, None, None]]

FRONTENDS = ("lsp", "acp")
# A page cannot set headers, so it offers these two subprotocols: ours, and the prefix with the token after it.
_SUBPROTOCOL = Subprotocol("threadhost")
_BEARER = "bearer."


@contextlib.asynccontextmanager
async def listening(settings: ListenSettings, attach: Attach) -> AsyncIterator[str]:
    """Yields the listener's URL once it accepts connections."""
    gate = _Listener(settings, attach)
    tls = server_tls(settings)
    try:
        address = await checked_address(settings)
        server = await serve(
            gate.serve,
            address,
            settings.port,
            ssl=tls,
            process_request=gate.admit,
            select_subprotocol=_subprotocol,
            compression=None,
            ping_interval=None,
            close_timeout=2,
            max_size=MAX_MESSAGE + MAX_HEADER,
            max_queue=4,
            server_header=None,
            logger=websocket.library_log,
        )
    except (OSError, UnicodeError) as error:
        raise HostError("refused", f"Cannot listen on {settings.host}:{settings.port}: {error}") from None
    port = next(iter(server.sockets)).getsockname()[1]
    try:
        yield url_of("wss" if tls else "ws", address, port)
    finally:
        server.close(close_connections=False)
        with anyio.move_on_after(4, shield=True):
            async with anyio.create_task_group() as group:
                for link in server.connections:
                    group.start_soon(websocket.hang_up, link)
            await server.wait_closed()


def _subprotocol(_: ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    return _SUBPROTOCOL if _SUBPROTOCOL in offered else None


def _target(request: Request) -> tuple[str, Json]:
    """The frontend and its options. Raises ValueError. Nothing else about a remote client is believed."""
    url = urlsplit(request.path)
    frontend = url.path.rpartition("/")[2]
    if frontend not in FRONTENDS:
        raise ValueError("the path must end in /lsp or /acp")
    options = jsontext.loads(parse_qs(url.query).get("options", ["{}"])[0])
    if not isinstance(options, dict) or not isinstance(options.get("agent", ""), str):
        raise ValueError("options must be an object, and its agent a string")
    PathMap.from_json(options.get("pathMap", []))
    return frontend, {key: options[key] for key in ("agent", "pathMap") if key in options}


class _Listener:
    def __init__(self, settings: ListenSettings, attach: Attach) -> None:
        self._settings = settings
        self._attach = attach

    def admit(self, link: ServerConnection, request: Request) -> Response | None:
        def refuse(status: HTTPStatus, reason: str) -> Response:
            log.warning("Refused a connection from %s: %s", link.remote_address[0], reason)
            return link.respond(status, f"{reason}\n")

        if any(origin not in self._settings.origins for origin in request.headers.get_all("Origin")):
            return refuse(HTTPStatus.FORBIDDEN, "its origin is not listed with --allow-origin")
        if not self._has_token(request):
            return refuse(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")
        try:
            _target(request)
        except ValueError as error:
            return refuse(HTTPStatus.BAD_REQUEST, str(error))
        return None

    def _has_token(self, request: Request) -> bool:
        protocols = map(str.strip, ",".join(request.headers.get_all("Sec-WebSocket-Protocol")).split(","))
        offered = [value.removeprefix("Bearer ") for value in request.headers.get_all("Authorization")]
        offered += [name.removeprefix(_BEARER) for name in protocols if name.startswith(_BEARER)]
        expected = self._settings.token.encode()
        return len(offered) == 1 and hmac.compare_digest(offered[0].encode(errors="replace"), expected)

    async def serve(self, link: ServerConnection) -> None:
        assert link.request is not None
        frontend, options = _target(link.request)
        near, far = socket.socketpair()
        ours, theirs = await asyncio.open_connection(sock=near), await asyncio.open_connection(sock=far)

        async def attach() -> None:
            with contextlib.closing(theirs[1]):
                await self._attach(frontend, options, *theirs)

        async with anyio.create_task_group() as group:
            group.start_soon(attach)
            try:
                await websocket.carry(link, *ours)
            except (ConnectionClosed, TimeoutError) as error:
                log.info("A remote %s client has gone: %s", frontend, websocket.explain(error))
            finally:
                ours[1].transport.abort()
