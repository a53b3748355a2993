"""Code actions, for an editor with no plugin of ours. A client with `threadUi` is not even told of them."""

import os.path
import uuid
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any

from attrs import field, frozen, validators
from lsprotocol import types
from pygls.uris import to_fs_path

from threadhost.api import split_lines
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.lsp.comments import SOURCE, CommentRef, DraftDiagnostics, shown_lines
from threadhost.frontends.lsp.messages import Messages
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.frontends.lsp.turns import TurnRef
from threadhost.model.content import ContentBlock, Resource, text_block
from threadhost.model.prompts import title_from
from threadhost.model.thread import Thread
from threadhost.tasks import then

METHODS = Methods()
ASK, FIX, STOP, ANSWER = (f"threadhost.action.{name}" for name in ("ask", "fix", "stop", "answer"))
SEND_COMMENTS, DELETE_COMMENT = "threadhost.action.sendComments", "threadhost.action.deleteComment"
MOST_FIXES = 5
LINES_AROUND = 5


@frozen(kw_only=True)
class Place:
    """Lines count from 1, and include the last."""

    uri: str
    line: int = field(validator=validators.ge(1))
    end_line: int = field(validator=validators.ge(1))


@frozen(kw_only=True)
class Fault(Place):
    message: str


class Actions:
    """The code actions of one editor, and the commands behind them."""

    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self._messages = ls.part(Messages)
        self._own_threads: dict[str, str] = {}  # by folder

    def register(self) -> None:
        self._ls.feature(types.TEXT_DOCUMENT_CODE_ACTION)(lambda params: self._offer(params))
        self._command(ASK, Place, self._ask)
        self._command(FIX, Fault, self._fix)
        self._command(STOP, TurnRef, self._stop)
        self._command(ANSWER, TurnRef, self._answer)
        self._command(SEND_COMMENTS, ThreadRef, self._send_comments)
        self._command(DELETE_COMMENT, CommentRef, self._delete_comment)

    def _command(self, name: str, kind: type, run: Callable[[Any], object]) -> None:
        self._ls.command(name)(lambda *arguments: run(WIRE.load(next(iter(arguments), None), kind)))

    def _offer(self, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        self._messages.refresh()  # nothing else tells us that the client which was showing an approval has left
        uri, actions = params.text_document.uri, []
        if uri.startswith("file:"):
            for diagnostic in [it for it in params.context.diagnostics if it.source != SOURCE][:MOST_FIXES]:
                message = f"{diagnostic.message} ({diagnostic.source})" if diagnostic.source else diagnostic.message
                fault = Fault(uri=uri, message=message, **_lines(diagnostic.range))
                actions.append(_action(f"fix “{title_from([text_block(diagnostic.message)])}”", FIX, fault))
                actions[-1].kind, actions[-1].diagnostics = types.CodeActionKind.QuickFix, [diagnostic]
            if params.range.start != params.range.end:
                actions.append(_action("ask about this selection", ASK, Place(uri=uri, **_lines(params.range))))
            actions += self._comment_actions(uri, **_lines(params.range))
        for thread in self._messages.busy():
            if running := self._ls.api.turns.running(thread.id):
                turn, title = TurnRef(thread_id=thread.id, turn_id=running.id), thread.title
                if (dialogs := self._messages.dialogs(thread.id)) and dialogs.dismissed:
                    actions.append(_action(f"answer “{title}”", ANSWER, turn))
                actions.append(_action(f"stop “{title}”", STOP, turn))
        if (only := params.context.only) and types.CodeActionKind.Empty not in only:  # Zed asks for the empty kind
            actions = [action for action in actions if action.kind in only]
        documents = self._ls.client_capabilities.text_document
        literals = documents and documents.code_action and documents.code_action.code_action_literal_support
        return [action if literals or not action.command else action.command for action in actions]

    def _comment_actions(self, uri: str, line: int, end_line: int) -> Iterator[types.CodeAction]:
        """For the drafts on these lines."""
        drafts, file = self._ls.part(DraftDiagnostics).drafts, os.path.realpath(to_fs_path(uri) or "")
        here = [
            it for it in drafts if it.file == file and shown_lines(it)[0] <= end_line and line <= shown_lines(it)[1]
        ]
        for thread_id in dict.fromkeys(draft.thread_id for draft in here):
            count = sum(draft.thread_id == thread_id for draft in drafts)
            wording = f"send {count} comment{'s' * (count > 1)} to “{self._ls.api.reader.thread(thread_id).title}”"
            yield _action(wording, SEND_COMMENTS, ThreadRef(thread_id=thread_id))
        for draft in here:
            comment = CommentRef(thread_id=draft.thread_id, comment_id=draft.id)
            yield _action(f"delete the comment “{title_from([text_block(draft.text)])}”", DELETE_COMMENT, comment)

    def _send_comments(self, thread: ThreadRef) -> Awaitable[None]:
        self._messages.report_end_of(thread.thread_id, turn_id := str(uuid.uuid4()))
        return then(self._ls.api.comments.send(self._ls.client, thread.thread_id, turn_id=turn_id), lambda _: None)

    def _delete_comment(self, comment: CommentRef) -> Awaitable[None]:
        return self._ls.api.comments.delete(comment.thread_id, comment.comment_id)

    def _ask(self, place: Place) -> Awaitable[None]:
        return self._send(place, "Explain {where}, and point out anything wrong there. Change nothing.", around=0)

    def _fix(self, fault: Fault) -> Awaitable[None]:
        return self._send(fault, "Fix this in {where}: " + fault.message, around=LINES_AROUND)

    def _stop(self, turn: TurnRef) -> Awaitable[None]:
        return then(self._ls.api.turns.cancel(turn.thread_id, turn.turn_id), lambda _: None)

    def _answer(self, turn: TurnRef) -> None:
        if dialogs := self._messages.dialogs(turn.thread_id):
            dialogs.repeat_dismissed()

    def _send(self, place: Place, wording: str, around: int) -> Awaitable[None]:
        ls = self._ls
        document = next(iter(ls.api.buffers.holding(to_fs_path(place.uri) or "")), None)
        if document is None:
            raise HostError("notFound", f"{place.uri} is not open in the editor")
        thread = self._thread_for(document.path)
        lines = f"{place.line}" if place.line == place.end_line else f"{place.line}-{place.end_line}"
        text = wording.replace("{where}", f"{os.path.relpath(document.path, thread.cwd)}:{lines}", 1)
        if document.modified:
            text += "\nThe file has unsaved changes. The attached lines are the editor's."
        every_line = split_lines(document.text)
        first, last = max(1, place.line - around), min(len(every_line), place.end_line + around)
        excerpt: Resource = {"uri": f"{place.uri}#L{first}:{last}", "text": "".join(every_line[first - 1 : last])}
        prompt: list[ContentBlock] = [text_block(text + "\n"), {"type": "resource", "resource": excerpt}]
        self._messages.report_end_of(thread.id, turn_id := str(uuid.uuid4()))
        return then(ls.api.turns.start(ls.client, thread.id, prompt, turn_id), lambda _: None)

    def _thread_for(self, file: Path) -> Thread:
        """The one in the editor's agent panel, where the answer can be seen; else one of our own for the folder."""
        ls = self._ls
        folder = max(filter(file.is_relative_to, ls.client.folders), key=len, default=str(file.parent))
        panels = [client.shown_thread for client in reversed(ls.api.clients.all) if self._messages.is_panel(client)]
        for thread_id in [*panels, self._own_threads.get(folder)]:
            if thread_id and (found := ls.api.reader.find(thread_id)) and file.is_relative_to(found.cwd):
                return found
        thread = ls.api.threads.create(ls.client, None, folder)
        self._own_threads[folder] = thread.id
        return thread


def _lines(span: types.Range) -> dict[str, int]:
    """A range that ends at the start of a line leaves that line out."""
    last = span.end.line + (1 if span.end.character else 0)
    return {"line": span.start.line + 1, "end_line": max(span.start.line + 1, last)}


def _action(wording: str, name: str, argument: object) -> types.CodeAction:
    title = f"threadhost: {wording}"
    return types.CodeAction(title, command=types.Command(title=title, command=name, arguments=[WIRE.dump(argument)]))


@METHODS.on_initialize
def offer(ls: EditorServer) -> None:
    if not ls.options.thread_ui:
        ls.part(Actions).register()


@METHODS.on_join
def join(ls: EditorServer) -> None:
    if not ls.options.thread_ui:
        ls.part(Messages).join()
        ls.part(Messages).refresh()
