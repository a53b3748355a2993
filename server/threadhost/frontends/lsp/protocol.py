"""pygls's protocol, changed so that it can share a process and never leaves a client waiting."""

import asyncio
import inspect
import logging
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import cache, partial
from typing import Any

import attrs
import cattrs
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.model.thread import Json
from threadhost.remote.path_map import PathMap
from threadhost.rpc import errors
from threadhost.rpc.errors import PeerGone, RpcError
from threadhost.rpc.framing import Oversized, with_header
from threadhost.rpc.stream import BufferedStream

log = logging.getLogger(__name__)

NOT_INITIALIZED = -32002
REQUEST_FAILED = -32803
_CODES = {"invalidParams": errors.INVALID_PARAMS, "tooLarge": errors.INVALID_REQUEST, "internal": errors.INTERNAL_ERROR}
# pygls splits lines where editors do not, as at U+2028, so documents are kept elsewhere.
_NOT_FOR_PYGLS = ("textDocument/", "notebookDocument/")

# Shared, because a new converter takes tens of milliseconds to learn the types.
lsp_converter: Callable[[], cattrs.Converter] = cache(converters.get_converter)


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not attrs.has(type(value)):
        return value
    return lsp_converter().unstructure(value) if type(value).__module__ == types.__name__ else WIRE.dump(value)


def _error(error: BaseException) -> Json:
    if isinstance(error, JsonRpcException) and error.code != errors.INTERNAL_ERROR:
        return {"code": error.code, "message": error.message}
    problem = as_host_error(error)
    data = {"code": problem.code} | ({"login": problem.login} if problem.login else {})
    return {"code": _CODES.get(problem.code, REQUEST_FAILED), "message": problem.message, "data": data}


class Broadcast:
    """A notification that goes to many editors in a row, and is encoded once for all of them."""

    def __init__(self, method: str, params_for: Callable[[Any], object]) -> None:
        self._method = method
        self._params_for = params_for
        self._subject: Callable[[], object] = lambda: None
        self._frame = b""

    def send(self, protocol: "EditorProtocol", subject: object) -> None:
        if protocol.path_map:
            protocol.notify(self._method, self._params_for(subject))
            return
        if self._subject() is not subject:
            message = {"jsonrpc": "2.0", "method": self._method, "params": WIRE.dump(self._params_for(subject))}
            self._subject, self._frame = weakref.ref(subject), with_header(jsontext.dumps(message))
        protocol.stream.write(self._frame)


