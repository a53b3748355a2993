"""One MCP connection, bound to one thread."""

import asyncio
import inspect
import itertools
from collections.abc import Awaitable
from typing import Any

from attrs import frozen

from threadhost import __version__
from threadhost.acp.shapes import an_object
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.features.tools.catalog import Tool
from threadhost.features.tools.feature import ClientTools
from threadhost.model.thread import Json
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Peer, Request
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.actor import ThreadActor
from threadhost.services import Hello, Services

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
FIRST_PROGRESS_SECONDS = 1.0
PROGRESS_SECONDS = 10.0


@frozen(kw_only=True)
class _Call:
    name: str
    arguments: Json | None = None


class _Server:
    def __init__(self, stream: BufferedStream, thread_id: object, services: Services) -> None:
        self.peer = Peer(stream, self._on_request, self._on_notification)
        self.tools = services.threads.feature(ClientTools)
        self._threads = services.threads
        self._thread_id = thread_id
        self._thread: ThreadActor | None = None
        self._announced: dict[str, Tool] | None = None

    def tools_changed(self) -> None:
        if self._thread and self._announced not in (None, tools := self.tools.tools(self._thread)):
            self._announced = tools
            self.peer.notify("notifications/tools/list_changed", {})

    def _bound_thread(self) -> ThreadActor:
        if not isinstance(self._thread_id, str):
            raise HostError("invalidParams", "threadhost mcp needs --thread ID")
        self._thread = self._threads.get(self._thread_id)
        return self._thread

    def _on_request(self, request: Request) -> Any:
        match request.method:
            case "initialize":
                return self._initialize(request.params)
            case "ping":
                return {}
            case "tools/list":
                return self._list()
            case "tools/call":
                return self._call(request.params)
        raise RpcError.unknown_method(request.method)

    def _on_notification(self, method: str, params: Json) -> None:
        if method == "notifications/cancelled":
            self.peer.cancel_incoming(params.get("requestId"), silently=True)

    def _initialize(self, params: Json) -> Json:
        self._bound_thread()
        wanted = params.get("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "threadhost", "version": __version__},
        }

    def _list(self) -> Json:
        thread = self._bound_thread()
        self._announced = self.tools.list_for_agent(thread)
        meta = self.tools.profile(thread).tool_meta()
        return {"tools": [_definition(tool) | ({"_meta": meta} if meta else {}) for tool in self._announced.values()]}

    def _call(self, params: Json) -> Any:
        call, meta = WIRE.load(params, _Call), an_object(params.get("_meta"))
        answer = self.tools.invoke(self._bound_thread(), call.name, call.arguments or {}, meta)
        if inspect.isawaitable(answer) and isinstance(token := meta.get("progressToken"), int | str):
            self._report_progress(answer, token)
        return answer

    def _report_progress(self, answer: Awaitable[Json], token: int | str) -> None:
        """Agents give up on a silent call after a minute or so, and an approval can take any time."""
        loop, counts = asyncio.get_running_loop(), itertools.count(1)
        pending = asyncio.ensure_future(answer)

        def report() -> None:
            if not pending.done():
                self.peer.notify("notifications/progress", {"progressToken": token, "progress": next(counts)})
                loop.call_later(PROGRESS_SECONDS, report)

        loop.call_later(FIRST_PROGRESS_SECONDS, report)


def _definition(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "annotations": {"readOnlyHint": tool.read_only},
    }


async def serve(stream: BufferedStream, hello: Hello, services: Services) -> None:
    server = _Server(stream, hello.options.get("thread"), services)
    server.tools.watchers.append(server.tools_changed)
    try:
        await server.peer.run()
    finally:
        server.tools.watchers.remove(server.tools_changed)
