"""Reviewing and reverting changes; forking and exporting threads."""

from attrs import frozen

from threadhost.features.forks.feature import Forks
from threadhost.features.review.changes import Changes, FileVersions
from threadhost.features.review.feature import Review
from threadhost.features.review.reverter import Reverted
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.frontends.lsp.threads import ThreadResult, stored
from threadhost.frontends.lsp.turns import TurnRef
from threadhost.model.export import Format, export
from threadhost.store.worker_reads import read_in_worker

METHODS = Methods()


@frozen(kw_only=True)
class FileParams(ThreadRef):
    path: str
    turn_id: str | None = None


@frozen(kw_only=True)
class RevertParams(TurnRef):
    paths: list[str] | None = None
    hunks: list[str] | None = None
    onward: bool = False


@frozen(kw_only=True)
class UndoParams(ThreadRef):
    revert_id: str | None = None


@frozen(kw_only=True)
class ForkParams(ThreadRef):
    turn_id: str | None = None
    before_turn_id: str | None = None
    agent: str | None = None
    worktree: bool = False


@frozen(kw_only=True)
class ExportParams(ThreadRef):
    format: Format = "markdown"


@frozen(kw_only=True)
class Exported:
    text: str


@METHODS.request("threadhost/turn/changes")
async def turn_changes(ls: EditorServer, params: TurnRef) -> Changes:
    return await ls.threads.feature(Review).changes(params.thread_id, params.turn_id)


@METHODS.request("threadhost/thread/changes")
async def thread_changes(ls: EditorServer, params: ThreadRef) -> Changes:
    return await ls.threads.feature(Review).changes(params.thread_id)


@METHODS.request("threadhost/turn/file")
async def file(ls: EditorServer, params: FileParams) -> FileVersions:
    return await ls.threads.feature(Review).file(params.thread_id, params.path, params.turn_id)


@METHODS.request("threadhost/turn/revert")
async def revert(ls: EditorServer, params: RevertParams) -> Reverted:
    review = ls.threads.feature(Review)
    return await review.revert(params.thread_id, params.turn_id, params.paths, params.hunks, params.onward)


@METHODS.request("threadhost/revert/undo")
async def undo(ls: EditorServer, params: UndoParams) -> Reverted:
    return await ls.threads.feature(Review).undo(params.thread_id, params.revert_id)


@METHODS.request("threadhost/thread/fork")
async def fork(ls: EditorServer, params: ForkParams) -> ThreadResult:
    forks, point = ls.threads.feature(Forks), (params.turn_id, params.before_turn_id)
    return stored(await forks.fork(ls.client, params.thread_id, *point, params.agent, params.worktree))


@METHODS.request("threadhost/thread/export")
async def export_thread(ls: EditorServer, params: ExportParams) -> Exported:
    id, store = params.thread_id, ls.threads.context.committer.database.path
    return Exported(
        text=await read_in_worker(store, lambda read: export(read.thread(id), read.history(id), params.format))
    )
