"""pygls's protocol, with the host's own JSON-RPC core in place of its read loop and its replies."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method

from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.lsp.peer import LspPeer, lsp_converter
from threadhost.jsonvalues import Json, a_string
from threadhost.rpc.errors import INVALID_REQUEST, RpcError
from threadhost.rpc.peer import Request

NOT_INITIALIZED = -32002
# pygls splits lines where editors do not, as at U+2028, so documents are kept elsewhere.
_NOT_FOR_PYGLS = ("textDocument/", "notebookDocument/")


class EditorProtocol(LanguageServerProtocol):
    """Holds LSP's life cycle, types each message's params, and calls the handler that pygls has for it."""

    peer: LspPeer
    params_types: Mapping[str, Any]
    has_used_our_methods = False

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name in [name for name in self.fm.builtin_features if name.startswith(_NOT_FOR_PYGLS)]:
            del self.fm.builtin_features[name]

    @property
    def initialized(self) -> bool:
        return self._workspace is not None

    def on_request(self, request: Request) -> Any:
        method, ready = request.method, self.initialized
        if self._shutdown or (ready and method == types.INITIALIZE):
            raise RpcError(INVALID_REQUEST, f"{method} came after {'shutdown' if self._shutdown else method}")
        if not ready and method != types.INITIALIZE:
            raise RpcError(NOT_INITIALIZED, "The first request must be initialize")
        if not (handler := self._handler(method)):
            raise RpcError.unknown_method(method)
        self.has_used_our_methods |= method.startswith("threadhost/")
        if method == types.SHUTDOWN:
            self.peer.cancel_served()
        return _call(handler, (self._typed(method, request.params),))

    def on_notification(self, method: str, params: Json) -> None:
        if (method == types.EXIT or self.initialized) and (handler := self._handler(method)):
            result = _call(handler, (self._typed(method, params),))
            if inspect.iscoroutine(result):  # a request that was sent with no id
                self.peer.tasks.start(result)

    def notify(self, method: str, params: Any | None = None) -> None:
        self.peer.notify(method, params)

    @lsp_method(types.EXIT)
    def lsp_exit(self, *args: Any) -> None:  # type: ignore[override]
        """Stock pygls would end the process, and with it every other editor's threads."""
        self.peer.stream.close()

    def _handler(self, method: str) -> Callable[..., Any] | None:
        return self.fm.builtin_features.get(method) or self.fm.features.get(method)

    def _typed(self, method: str, params: Any) -> Any:
        if wrong := next((key for key in ("cwd", "path") if "\0" in (a_string(params.get(key)) or "")), None):
            raise HostError("invalidParams", f"Invalid params: {wrong}: a path cannot hold a NUL character")
        kind: Any = self.params_types.get(method) or types.METHOD_TO_TYPES[method][2]
        if kind is None or kind.__module__ != types.__name__:
            return kind and WIRE.load(params, kind)
        try:
            return lsp_converter().structure(params, kind)
        except Exception as error:
            raise HostError("invalidParams", f"Invalid params of {method}: {WIRE.explain(error)}") from None


def _call(handler: Callable[..., Any], args: tuple[Any, ...] | None, kwargs: Json | None = None) -> Any:
    """Call a handler. Those of pygls itself are generators, which yield the handlers to call on the way."""
    result = handler(*args or (), **kwargs or {})
    if not inspect.isgenerator(result):
        return result
    steps: Any = result
    value = None
    try:
        while True:
            value = _call(*steps.send(value))
    except StopIteration as end:
        return end.value
