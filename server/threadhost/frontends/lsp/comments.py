"""Comments: their requests, their notification, and drafts as diagnostics for an editor with no plugin."""

from pathlib import Path

from attrs import field, frozen
from lsprotocol import types

from threadhost.api.comments import Comment
from threadhost.api.review import LineRange
from threadhost.frontends.lsp.documents import OpenDocuments
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Approve

METHODS = Methods()
SOURCE = "threadhost"


@frozen(kw_only=True)
class AddCommentParams(LineRange):
    thread_id: str
    text: str
    turn_id: str | None = None


@frozen(kw_only=True)
class CommentRef(ThreadRef):
    comment_id: str


@frozen(kw_only=True)
class EditCommentParams(CommentRef):
    text: str


@frozen(kw_only=True)
class ListCommentsParams:
    thread_id: str | None = None


@frozen(kw_only=True)
class SendCommentsParams(ThreadRef):
    text: str | None = None
    prompt: list[ContentBlock] = field(factory=list)
    turn_id: str | None = None
    approve: Approve | None = None


@frozen(kw_only=True)
class CommentResult:
    comment: Comment


@frozen(kw_only=True)
class CommentList:
    comments: list[Comment]


@frozen(kw_only=True)
class CommentsChanged(CommentList):
    thread_id: str


@frozen(kw_only=True)
class CommentsSent:
    turn_id: str


CHANGED = METHODS.sent("threadhost/comment/changed", CommentsChanged)


class DraftDiagnostics:
    """The drafts of the threads in one plain editor's folders, which it is shown as diagnostics."""

    def __init__(self, ls: EditorServer) -> None:
        self.drafts: list[Comment] = []
        self._ls = ls

    async def load(self) -> None:
        self._show(await self._ls.api.comments.drafts_in(self._ls.client.folders))

    def update(self, thread_id: str, comments: list[Comment]) -> None:
        ours = comments if self._ls.api.comments.is_in(thread_id, self._ls.client.folders) else []
        others = [draft for draft in self.drafts if draft.thread_id != thread_id]
        self._show([*others, *(comment for comment in ours if comment.status == "draft")])

    def _show(self, drafts: list[Comment]) -> None:
        files = {draft.file for draft in {*drafts} ^ {*self.drafts}}
        self.drafts = drafts
        for file in sorted(files):
            # An editor knows a file by the path that it opened, which may lead through a link.
            uri = next((it.uri for it in self._ls.part(OpenDocuments).by_uri.values() if str(it.path) == file), None)
            diagnostics = [_diagnostic(draft) for draft in drafts if draft.file == file]
            params = types.PublishDiagnosticsParams(uri=uri or Path(file).as_uri(), diagnostics=diagnostics)
            self._ls.text_document_publish_diagnostics(params)


def shown_lines(comment: Comment) -> tuple[int, int]:
    """Where the comment is shown in its file."""
    return (comment.current.line, comment.current.end_line) if comment.current else (comment.line, comment.line)


def _diagnostic(draft: Comment) -> types.Diagnostic:
    first, last = shown_lines(draft)
    remark = " (its lines are gone)" if draft.outdated else " (on the old lines)" if draft.side == "before" else ""
    return types.Diagnostic(
        range=types.Range(types.Position(first - 1, 0), types.Position(last, 0)),
        message=f"Draft comment{remark}: {draft.text}",
        severity=types.DiagnosticSeverity.Information,
        source=SOURCE,
        code=draft.id,
    )


@METHODS.on_join
def join(ls: EditorServer) -> None:
    def changed(news: tuple[str, list[Comment]]) -> None:
        if ls.knows_threads:
            ls.peer.notify(CHANGED, CommentsChanged(thread_id=news[0], comments=news[1]))
        if not ls.options.thread_ui:
            ls.part(DraftDiagnostics).update(*news)

    ls.cleanup.enter_context(ls.api.comments.listening(changed))
    if not ls.options.thread_ui:
        ls.peer.tasks.start(ls.part(DraftDiagnostics).load())


@METHODS.request("threadhost/comment/add")
async def add(ls: EditorServer, params: AddCommentParams) -> CommentResult:
    return CommentResult(comment=await ls.api.comments.add(params.thread_id, params.turn_id, params, params.text))


@METHODS.request("threadhost/comment/edit")
async def edit(ls: EditorServer, params: EditCommentParams) -> CommentResult:
    return CommentResult(comment=await ls.api.comments.edit(params.thread_id, params.comment_id, params.text))


@METHODS.request("threadhost/comment/delete")
async def delete(ls: EditorServer, params: CommentRef) -> None:
    await ls.api.comments.delete(params.thread_id, params.comment_id)


@METHODS.request("threadhost/comment/list")
async def list_comments(ls: EditorServer, params: ListCommentsParams) -> CommentList:
    if params.thread_id is None:
        return CommentList(comments=await ls.api.comments.drafts_in(ls.client.folders or [ls.folder(None)]))
    return CommentList(comments=await ls.api.comments.of_thread(params.thread_id))


@METHODS.request("threadhost/comment/send")
async def send(ls: EditorServer, params: SendCommentsParams) -> CommentsSent:
    opening = [*([text_block(params.text)] if params.text and params.text.strip() else []), *params.prompt]
    turn = await ls.api.comments.send(ls.client, params.thread_id, opening, params.turn_id, params.approve)
    return CommentsSent(turn_id=turn.id)
