"""One editor's server object."""

import contextlib
import os.path
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from attrs import field, frozen
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from threadhost import __version__
from threadhost.api import Api, Client
from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.frontends.hello import Hello
from threadhost.frontends.lsp.methods import Method
from threadhost.frontends.lsp.peer import LspPeer, lsp_converter
from threadhost.frontends.lsp.protocol import EditorProtocol
from threadhost.jsonvalues import Json
from threadhost.remote.path_map import PathMap
from threadhost.rpc.peer import Reply, Request
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks

T = TypeVar("T")


@frozen(kw_only=True)
class InitializationOptions:
    client_id: str | None = None
    origin: Literal["editor", "cli"] = "editor"
    attended: bool = True
    thread_ui: bool = False
    path_map: list[Json] = field(factory=list)


class EditorServer(LanguageServer):
    """The pygls server of one connection. `cleanup` unwinds when that ends, and `on_join` follows `initialize`."""

    protocol: EditorProtocol

    def __init__(self, stream: BufferedStream, hello: Hello, api: Api, tasks: Tasks, methods: Sequence[Method]) -> None:
        super().__init__("threadhost", __version__, protocol_cls=EditorProtocol, converter_factory=lsp_converter)
        self.peer = self.protocol.peer = LspPeer(stream, tasks, self._on_request, self._on_notification)
        self.peer.before_message = self._read_options
        self.on_join: Callable[[], None] = lambda: None
        self.hello = hello
        self.api = api
        self.options = InitializationOptions()
        self.client = Client(id=str(uuid.uuid4()), env=hello.env, warn=self.warn)
        self.cleanup = contextlib.ExitStack()
        self._parts: dict[type, Any] = {}
        self.protocol.params_types = {method.name: method.params for method in methods}
        for method in methods:
            if handler := method.handler:
                self.feature(method.name, method.options)(partial(handler, self))

    @property
    def knows_threads(self) -> bool:
        """False for an editor with no plugin."""
        return self.protocol.has_used_our_methods or self.options != InitializationOptions()

    def part(self, kind: type[T]) -> T:
        """The connection's one instance of `kind`, made as `kind(ls)` at first use."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)  # type: ignore[call-arg]
        return self._parts[kind]  # type: ignore[no-any-return]

    def _on_request(self, request: Request) -> Any:
        result = self.protocol.on_request(request)
        # After the reply to initialize, since nothing may be sent before it.
        return Reply(result, self.on_join) if request.method == types.INITIALIZE else result

    def _on_notification(self, method: str, params: Json) -> None:
        try:
            self.protocol.on_notification(method, params)
        except Exception as error:  # there is no reply to carry it
            message = as_host_error(error).message
            self.window_log_message(types.LogMessageParams(type=types.MessageType.Error, message=message))

    def _read_options(self, initialize: Json) -> None:
        """Read the options before pygls sees `initialize`, because the path map applies to that message too."""
        if initialize.get("method") != types.INITIALIZE or self.protocol.initialized:
            return
        params = initialize.get("params")
        options = (params.get("initializationOptions") if isinstance(params, dict) else None) or {}
        self.options = WIRE.load(options, InitializationOptions, context="Invalid initializationOptions")
        try:
            self.peer.path_map = PathMap.from_json([*self.hello.options.get("pathMap", []), *self.options.path_map])
        except ValueError as error:
            raise HostError("invalidParams", str(error)) from None

    def note_folders(self) -> None:
        uris = list(self.workspace.folders) or [self.workspace.root_uri or ""]
        self.client.folders = [os.path.realpath(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def folder(self, cwd: str | None) -> str:
        """The folder that a request means: its own, the workspace's first, or where the editor was started."""
        return cwd or next(iter(self.client.folders), None) or self.peer.path_map.host_path(self.hello.cwd)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(type=types.MessageType.Warning, message=message))
