"""A thread's worktree, and landing its work."""

from attrs import frozen

from threadhost.api.review import Changes, FileVersions
from threadhost.api.worktrees import Discarded, LandRequest, Progress
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.model.worktree import LandMode, WorktreeOptions, WorktreeOutcome, WorktreeStatus

METHODS = Methods()


@frozen(kw_only=True)
class WorktreeOptionsParams:
    cwd: str | None = None


@frozen(kw_only=True)
class WorktreeFileParams(ThreadRef):
    path: str


@frozen(kw_only=True)
class WorktreeUpdateParams(ThreadRef):
    message: str | None = None


@frozen(kw_only=True)
class WorktreeLandParams(WorktreeUpdateParams):
    mode: LandMode = "commits"
    into: str | None = None
    skip_check: bool = False


@frozen(kw_only=True)
class WorktreePushParams(WorktreeUpdateParams):
    pull_request: bool = False


@frozen(kw_only=True)
class WorktreeSetupParams(ThreadRef):
    skip: bool = False


@frozen(kw_only=True)
class WorktreeDiscardParams(ThreadRef):
    force: bool = False


@frozen(kw_only=True)
class SetupRetried:
    turn_id: str | None = None


@frozen(kw_only=True)
class FixStarted:
    turn_id: str


@frozen(kw_only=True)
class WorktreeProgress(ThreadRef):
    text: str
    output: str | None = None


PROGRESS = METHODS.sent("threadhost/worktree/progress", WorktreeProgress)


def _progress(ls: EditorServer, thread_id: str) -> Progress:
    return lambda text, output: ls.peer.notify(
        PROGRESS, WorktreeProgress(thread_id=thread_id, text=text, output=output)
    )


@METHODS.request("threadhost/worktree/options")
async def options(ls: EditorServer, params: WorktreeOptionsParams) -> WorktreeOptions:
    return await ls.api.worktrees.options(ls.client, ls.folder(params.cwd))


@METHODS.request("threadhost/worktree/status")
async def status(ls: EditorServer, params: ThreadRef) -> WorktreeStatus:
    return await ls.api.worktrees.status(ls.client, params.thread_id)


@METHODS.request("threadhost/worktree/changes")
async def changes(ls: EditorServer, params: ThreadRef) -> Changes:
    return await ls.api.worktrees.changes(ls.client, params.thread_id)


@METHODS.request("threadhost/worktree/file")
async def file(ls: EditorServer, params: WorktreeFileParams) -> FileVersions:
    return await ls.api.worktrees.file(ls.client, params.thread_id, params.path)


@METHODS.request("threadhost/worktree/setup")
async def setup(ls: EditorServer, params: WorktreeSetupParams) -> SetupRetried:
    turn = await ls.api.worktrees.setup(ls.client, params.thread_id, params.skip)
    return SetupRetried(turn_id=turn.id if turn else None)


@METHODS.request("threadhost/worktree/land")
async def land(ls: EditorServer, params: WorktreeLandParams) -> WorktreeOutcome:
    request = LandRequest(mode=params.mode, into=params.into, skip_check=params.skip_check)
    progress = _progress(ls, params.thread_id)
    return await ls.api.worktrees.land(ls.client, params.thread_id, request, params.message, progress)


@METHODS.request("threadhost/worktree/undo")
async def undo(ls: EditorServer, params: ThreadRef) -> WorktreeOutcome:
    return await ls.api.worktrees.undo(ls.client, params.thread_id, _progress(ls, params.thread_id))


@METHODS.request("threadhost/worktree/update")
async def update(ls: EditorServer, params: WorktreeUpdateParams) -> WorktreeOutcome:
    return await ls.api.worktrees.update(ls.client, params.thread_id, params.message, _progress(ls, params.thread_id))


@METHODS.request("threadhost/worktree/push")
async def push(ls: EditorServer, params: WorktreePushParams) -> WorktreeOutcome:
    progress = _progress(ls, params.thread_id)
    return await ls.api.worktrees.push(ls.client, params.thread_id, params.message, params.pull_request, progress)


@METHODS.request("threadhost/worktree/fix")
async def fix(ls: EditorServer, params: ThreadRef) -> FixStarted:
    return FixStarted(turn_id=(await ls.api.worktrees.fix(ls.client, params.thread_id)).id)


@METHODS.request("threadhost/worktree/discard")
async def discard(ls: EditorServer, params: WorktreeDiscardParams) -> Discarded:
    return await ls.api.worktrees.discard(ls.client, params.thread_id, params.force)
