"""Making, finding, configuring, exporting and deleting threads."""

from collections.abc import Awaitable
from typing import Any

from attrs import field, frozen

from threadhost.api import PAGE
from threadhost.api.threads import ThreadList
from threadhost.api.worktrees import Deleted, WorktreeRequest
from threadhost.errors import HostError
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import LIMIT, ThreadRef
from threadhost.model.export import Format
from threadhost.model.thread import Thread

METHODS = Methods()


@frozen(kw_only=True)
class CreateParams:
    agent: str | None = None
    cwd: str | None = None
    title: str | None = None
    worktree: bool = False
    branch: str | None = None
    ref: str | None = None
    with_changes: bool = False
    task: str | None = None
    draft: bool = False


@frozen(kw_only=True)
class ThreadResult:
    thread: Thread


@frozen(kw_only=True)
class PrepareParams(ThreadRef):
    wait: bool = False


@frozen(kw_only=True)
class ListParams:
    cwd: str | None = None
    query: str | None = None
    cursor: str | None = None
    attention_first: bool = False
    limit: int = field(default=PAGE, validator=LIMIT)


def _option_values(_: object, __: object, options: dict[str, Any]) -> None:
    if wrong := [name for name, value in options.items() if not isinstance(value, str | bool)]:
        raise ValueError(f"options.{wrong[0]} must be a string, true or false")


@frozen(kw_only=True)
class ConfigureParams(ThreadRef):
    title: str | None = None
    mode: str | None = None
    options: dict[str, Any] = field(factory=dict, validator=_option_values)


@frozen(kw_only=True)
class ExportParams(ThreadRef):
    format: Format = "markdown"


@frozen(kw_only=True)
class Exported:
    text: str


@frozen(kw_only=True)
class DeleteParams(ThreadRef):
    remove_worktree: bool = False


async def thread_result(thread: Awaitable[Thread]) -> ThreadResult:
    return ThreadResult(thread=await thread)


@METHODS.request("threadhost/thread/create")
async def create(ls: EditorServer, params: CreateParams) -> ThreadResult:
    threads, wanted = ls.api.threads, (ls.client, params.agent, ls.folder(params.cwd), params.title, params.draft)
    request = WorktreeRequest(
        branch=params.branch, ref=params.ref, with_changes=params.with_changes, task=params.title or params.task
    )
    if params.worktree:
        return ThreadResult(thread=await threads.create_in_worktree(*wanted, request))
    if params.branch or params.ref or params.with_changes:
        raise HostError("invalidParams", "branch, ref and withChanges go with worktree: true")
    return ThreadResult(thread=threads.create(*wanted))


@METHODS.request("threadhost/thread/keep")
def keep(ls: EditorServer, params: ThreadRef) -> ThreadResult:
    return ThreadResult(thread=ls.api.threads.keep(params.thread_id))


@METHODS.request("threadhost/thread/seen")
def seen(ls: EditorServer, params: ThreadRef) -> ThreadResult:
    return ThreadResult(thread=ls.api.threads.seen(params.thread_id))


@METHODS.request("threadhost/thread/get")
def get(ls: EditorServer, params: ThreadRef) -> ThreadResult:
    return ThreadResult(thread=ls.api.reader.by_prefix(params.thread_id))


@METHODS.request("threadhost/thread/prepare")
async def prepare(ls: EditorServer, params: PrepareParams) -> ThreadResult:
    if params.wait:
        return ThreadResult(thread=await ls.api.threads.prepared(ls.client, params.thread_id))
    return ThreadResult(thread=ls.api.threads.prepare(ls.client, params.thread_id))


@METHODS.request("threadhost/thread/list")
async def list_threads(ls: EditorServer, params: ListParams) -> ThreadList:
    if params.attention_first and not params.query:
        return await ls.api.overview.by_attention(params.cwd, params.cursor, params.limit)
    return await ls.api.threads.find(params.cwd, params.query, params.cursor, params.limit)


@METHODS.request("threadhost/thread/configure")
def configure(ls: EditorServer, params: ConfigureParams) -> Awaitable[ThreadResult]:
    return thread_result(ls.api.threads.configure(params.thread_id, params.title, params.mode, params.options))


@METHODS.request("threadhost/thread/export")
async def export(ls: EditorServer, params: ExportParams) -> Exported:
    return Exported(text=await ls.api.threads.export(params.thread_id, params.format))


@METHODS.request("threadhost/thread/delete")
async def delete(ls: EditorServer, params: DeleteParams) -> Deleted:
    return await ls.api.threads.delete(params.thread_id, params.remove_worktree, ls.client)
