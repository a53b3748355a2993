"""Forking a thread, and editing a prompt."""

from attrs import frozen

from threadhost.api.forks import Edited, ForkOptions
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.threads import ThreadResult
from threadhost.model.thread import Thread

METHODS = Methods()


@frozen(kw_only=True)
class ForkParams(ForkOptions):
    thread_id: str
    turn_id: str | None = None
    before_turn_id: str | None = None


@frozen(kw_only=True)
class EditParams(ForkOptions):
    thread_id: str
    turn_id: str
    text: str | None = None
    revert: bool = False
    send: bool = False


@frozen(kw_only=True)
class StrandedParams:
    pass


@frozen(kw_only=True)
class Stranded:
    threads: list[Thread]


@METHODS.request("threadhost/thread/fork")
async def fork(ls: EditorServer, params: ForkParams) -> ThreadResult:
    point = (params.turn_id, params.before_turn_id)
    thread = await ls.api.forks.fork(ls.client, params.thread_id, params, *point, ls.folder(None))
    return ThreadResult(thread=thread)


@METHODS.request("threadhost/turn/edit")
async def edit(ls: EditorServer, params: EditParams) -> Edited:
    point = (params.thread_id, params.turn_id)
    return await ls.api.forks.edit(ls.client, *point, params, params.text, params.revert, params.send, ls.folder(None))


@METHODS.request("threadhost/thread/stranded")
async def stranded(ls: EditorServer, params: StrandedParams) -> Stranded:
    return Stranded(threads=await ls.api.forks.stranded())
