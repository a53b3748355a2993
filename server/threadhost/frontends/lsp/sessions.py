"""Sessions that were started outside the host."""

from typing import Any

from attrs import frozen
from lsprotocol import types

from threadhost.api.sessions import SessionList
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.threads import ThreadResult

METHODS = Methods()


@frozen(kw_only=True)
class SessionListParams:
    cwd: str | None = None
    agent: str | None = None


@frozen(kw_only=True)
class ImportParams:
    agent: str
    session_id: str
    cwd: str | None = None
    work_done_token: Any = None


@METHODS.request("threadhost/session/list")
async def list_sessions(ls: EditorServer, params: SessionListParams) -> SessionList:
    return await ls.api.sessions.find(ls.client, ls.folder(params.cwd), params.agent)


@METHODS.request("threadhost/session/import")
async def import_session(ls: EditorServer, params: ImportParams) -> ThreadResult:
    reported = 0

    def tell(**value: object) -> None:
        if params.work_done_token is not None:
            ls.peer.notify(types.PROGRESS, {"token": params.work_done_token, "value": value})

    def on_progress(percentage: int) -> None:
        nonlocal reported
        if percentage > reported:
            reported = percentage
            tell(kind="report", percentage=percentage)

    tell(kind="begin", title="Importing a session", percentage=0)
    try:
        wanted = (ls.folder(params.cwd), params.agent, params.session_id)
        return ThreadResult(thread=await ls.api.sessions.adopt(ls.client, *wanted, on_progress))
    finally:
        tell(kind="end")