class EditorProtocol(LanguageServerProtocol):
    stream: BufferedStream
    params_types: Mapping[str, Any]
    path_map = PathMap()
    has_used_our_methods = False

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name in [name for name in self.fm.builtin_features if name.startswith(_NOT_FOR_PYGLS)]:
            del self.fm.builtin_features[name]
        self._asked: dict[str, asyncio.Future[Any]] = {}
        self._asked_count = 0
        self._closed = False

    @property
    def initialized(self) -> bool:
        return self._workspace is not None

    # In

    def receive(self, body: bytes | Oversized, read_options: Callable[[Json], None]) -> None:
        """Only the top level is read as JSON-RPC, whatever the payload holds."""
        if isinstance(body, Oversized):
            refusal = HostError("tooLarge", body.reason)
            # A dropped answer to a request of ours must not leave that request waiting.
            return self._settle(body.id, None, refusal) if body.id in self._asked else self.fail(body.id, refusal)
        try:
            message = jsontext.loads(body)
        except ValueError as error:
            return self.fail(None, JsonRpcException(f"Not JSON: {error}", errors.PARSE_ERROR))
        if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
            return self.fail(None, JsonRpcException("Not a JSON-RPC message", errors.INVALID_REQUEST))
        method, message_id = message.get("method"), message.get("id")
        try:
            if method == types.INITIALIZE and not self.initialized:
                read_options(message)
            message = self.path_map.to_host(message)
            if method is None:
                refusal_body = message.get("error")
                return self._settle(message_id, message.get("result"), refusal_body and RpcError.received(refusal_body))
            return self._dispatch(message_id, str(method), message.get("params"))
        except Exception as error:
            if message_id is not None and method is not None:
                return self.fail(message_id, error)
            self._server.report_server_error(error, JsonRpcException)
            return None

    def _dispatch(self, message_id: int | str | None, method: str, params: Any) -> None:
        ready = self.initialized
        if message_id is None:
            if method == types.EXIT or (ready and self._serves(method)) or method == types.CANCEL_REQUEST:
                self._handle_notification(method, self._typed(method, params))
                # pygls keeps the future of each notification for ever.
                for key in [
                    key
                    for key, future in self._request_futures.items()
                    if future.done() and not inspect.isawaitable(future)
                ]:
                    del self._request_futures[key]
        elif self._shutdown or (ready and method == types.INITIALIZE):
            raise JsonRpcException(
                f"{method} came after {'shutdown' if self._shutdown else method}", errors.INVALID_REQUEST
            )
        elif not ready and method != types.INITIALIZE:
            raise JsonRpcException("The first request must be initialize", NOT_INITIALIZED)
        elif not self._serves(method):
            raise JsonRpcException(f"Method not found: {method}", errors.METHOD_NOT_FOUND)
        else:
            self.has_used_our_methods |= method.startswith("threadhost/")
            self._handle_request(message_id, method, self._typed(method, params))

    def _serves(self, method: str) -> bool:
        return method in self.fm.features or method in self.fm.builtin_features

    def _typed(self, method: str, params: Any) -> Any:
        kind: Any = self.params_types.get(method) or types.METHOD_TO_TYPES[method][2]
        if kind is None or kind.__module__ != types.__name__:
            return kind and WIRE.load({} if params is None else params, kind)
        try:
            return lsp_converter().structure(params or {}, kind)
        except Exception as error:
            raise HostError("invalidParams", f"Invalid params of {method}: {WIRE.explain(error)}") from None

    @lsp_method(types.EXIT)
    def lsp_exit(self, *args: Any) -> None:  # type: ignore[override]
        """Stock pygls would end the process, and with it every other editor's threads."""
        self.stream.close()

    # Out

    def notify(self, method: str, params: Any | None = None) -> None:
        self._write({"jsonrpc": "2.0", "method": method, "params": plain(params)})

    def ask(self, method: str, params: Any, message_id: str | None = None) -> asyncio.Future[Any]:
        """Request something of the editor. The result is plain JSON. Cancelling the future withdraws the request."""
        self._asked_count += 1
        message_id = message_id or f"host-{self._asked_count}"
        reply = self._asked[message_id] = asyncio.get_running_loop().create_future()
        reply.add_done_callback(partial(self._withdraw, message_id))
        if self._closed:
            self._settle(message_id, None, PeerGone())
        self._write({"jsonrpc": "2.0", "id": message_id, "method": method, "params": plain(params)})
        return reply

    def _withdraw(self, message_id: str, _: object) -> None:
        if self._asked.pop(message_id, None):
            self.notify(types.CANCEL_REQUEST, {"id": message_id})

    def _settle(self, message_id: Any, result: Any, error: Exception | None) -> None:
        reply = self._asked.pop(message_id, None)
        if reply and not reply.done():
            reply.set_exception(error) if error else reply.set_result(result)

    def _send_handler_result(self, future: Future[Any], *, msg_id: int | str) -> None:
        self._request_futures.pop(msg_id, None)
        try:
            if future.cancelled():
                raise JsonRpcException("The request was cancelled", errors.REQUEST_CANCELLED)
            result = future.result()
            if inspect.isawaitable(result):
                rest: Any = asyncio.ensure_future(result)
                self._request_futures[msg_id] = rest
                rest.add_done_callback(partial(self._send_handler_result, msg_id=msg_id))
            else:
                self._write({"jsonrpc": "2.0", "id": msg_id, "result": plain(result)})
        except Exception as error:
            self.fail(msg_id, error)

    def _check_handler_result(self, future: Future[Any]) -> None:
        if not future.cancelled() and isinstance(error := future.exception(), Exception):
            self._server.report_server_error(error, JsonRpcException)

    def fail(self, message_id: int | str | None, error: BaseException) -> None:
        self._write({"jsonrpc": "2.0", "id": message_id, "error": _error(error)})

    def _write(self, message: Json) -> None:
        self.stream.write(with_header(jsontext.dumps(self.path_map.to_editor(message))))

    async def close(self) -> None:
        """Fail what we asked of the editor, and stop what it asked of us."""
        self._closed = True
        for message_id in list(self._asked):
            self._settle(message_id, None, PeerGone())
        running: list[Any] = list(self._request_futures.values())
        for future in running:
            future.cancel()
        await asyncio.gather(*filter(inspect.isawaitable, running), return_exceptions=True)
