"""Prompts, cancels and answers."""

from collections.abc import Awaitable

from attrs import frozen

from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Approve, QuestionAction
from threadhost.tasks import then

METHODS = Methods()


@frozen(kw_only=True)
class StartParams(ThreadRef):
    prompt: list[ContentBlock]
    turn_id: str | None = None
    interrupt: bool = False
    approve: Approve | None = None


@frozen(kw_only=True)
class Started:
    turn_id: str


@frozen(kw_only=True)
class TurnRef(ThreadRef):
    turn_id: str


@frozen(kw_only=True)
class Cancelled:
    cancelled: bool


@frozen(kw_only=True)
class PermissionParams(ThreadRef):
    entry_id: str
    option_id: str
    reason: str | None = None
    save_rules: bool = False


@frozen(kw_only=True)
class QuestionParams(ThreadRef):
    entry_id: str
    action: QuestionAction
    content: Json | None = None


@frozen(kw_only=True)
class Accepted:
    accepted: bool


@frozen(kw_only=True)
class ThreadCancelled:
    cancelled: list[str]


@frozen(kw_only=True)
class CheckAnswerParams(ThreadRef):
    entry_id: str
    content: Json


@frozen(kw_only=True)
class AnswerErrors:
    errors: dict[str, str]


@METHODS.request("threadhost/turn/start")
def start(ls: EditorServer, params: StartParams) -> Awaitable[Started]:
    turn = ls.api.turns.start(
        ls.client, params.thread_id, params.prompt, params.turn_id, params.interrupt, params.approve
    )
    return then(turn, lambda turn: Started(turn_id=turn.id))


@METHODS.request("threadhost/turn/cancel")
def cancel(ls: EditorServer, params: TurnRef) -> Awaitable[Cancelled]:
    return then(ls.api.turns.cancel(params.thread_id, params.turn_id), lambda done: Cancelled(cancelled=done))


@METHODS.request("threadhost/thread/cancel")
def cancel_thread(ls: EditorServer, params: ThreadRef) -> Awaitable[ThreadCancelled]:
    return then(ls.api.turns.cancel_all(params.thread_id), lambda ids: ThreadCancelled(cancelled=ids))


@METHODS.request("threadhost/permission/respond")
def respond(ls: EditorServer, params: PermissionParams) -> Accepted:
    if params.save_rules:
        ls.api.rules.save_offered(params.thread_id, params.entry_id, params.option_id)
    answer = (params.thread_id, params.entry_id, params.option_id, params.reason)
    return Accepted(accepted=ls.api.steering.respond(ls.client, *answer))


@METHODS.request("threadhost/question/respond")
def answer(ls: EditorServer, params: QuestionParams) -> Accepted:
    return Accepted(accepted=ls.api.turns.answer(params.thread_id, params.entry_id, params.action, params.content))


@METHODS.request("threadhost/question/check")
def check_answer(ls: EditorServer, params: CheckAnswerParams) -> AnswerErrors:
    return AnswerErrors(errors=ls.api.turns.check_answer(params.thread_id, params.entry_id, params.content))
