"""One editor's server object."""

import asyncio
import contextlib
import os.path
import uuid
from collections.abc import Coroutine, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from attrs import field, frozen
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from threadhost import __version__
from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.frontends.lsp.methods import Method
from threadhost.frontends.lsp.protocol import EditorProtocol, lsp_converter
from threadhost.model.thread import Json
from threadhost.remote.path_map import PathMap
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.clients import Client
from threadhost.services import Hello, Services

T = TypeVar("T")


@frozen(kw_only=True)
class InitializationOptions:
    client_id: str | None = None
    origin: Literal["editor", "cli"] = "editor"
    attended: bool = True
    thread_ui: bool = False
    path_map: list[Json] = field(factory=list)


class EditorServer(LanguageServer):
    """`cleanup` unwinds when the connection ends. `part` holds each module's state for this connection."""

    protocol: EditorProtocol

    def __init__(self, stream: BufferedStream, hello: Hello, services: Services, methods: Sequence[Method]) -> None:
        super().__init__("threadhost", __version__, protocol_cls=EditorProtocol, converter_factory=lsp_converter)
        self.stream = self.protocol.stream = stream
        self.hello = hello
        self.services = services
        self.threads = services.threads
        self.options = InitializationOptions()
        self.client = Client(id=str(uuid.uuid4()), env=hello.env, warn=self.warn)
        self.cleanup = contextlib.ExitStack()
        self._parts: dict[type, Any] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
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

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Run something for as long as the connection lasts."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.report_server_error(error, HostError)

    def read_options(self, initialize: Json) -> None:
        """Before pygls sees `initialize`, because the path map applies to that message too."""
        params = initialize.get("params")
        options = (params.get("initializationOptions") if isinstance(params, dict) else None) or {}
        self.options = WIRE.load(options, InitializationOptions, context="Invalid initializationOptions")
        try:
            self.protocol.path_map = PathMap.from_json([*self.hello.options.get("pathMap", []), *self.options.path_map])
        except ValueError as error:
            raise HostError("invalidParams", str(error)) from None

    def note_folders(self) -> None:
        uris = list(self.workspace.folders) or [self.workspace.root_uri or ""]
        self.client.folders = [os.path.realpath(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def folder(self, cwd: str | None) -> str:
        """The folder that a request means: its own, the workspace's first, or where the editor was started."""
        return cwd or next(iter(self.client.folders), None) or self.protocol.path_map.host_path(self.hello.cwd)

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(type=types.MessageType.Warning, message=message))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """For what has no reply to carry the error. Stock pygls would show a pop-up."""
        message = as_host_error(error).message
        self.window_log_message(types.LogMessageParams(type=types.MessageType.Error, message=message))

    async def close(self) -> None:
        try:
            self.cleanup.close()
        finally:
            for task in self._tasks:
                task.cancel()
            await self.protocol.close()
            await asyncio.gather(*self._tasks, return_exceptions=True)
