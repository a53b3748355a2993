"""One end of a JSON-RPC connection: the core under the host's ACP, MCP and LSP peers. Messages stay in order."""

import asyncio
import inspect
import itertools
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import anyio
from attrs import frozen

from threadhost import jsontext
from threadhost.jsonvalues import Json, an_object
from threadhost.rpc.errors import INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, REQUEST_CANCELLED, PeerGone, RpcError
from threadhost.rpc.framing import HeaderFramer, LineFramer, Oversized
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks, fail

log = logging.getLogger(__name__)

RequestId = int | str
OnResult = Callable[[Any], None]
_ID_OR_NONE = RequestId | None


@frozen
class Request:
    id: RequestId
    method: str
    params: Json


@frozen
class Reply:
    """A request's result, with something to do as soon as it has been written."""

    result: Any
    then: Callable[[], None]


@frozen
class Dialect:
    """How a protocol frames its messages, and the notification with which it withdraws a request."""

    framer: type[LineFramer | HeaderFramer] = LineFramer
    cancel_method: str = "$/cancel_request"
    cancel_key: str = "requestId"
    answers_cancelled: bool = True


class Peer:
    """Sends requests and serves the other end's. Both handlers are called in wire order.

    `on_request` returns the result or an awaitable of it, and may raise RpcError or HostError. An awaitable runs in
    `tasks`, until the request is withdrawn or the connection ends.
    """

    dialect = Dialect()

    def __init__(
        self,
        stream: BufferedStream,
        tasks: Tasks,
        on_request: Callable[[Request], Any],
        on_notification: Callable[[str, Json], None],
    ) -> None:
        self.stream = stream
        self.tasks = tasks
        self.closed = False
        self.received_bytes = 0
        self._on_request = on_request
        self._on_notification = on_notification
        self._framer = self.dialect.framer()
        self._ids = itertools.count(1)
        self._awaited: dict[RequestId, tuple[asyncio.Future[Any], OnResult | None]] = {}
        self._serving: dict[RequestId, anyio.CancelScope | asyncio.Future[Any]] = {}

    async def run(self) -> None:
        """Read until the stream ends."""
        try:
            while data := await self.stream.read():
                self.feed(data)
        finally:
            self.hang_up()

    def feed(self, data: bytes) -> None:
        self.received_bytes += len(data)
        for body in self._framer.feed(data):
            if not self.closed:
                self._receive(body)

    def hang_up(self) -> None:
        """Our requests fail with PeerGone, the peer's are cancelled, and nothing more is heard."""
        self.closed = True
        for reply, _ in self._awaited.values():
            fail(reply, PeerGone())
        self.cancel_served()

    def cancel_served(self) -> None:
        """Stop serving the peer's requests so far."""
        for scope in self._serving.values():
            scope.cancel()

    def fail_awaited(self, request_id: RequestId | None, error: Exception) -> bool:
        """Fail a request of ours, whose answer cannot be used. False if there is no such request."""
        if awaited := self._awaited.get(request_id or ""):
            fail(awaited[0], error)
        return bool(awaited)

    def notify(self, method: str, params: Any) -> None:
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def request(
        self,
        method: str,
        params: Any,
        withdraw: bool = False,
        on_result: OnResult | None = None,
        request_id: RequestId | None = None,
    ) -> asyncio.Future[Any]:
        """Send a request. With `withdraw`, cancelling the future tells the peer so.

        `on_result` is called in wire order. Whoever awaits the future may wake only after later messages.
        """
        reply = asyncio.get_running_loop().create_future()
        if self.closed:
            fail(reply, PeerGone())
            return reply
        key = request_id or next(self._ids)
        self.send({"jsonrpc": "2.0", "id": key, "method": method, "params": params})
        awaited = self._awaited[key] = reply, on_result

        def forget(_: object) -> None:
            if self._awaited.get(key) is awaited:
                del self._awaited[key]
            if withdraw and reply.cancelled():
                self.notify(self.dialect.cancel_method, {self.dialect.cancel_key: key})

        reply.add_done_callback(forget)
        return reply

    def refuse(self, request_id: RequestId | None, error: Exception) -> None:
        """Answer a request with an error."""
        self.send({"jsonrpc": "2.0", "id": request_id, "error": self.wire_error(error).body})

    # What a protocol may change

    def send(self, message: Json) -> None:
        self.stream.write(self._framer.frame(jsontext.dumps(message)))

    def wire_error(self, error: Exception) -> RpcError:
        return RpcError.of(error)

    def wire_result(self, result: Any) -> Any:
        return result

    def on_message(self, message: Json) -> None:
        method, message_id = message.get("method"), message.get("id")
        if method is None:
            self._settle(message)
        elif message_id is None:
            self._notified(str(method), message.get("params") or {})
        else:
            self._serve(Request(message_id, str(method), message.get("params") or {}))

    def on_garbage(self, error: RpcError) -> None:
        self.refuse(None, error)

    def on_oversized(self, message: Oversized) -> None:
        self.refuse(message.id, RpcError(INVALID_REQUEST, message.reason, {"code": "tooLarge"}))

    # Receiving

    def _receive(self, body: bytes | Oversized) -> None:
        if isinstance(body, Oversized):
            self.on_oversized(body)
            return
        try:
            message = jsontext.loads(body)
        except ValueError as error:
            if body.strip():
                self.on_garbage(RpcError(PARSE_ERROR, f"Not JSON: {error}"))
            return
        if isinstance(message, dict) and isinstance(message.get("id"), _ID_OR_NONE):
            self.on_message(message)
        else:
            self.on_garbage(RpcError(INVALID_REQUEST, "Not a JSON-RPC message"))

    def _settle(self, message: Json) -> None:
        reply, on_result = self._awaited.get(message.get("id", ""), (None, None))
        if reply is None or reply.done():
            return
        if message.get("error") is not None:
            fail(reply, RpcError.received(message["error"]))
            return
        try:
            if on_result:
                on_result(message.get("result"))
        except Exception as error:
            fail(reply, error)
        if not reply.done():
            reply.set_result(message.get("result"))

    def _notified(self, method: str, params: Any) -> None:
        try:
            if method != self.dialect.cancel_method:
                self._on_notification(method, params)
            elif scope := self._serving.get(an_object(params).get(self.dialect.cancel_key, "")):
                scope.cancel()
        except Exception:
            log.exception("Ignored a notification of %.80r", method)

    def _serve(self, request: Request) -> None:
        try:
            if not isinstance(request.params, dict):
                raise RpcError(INVALID_PARAMS, "params must be an object", {"code": "invalidParams"})
            result = self._on_request(request)
            if isinstance(result, asyncio.Future) and result.done():
                result = result.result()
            if isinstance(result, asyncio.Future):  # it needs no task, which would cost a short turn a tenth more
                self._serving[request.id] = result
                result.add_done_callback(partial(self._settled, request.id))
            elif inspect.isawaitable(result):
                scope = self._serving[request.id] = anyio.CancelScope()
                self.tasks.start(self._answer(request.id, result, scope))
            else:
                self._succeed(request.id, result)
        except Exception as error:
            self.refuse(request.id, error)

    async def _answer(self, request_id: RequestId, result: Awaitable[Any], scope: anyio.CancelScope) -> None:
        try:
            with scope:
                self._succeed(request_id, await result)
                return
            self._cancelled(request_id)
        except Exception as error:
            self.refuse(request_id, error)
        finally:
            self._serving.pop(request_id, None)

    def _settled(self, request_id: RequestId, result: asyncio.Future[Any]) -> None:
        self._serving.pop(request_id, None)
        try:
            self._cancelled(request_id) if result.cancelled() else self._succeed(request_id, result.result())
        except Exception as error:
            self.refuse(request_id, error)
        self.stream.flush()  # this is a pass later than the news already

    def _cancelled(self, request_id: RequestId) -> None:
        if self.dialect.answers_cancelled and not self.closed:
            self.refuse(request_id, RpcError(REQUEST_CANCELLED, "The request was cancelled"))

    def _succeed(self, request_id: RequestId, result: Any) -> None:
        value = result.result if isinstance(result, Reply) else result
        self.send({"jsonrpc": "2.0", "id": request_id, "result": self.wire_result(value)})
        if isinstance(result, Reply):
            result.then()
