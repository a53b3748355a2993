"""Prompts, cancels and answers."""

from attrs import frozen

from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.model.thread import Approve, Json, QuestionAction

METHODS = Methods()


@frozen(kw_only=True)
class StartParams(ThreadRef):
    prompt: list[Json]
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


@frozen(kw_only=True)
class QuestionParams(ThreadRef):
    entry_id: str
    action: QuestionAction
    content: Json | None = None


@frozen(kw_only=True)
class Accepted:
    accepted: bool


@METHODS.request("threadhost/turn/start")
def start(ls: EditorServer, params: StartParams) -> Started:
    thread = ls.threads.get(params.thread_id)
    turn = thread.start_turn(ls.client, params.prompt, params.turn_id, params.interrupt, params.approve)
    return Started(turn_id=turn.id)


@METHODS.request("threadhost/turn/cancel")
def cancel(ls: EditorServer, params: TurnRef) -> Cancelled:
    return Cancelled(cancelled=ls.threads.get(params.thread_id).cancel(params.turn_id))


@METHODS.request("threadhost/permission/respond")
def respond(ls: EditorServer, params: PermissionParams) -> Accepted:
    return Accepted(accepted=ls.threads.get(params.thread_id).respond(params.entry_id, params.option_id))


@METHODS.request("threadhost/question/respond")
def answer(ls: EditorServer, params: QuestionParams) -> Accepted:
    return Accepted(accepted=ls.threads.get(params.thread_id).answer(params.entry_id, params.action, params.content))
