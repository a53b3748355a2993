"""One end of newline-delimited JSON-RPC, as ACP and MCP speak it. Messages stay plain and stay in order."""

import asyncio
import inspect
import itertools
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from attrs import frozen

from threadhost import jsontext
from threadhost.rpc.errors import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    REQUEST_CANCELLED,
    PeerGone,
    RpcError,
)
from threadhost.rpc.framing import LineFramer, Oversized
from threadhost.rpc.stream import BufferedStream

log = logging.getLogger(__name__)

RequestId = int | str
OnResult = Callable[[Any], None]
_ID_OR_NONE = RequestId | None


@frozen
class Request:
    id: RequestId
    method: str
    params: dict[str, Any]


@frozen
class Reply:
    """A request's result, with something to do as soon as it has been written."""

    result: Any
    then: Callable[[], None]


class Peer:
    """Both handlers are called in wire order, before the next message is read.

    `on_request` returns the result or an awaitable of it, and may raise RpcError or HostError.
    """

    def __init__(
        self,
        stream: BufferedStream,
        on_request: Callable[[Request], Any],
        on_notification: Callable[[str, dict[str, Any]], None],
    ) -> None:
        self.stream = stream
        self.closed = False
        self._on_request = on_request
        self._on_notification = on_notification
        self._framer = LineFramer()
        self._ids = itertools.count(1)
        self._awaited: dict[RequestId, tuple[asyncio.Future[Any], OnResult | None]] = {}
        self._serving: dict[RequestId, asyncio.Future[Any]] = {}

    async def run(self) -> None:
        """Read until the stream ends."""
        try:
            while data := await self.stream.read():
                self.feed(data)
        finally:
            self.hang_up()
        await asyncio.gather(*self._serving.values(), return_exceptions=True)

    def feed(self, data: bytes) -> None:
        for line in self._framer.feed(data):
            if not self.closed:
                self._receive(line)

    def hang_up(self) -> None:
        """Our requests fail with PeerGone, the peer's are cancelled, and nothing more is heard."""
        self.closed = True
        for reply, _ in list(self._awaited.values()):
            if not reply.done():
                reply.set_exception(PeerGone())
        for answer in list(self._serving.values()):
            answer.cancel()

    def notify(self, method: str, params: Any) -> None:
        self._send({"jsonrpc": "2.0", "method": method, "params": params})

    def request(
        self, method: str, params: Any, withdraw: bool = False, on_result: OnResult | None = None
    ) -> asyncio.Future[Any]:
        """With `withdraw`, cancelling the future sends `$/cancel_request`.

        `on_result` is called in wire order. Whoever awaits the future may wake only after later messages.
        """
        reply = asyncio.get_running_loop().create_future()
        if self.closed:
            reply.set_exception(PeerGone())
            return reply
        request_id = next(self._ids)
        self._send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        self._awaited[request_id] = reply, on_result

        def forget(_: object) -> None:
            del self._awaited[request_id]
            if withdraw and reply.cancelled():
                self.notify("$/cancel_request", {"requestId": request_id})

        reply.add_done_callback(forget)
        return reply

    def cancel_incoming(self, request_id: object, silently: bool = False) -> None:
        """Stop serving a request. ACP wants it answered as cancelled, and MCP not at all."""
        if isinstance(request_id, RequestId) and (answer := self._serving.get(request_id)):
            if silently:
                del self._serving[request_id]
            answer.cancel()

    def on_garbage(self, error: RpcError) -> None:
        self._fail(None, error)

    def on_oversized(self, message: Oversized) -> None:
        self._fail(message.id, RpcError(INVALID_REQUEST, message.reason, {"code": "tooLarge"}))

    def _receive(self, line: bytes | Oversized) -> None:
        if isinstance(line, Oversized):
            self.on_oversized(line)
            return
        try:
            message = jsontext.loads(line)
        except ValueError as error:
            if line.strip():
                self.on_garbage(RpcError(PARSE_ERROR, f"Not JSON: {error}"))
            return
        if not isinstance(message, dict) or not isinstance(message.get("id"), _ID_OR_NONE):
            self.on_garbage(RpcError(INVALID_REQUEST, "Not a JSON-RPC message"))
        elif "method" not in message:
            self._settle(message)
        elif message.get("id") is None:
            self._notified(str(message["method"]), message.get("params") or {})
        else:
            self._serve(Request(message["id"], str(message["method"]), message.get("params") or {}))

    def _settle(self, message: dict[str, Any]) -> None:
        reply, on_result = self._awaited.get(message.get("id", ""), (None, None))
        if reply is None or reply.done():
            return
        if message.get("error") is not None:
            reply.set_exception(RpcError.received(message["error"]))
        else:
            reply.set_result(message.get("result"))
            if on_result:
                on_result(reply.result())

    def _notified(self, method: str, params: Any) -> None:
        try:
            if method == "$/cancel_request":
                self.cancel_incoming(params.get("requestId"))
            else:
                self._on_notification(method, params)
        except Exception:
            log.exception("Ignored a notification of %.80r", method)

    def _serve(self, request: Request) -> None:
        try:
            if not isinstance(request.params, dict):
                raise RpcError(INVALID_PARAMS, "params must be an object")
            result = self._on_request(request)
            if inspect.isawaitable(result):
                answer = self._serving[request.id] = asyncio.ensure_future(result)
                answer.add_done_callback(partial(self._answer, request.id))
            else:
                self._succeed(request.id, result)
        except Exception as error:
            self._fail(request.id, RpcError.of(error))

    def _answer(self, request_id: RequestId, answer: asyncio.Future[Any]) -> None:
        if self._serving.pop(request_id, None) is None and answer.cancelled():
            return
        try:
            if answer.cancelled():
                raise RpcError(REQUEST_CANCELLED, "Request cancelled")
            self._succeed(request_id, answer.result())
        except Exception as error:
            self._fail(request_id, RpcError.of(error))

    def _succeed(self, request_id: RequestId, result: Any) -> None:
        self._send(
            {"jsonrpc": "2.0", "id": request_id, "result": result.result if isinstance(result, Reply) else result}
        )
        if isinstance(result, Reply):
            result.then()

    def _fail(self, request_id: RequestId | None, error: RpcError) -> None:
        self._send({"jsonrpc": "2.0", "id": request_id, "error": error.body})

    def _send(self, message: dict[str, Any]) -> None:
        self.stream.write(jsontext.dumps(message) + b"\n")
