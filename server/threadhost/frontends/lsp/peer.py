"""The JSON-RPC core as LSP speaks it: headers, LSP's error codes, and paths mapped between editor and host."""

import asyncio
import itertools
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import attrs
import cattrs
from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.frontends.relayed import RelayedPeer
from threadhost.jsonvalues import Json
from threadhost.remote.path_map import PathMap
from threadhost.rpc import errors
from threadhost.rpc.errors import RpcError
from threadhost.rpc.framing import HeaderFramer, Oversized
from threadhost.rpc.peer import Dialect

REQUEST_FAILED = -32803
_CODES = {"invalidParams": errors.INVALID_PARAMS, "tooLarge": errors.INVALID_REQUEST, "internal": errors.INTERNAL_ERROR}

# Shared, because a new converter takes tens of milliseconds to learn the types.
lsp_converter: Callable[[], cattrs.Converter] = cache(converters.get_converter)


def plain(value: Any) -> Any:
    """One of our values, or one of lsprotocol's, as JSON."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not attrs.has(type(value)):
        return value
    return lsp_converter().unstructure(value) if type(value).__module__ == types.__name__ else WIRE.dump(value)


class LspPeer(RelayedPeer):
    """`before_message` and `after_message` see each message as the editor sent it, with its paths unmapped."""

    dialect = Dialect(HeaderFramer, types.CANCEL_REQUEST, "id")
    path_map = PathMap()
    before_message: Callable[[Json], None]
    after_message: Callable[[Json], None]
    _asked = itertools.count(1)

    def notify(self, method: str, params: Any) -> None:
        super().notify(method, plain(params))

    def ask(self, method: str, params: Any, request_id: str | None = None) -> asyncio.Future[Any]:
        """Request something of the editor. The result is plain JSON. Cancelling the future withdraws the request."""
        return self.request(method, plain(params), withdraw=True, request_id=request_id or f"host-{next(self._asked)}")

    def send(self, message: Json) -> None:
        super().send(self.path_map.to_editor(message))

    def wire_result(self, result: Any) -> Any:
        return plain(result)

    def wire_error(self, error: Exception) -> RpcError:
        if isinstance(error, RpcError):
            return error
        if isinstance(error, JsonRpcException) and error.code != errors.INTERNAL_ERROR:
            return RpcError(error.code, error.message)
        problem = as_host_error(error)
        fields = {"code": problem.code, "login": problem.login, "detail": problem.detail}
        data = {name: value for name, value in fields.items() if value}
        return RpcError(_CODES.get(problem.code, REQUEST_FAILED), problem.message, data)

    def on_message(self, message: Json) -> None:
        try:
            self.before_message(message)
            mapped = self.path_map.to_host(message)
        except Exception as error:
            self._drop(message.get("id"), error)
        else:
            super().on_message(mapped)
            self.after_message(message)

    def on_oversized(self, message: Oversized) -> None:
        self._drop(message.id, HostError("tooLarge", message.reason))

    def _drop(self, message_id: int | str | None, error: Exception) -> None:
        """A dropped answer to a request of ours must not leave that request waiting."""
        if not self.fail_awaited(message_id, error):
            self.refuse(message_id, error)


class Broadcast:
    """A notification that goes to many editors in a row, and is encoded once for all of them."""

    def __init__(self, method: str, params_for: Callable[[Any], object]) -> None:
        self._method = method
        self._params_for = params_for
        self._subject: Callable[[], object] = lambda: None
        self._frame = b""

    def send(self, peer: LspPeer, subject: object) -> None:
        if peer.path_map:
            peer.notify(self._method, self._params_for(subject))
            return
        if self._subject() is not subject:
            message = {"jsonrpc": "2.0", "method": self._method, "params": WIRE.dump(self._params_for(subject))}
            self._subject, self._frame = weakref.ref(subject), HeaderFramer.frame(jsontext.dumps(message))
        peer.stream.write(self._frame)
