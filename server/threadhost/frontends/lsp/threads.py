"""Making, finding, configuring and deleting threads."""

import os.path
from collections.abc import Awaitable
from typing import Any

from attrs import field, frozen

from threadhost.features.forks.feature import Forks
from threadhost.features.search.feature import Search
from threadhost.features.search.index import Match
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import LIMIT, ThreadRef
from threadhost.model.thread import Thread
from threadhost.runtime.actor import ThreadActor
from threadhost.store.reading import PAGE

METHODS = Methods()


@frozen(kw_only=True)
class CreateParams:
    agent: str | None = None
    cwd: str | None = None
    title: str | None = None
    worktree: bool = False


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
    limit: int = field(default=PAGE, validator=LIMIT)


@frozen(kw_only=True)
class ThreadList:
    threads: list[Thread]
    next_cursor: str | None = None
    matches: list[Match] | None = None


def _option_values(_: object, __: object, options: dict[str, Any]) -> None:
    if wrong := [name for name, value in options.items() if not isinstance(value, str | bool)]:
        raise ValueError(f"options.{wrong[0]} must be a string, true or false")


@frozen(kw_only=True)
class ConfigureParams(ThreadRef):
    title: str | None = None
    mode: str | None = None
    options: dict[str, Any] = field(factory=dict, validator=_option_values)


@frozen(kw_only=True)
class DeleteParams(ThreadRef):
    remove_worktree: bool = False


@frozen(kw_only=True)
class Deleted:
    kept_worktree: str | None = None


def stored(thread: ThreadActor) -> ThreadResult:
    thread.commit()
    return ThreadResult(thread=thread.state.thread)


@METHODS.request("threadhost/thread/create")
async def create(ls: EditorServer, params: CreateParams) -> ThreadResult:
    if params.worktree:
        thread = await ls.threads.feature(Forks).create_in_worktree(params.agent, ls.folder(params.cwd))
    else:
        thread = ls.threads.create(params.agent, ls.folder(params.cwd))
    if params.title:
        thread.state.rename(params.title, by="user")
    return stored(thread)


@METHODS.request("threadhost/thread/get")
def get(ls: EditorServer, params: ThreadRef) -> ThreadResult:
    return ThreadResult(thread=ls.threads.reader.by_prefix(params.thread_id))


@METHODS.request("threadhost/thread/prepare")
async def prepare(ls: EditorServer, params: PrepareParams) -> ThreadResult:
    thread = ls.threads.get(params.thread_id)
    if params.wait:
        await thread.prepared(ls.client)
    else:
        thread.prepare(ls.client)
    return stored(thread)


@METHODS.request("threadhost/thread/list")
async def list_threads(ls: EditorServer, params: ListParams) -> ThreadList:
    folder = params.cwd and os.path.realpath(params.cwd)
    if params.query and not params.query.isspace():
        found = await ls.threads.feature(Search).search(params.query, folder, params.cursor, params.limit)
        return ThreadList(threads=found.threads, next_cursor=found.next_cursor, matches=found.matches)
    threads, cursor = ls.threads.reader.threads(folder, params.cursor, params.limit)
    return ThreadList(threads=threads, next_cursor=cursor)


@METHODS.request("threadhost/thread/configure")
def configure(ls: EditorServer, params: ConfigureParams) -> Awaitable[ThreadResult]:
    """Recorded before the next message is read, so that a prompt sent right behind it has the new mode."""
    thread = ls.threads.get(params.thread_id)
    if params.mode or params.options:
        thread.choose(params.mode, params.options)
    if params.title is not None:
        thread.state.rename(params.title, by="user")

    async def applied() -> ThreadResult:
        await thread.apply_choices()
        return stored(thread)

    return applied()


@METHODS.request("threadhost/thread/delete")
async def delete(ls: EditorServer, params: DeleteParams) -> Deleted:
    return Deleted(kept_worktree=await ls.threads.feature(Forks).delete(params.thread_id, params.remove_worktree))
