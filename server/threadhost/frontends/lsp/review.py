"""Reviewing and reverting changes."""

from attrs import frozen

from threadhost.api.review import Changes, FileVersions, LastRevert, LineRange, Reverted, Selection, Wanted
from threadhost.errors import HostError
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef

METHODS = Methods()
CHANGED = METHODS.sent("threadhost/review/changed", ThreadRef)


@frozen(kw_only=True)
class ThreadChangesParams(Wanted):
    thread_id: str


@frozen(kw_only=True)
class ChangesParams(ThreadChangesParams):
    turn_id: str | None = None
    onward: bool = False


@frozen(kw_only=True)
class FileParams(ThreadRef):
    path: str
    turn_id: str | None = None


@frozen(kw_only=True)
class RevertParams(Selection):
    thread_id: str
    turn_id: str | None = None
    onward: bool = False


@frozen(kw_only=True)
class PreviewParams(RevertParams):
    all: bool = False


@frozen(kw_only=True)
class RevertThreadParams(ThreadRef):
    paths: list[str] | None = None
    lines: list[LineRange] | None = None
    force: bool = False


@frozen(kw_only=True)
class UndoParams(ThreadRef):
    revert_id: str | None = None


@frozen(kw_only=True)
class LastRevertParams:
    thread_id: str | None = None
    cwd: str | None = None


@frozen(kw_only=True)
class LastRevertResult:
    revert: LastRevert | None = None


class ChangeNotifier:
    """Tells one editor of changed reviews. One that is not reading is owed a single message for each thread."""

    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self._owed: set[str] = set()

    def changed(self, thread_id: str) -> None:
        if self._ls.knows_threads and self._ls.options.origin == "editor":
            if not self._owed:
                self._ls.peer.tasks.start(self._send())
            self._owed.add(thread_id)

    async def _send(self) -> None:
        await self._ls.peer.stream.drained()
        while self._owed:
            self._ls.peer.notify(CHANGED, ThreadRef(thread_id=self._owed.pop()))


@METHODS.on_join
def join(ls: EditorServer) -> None:
    ls.cleanup.enter_context(ls.api.review.listening(ls.part(ChangeNotifier).changed))


@METHODS.request("threadhost/turn/changes")
async def turn_changes(ls: EditorServer, params: ChangesParams) -> Changes:
    return await ls.api.review.turn_changes(params.thread_id, params.turn_id, params.onward, params)


@METHODS.request("threadhost/thread/changes")
async def thread_changes(ls: EditorServer, params: ThreadChangesParams) -> Changes:
    return await ls.api.review.thread_changes(params.thread_id, params)


@METHODS.request("threadhost/turn/file")
async def file(ls: EditorServer, params: FileParams) -> FileVersions:
    return await ls.api.review.file(params.thread_id, params.path, params.turn_id)


@METHODS.request("threadhost/turn/revert")
async def revert_turn(ls: EditorServer, params: RevertParams) -> Reverted:
    return await ls.api.review.revert_turn(params.thread_id, params.turn_id, params, params.onward)


@METHODS.request("threadhost/thread/revert")
async def revert_thread(ls: EditorServer, params: RevertThreadParams) -> Reverted:
    selection = Selection(paths=params.paths, lines=params.lines, force=params.force)
    return await ls.api.review.revert_thread(params.thread_id, selection)


@METHODS.request("threadhost/revert/preview")
async def preview(ls: EditorServer, params: PreviewParams) -> Reverted:
    if params.all and params.turn_id:
        raise HostError("invalidParams", "Give turnId or all, not both")
    if params.all:
        return await ls.api.review.revert_thread(params.thread_id, params, preview=True)
    return await ls.api.review.revert_turn(params.thread_id, params.turn_id, params, params.onward, preview=True)


@METHODS.request("threadhost/revert/last")
async def last_revert(ls: EditorServer, params: LastRevertParams) -> LastRevertResult:
    folders = ls.client.folders if ls.client.folders and not params.cwd else [ls.folder(params.cwd)]
    return LastRevertResult(revert=await ls.api.review.last_revert(params.thread_id, folders))


@METHODS.request("threadhost/revert/undo")
async def undo(ls: EditorServer, params: UndoParams) -> Reverted:
    return await ls.api.review.undo(params.thread_id, params.revert_id)
