"""One MCP connection, bound to one thread."""

import contextlib
import inspect
import itertools
from collections.abc import Awaitable
from typing import Any

import anyio
from attrs import frozen

from threadhost import __version__
from threadhost.api import Api
from threadhost.api.tools import Tool
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.hello import Hello
from threadhost.jsonvalues import Json, an_object
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Dialect, Peer, Request
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks, open_tasks

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
FIRST_PROGRESS_SECONDS = 1.0
PROGRESS_SECONDS = 10.0


@frozen(kw_only=True)
class _Call:
    name: str
    arguments: Json | None = None


class _McpPeer(Peer):
    dialect = Dialect(cancel_method="notifications/cancelled", answers_cancelled=False)


class _Server:
    """The MCP server that one agent process talks to."""

    def __init__(self, stream: BufferedStream, tasks: Tasks, thread_id: object, api: Api) -> None:
        self.peer = _McpPeer(stream, tasks, self._on_request, lambda *_: None)
        self._api = api
        self._asked_for = thread_id
        self._announced: dict[str, Tool] | None = None

    def tools_changed(self) -> None:
        with contextlib.suppress(HostError):  # the thread is gone, and so will this agent be
            if self._announced is not None and self._announced != (tools := self._api.tools.offered(self._thread_id)):
                self._announced = tools
                self.peer.notify("notifications/tools/list_changed", {})

    @property
    def _thread_id(self) -> str:
        if not isinstance(self._asked_for, str):
            raise HostError("invalidParams", "threadhost mcp needs --thread ID")
        return self._asked_for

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

    def _initialize(self, params: Json) -> Json:
        self._api.reader.thread(self._thread_id)
        wanted = params.get("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "threadhost", "version": __version__},
        }

    def _list(self) -> Json:
        self._announced, meta = self._api.tools.list_for_agent(self._thread_id)
        return {"tools": [_definition(tool) | ({"_meta": meta} if meta else {}) for tool in self._announced.values()]}

    def _call(self, params: Json) -> Any:
        call, meta = WIRE.load(params, _Call), an_object(params.get("_meta"))
        answer = self._api.tools.invoke(self._thread_id, call.name, call.arguments or {}, meta)
        if inspect.isawaitable(answer) and isinstance(token := meta.get("progressToken"), int | str):
            return self._with_progress(answer, token)
        return answer

    async def _with_progress(self, answer: Awaitable[Json], token: int | str) -> Json:
        """Report progress until the answer. Agents give up on a silent call, and an approval can take any time."""

        async def report() -> None:
            for count in itertools.count(1):
                await anyio.sleep(PROGRESS_SECONDS if count > 1 else FIRST_PROGRESS_SECONDS)
                self.peer.notify("notifications/progress", {"progressToken": token, "progress": count})

        reporting = self.peer.tasks.start(report())
        try:
            return await answer
        finally:
            reporting.cancel()


def _definition(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "annotations": {"readOnlyHint": tool.read_only},
    }


async def serve(stream: BufferedStream, hello: Hello, api: Api) -> None:
    async with open_tasks() as tasks:
        server = _Server(stream, tasks, hello.options.get("thread"), api)
        with api.tools.watching(server.tools_changed):
            await server.peer.run()
