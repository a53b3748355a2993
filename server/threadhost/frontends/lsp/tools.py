"""An editor's tools."""

import asyncio
import os.path
from typing import Any

from attrs import frozen

from threadhost.api.tools import Editor, read_tools
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.presence import Presence
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.frontends.lsp.turns import Accepted
from threadhost.jsonvalues import Json

METHODS = Methods()


@frozen(kw_only=True)
class SetToolsParams:
    tools: list[Json]


@frozen(kw_only=True)
class ToolsSet:
    pass


@frozen(kw_only=True)
class RunToolParams(ThreadRef):
    cwd: str
    call_id: str
    name: str
    arguments: Json


@frozen(kw_only=True)
class ToolResult:
    content: list[Json]
    is_error: bool = False


@frozen(kw_only=True)
class LateResultParams(ToolResult):
    call_id: str


RUN = METHODS.sent("threadhost/tool/run", RunToolParams, ToolResult)


class Offering:
    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self.editor = Editor(client_id=ls.client.id, folders=self._folders, run=self._run)
        ls.cleanup.callback(ls.api.tools.editor_left, self.editor)
        ls.part(Presence).watchers.append(self.announce)
        ls.part(Presence).heartbeat.start()

    def announce(self) -> None:
        self.editor.silent = self._ls.client.silent
        self._ls.api.tools.editor_offers(self.editor)

    def _folders(self) -> list[str]:
        return self._ls.client.folders or [os.path.realpath(self._ls.folder(None))]

    def _run(self, params: Json) -> asyncio.Future[Any]:
        # Some clients never show a handler its request's id, and could not otherwise tell which call is cancelled.
        return self._ls.peer.ask(RUN, params, request_id=params["callId"])


@METHODS.request("threadhost/tools/set")
def set_tools(ls: EditorServer, params: SetToolsParams) -> ToolsSet:
    tools = read_tools(params.tools)
    offering = ls.part(Offering)
    offering.editor.tools = tools
    offering.announce()
    return ToolsSet()


@METHODS.request("threadhost/tool/result")
def submit_result(ls: EditorServer, params: LateResultParams) -> Accepted:
    result = {"content": params.content, "isError": params.is_error}
    return Accepted(accepted=ls.api.tools.submit_result(params.call_id, ls.client.id, result))
