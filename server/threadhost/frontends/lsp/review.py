"""Reviewing and reverting changes."""

from attrs import frozen

from threadhost.api.review import Changes, FileVersions, Reverted
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef

METHODS = Methods()


@frozen(kw_only=True)
class ChangesParams(ThreadRef):
    turn_id: str | None = None
    onward: bool = False


@frozen(kw_only=True)
class FileParams(ThreadRef):
    path: str
    turn_id: str | None = None


@frozen(kw_only=True)
class RevertParams(ChangesParams):
    paths: list[str] | None = None
    hunks: list[str] | None = None


@frozen(kw_only=True)
class RevertThreadParams(ThreadRef):
    paths: list[str] | None = None


@frozen(kw_only=True)
class UndoParams(ThreadRef):
    revert_id: str | None = None


@METHODS.request("threadhost/turn/changes")
async def turn_changes(ls: EditorServer, params: ChangesParams) -> Changes:
    return await ls.api.review.turn_changes(params.thread_id, params.turn_id, params.onward)


@METHODS.request("threadhost/thread/changes")
async def thread_changes(ls: EditorServer, params: ThreadRef) -> Changes:
    return await ls.api.review.thread_changes(params.thread_id)


@METHODS.request("threadhost/turn/file")
async def file(ls: EditorServer, params: FileParams) -> FileVersions:
    return await ls.api.review.file(params.thread_id, params.path, params.turn_id)


@METHODS.request("threadhost/turn/revert")
async def revert_turn(ls: EditorServer, params: RevertParams) -> Reverted:
    return await ls.api.review.revert_turn(params.thread_id, params.turn_id, params.paths, params.hunks, params.onward)


@METHODS.request("threadhost/thread/revert")
async def revert_thread(ls: EditorServer, params: RevertThreadParams) -> Reverted:
    return await ls.api.review.revert_thread(params.thread_id, params.paths)


@METHODS.request("threadhost/revert/undo")
async def undo(ls: EditorServer, params: UndoParams) -> Reverted:
    return await ls.api.review.undo(params.thread_id, params.revert_id)
