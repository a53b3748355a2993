"""Making, finding, configuring, exporting and deleting threads."""

import contextlib
import os.path
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

from attrs import frozen

from threadhost.acp import settings
from threadhost.api.deletion import Deletion
from threadhost.api.drafts import Drafts
from threadhost.features.search.feature import Search
from threadhost.features.search.index import Match
from threadhost.features.worktrees.creation import WorktreeRequest
from threadhost.features.worktrees.feature import Worktrees
from threadhost.model.events import Batch
from threadhost.model.export import Format, export
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Thread
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import PAGE

T = TypeVar("T")


@frozen(kw_only=True)
class ThreadList:
    """A page of threads, newest first. After a search there is one match for each, in the same order."""

    threads: list[Thread]
    next_cursor: str | None = None
    matches: list[Match] | None = None


def committed(thread: ThreadActor) -> Thread:
    thread.commit()
    return thread.state.thread


class ThreadsApi:
    """Whole threads."""

    def __init__(
        self, threads: ThreadRegistry, drafts: Drafts, deletion: Deletion, search: Search, worktrees: Worktrees
    ) -> None:
        self._threads = threads
        self._drafts = drafts
        self._search = search
        self.former_paths: Callable[[str], list[str]] = lambda folder: []
        self.shared_folder: str | None = None
        """A folder of repositories, whose own threads are listed in each of them too."""
        self._worktrees = worktrees
        self.delete = deletion.delete

    @property
    def busy(self) -> list[Thread]:
        """Those that are not idle."""
        return self._threads.busy

    @property
    def closing(self) -> bool:
        return self._threads.closing

    async def close(self) -> None:
        """End every turn and agent, because the host is stopping."""
        await self._threads.close()

    @contextlib.contextmanager
    def listening(
        self,
        on_batch: Callable[[Batch], None] | None = None,
        on_changed: Callable[[Thread], None] | None = None,
        on_deleted: Callable[[str], None] | None = None,
    ) -> Iterator[None]:
        """Hear of every commit, of each new or changed thread that is no draft, and of each deleted one."""

        def changed(thread: Thread) -> None:
            if on_changed and thread.id not in self._drafts:
                on_changed(thread)

        threads = self._threads
        wanted: list[tuple[list[Any], object]] = [
            (threads.on_batch, on_batch),
            (threads.on_changed, on_changed and changed),
            (threads.on_deleted, on_deleted),
        ]
        with contextlib.ExitStack() as stack:
            for listeners, listener in wanted:
                if listener:
                    listeners.append(listener)
                    stack.callback(listeners.remove, listener)
            yield

    def create(
        self, client: Client, agent: str | None, cwd: str, title: str | None = None, draft: bool = False
    ) -> Thread:
        """A new thread. Its agent is not started."""
        return self._made(self._threads.create(agent, cwd), client, title, draft)

    async def create_in_worktree(
        self, client: Client, agent: str | None, cwd: str, title: str | None, draft: bool, request: WorktreeRequest
    ) -> Thread:
        """A cancel takes the worktree away again."""
        return self._made(
            await self._worktrees.create_thread(agent, cwd, client.env, request, draft),
            client,
            title,
            draft,
        )

    def _made(self, thread: ThreadActor, client: Client, title: str | None, draft: bool) -> Thread:
        if title:
            thread.state.rename(title, by="user")
        elif draft:
            self._drafts.begin(thread, client)
        return committed(thread)

    def keep(self, thread_id: str) -> Thread:
        """Make an ordinary thread of a draft."""
        self._drafts.keep(thread := self._threads.get(thread_id))
        return committed(thread)

    def seen(self, thread_id: str) -> Thread:
        """A person has seen how the thread's last turn ended."""
        (thread := self._threads.get(thread_id)).state.mark_seen()
        return committed(thread)

    async def find(
        self, cwd: str | None = None, query: str | None = None, cursor: str | None = None, limit: int = PAGE
    ) -> ThreadList:
        """The threads of a folder, or of all. With a query, those that hold all its words in one passage."""
        folder = cwd and os.path.realpath(cwd)
        if query and not query.isspace():
            found = await self._search.search(query, folder, cursor, limit)
            return ThreadList(threads=found.threads, next_cursor=found.next_cursor, matches=found.matches)
        reader, among = self._threads.reader, None
        if folder and (former := self.former_paths(folder)):
            pages = (reader.threads(path, cursor, limit + 1)[0] for path in (folder, *former))
            folder, among = None, {thread.id for page in pages for thread in page}
        around = self.shared_folder if folder and os.path.dirname(folder) == self.shared_folder else None
        threads, next_cursor = reader.threads(folder, cursor, limit, among, around)
        return ThreadList(threads=threads, next_cursor=next_cursor)

    def prepare(self, client: Client, thread_id: str) -> Thread:
        """Start the agent in the background."""
        (thread := self._threads.get(thread_id)).prepare(client)
        return thread.state.thread

    async def prepared(self, client: Client, thread_id: str) -> Thread:
        """Start the agent, and wait until its modes and options are known."""
        await (thread := self._threads.get(thread_id)).prepared(client)
        return thread.state.thread

    def knows_settings(self, thread_id: str) -> bool:
        """False until the thread's agent has run once, as after a hand-over."""
        thread = self._threads.get(thread_id)
        return bool(thread.state.thread.modes or thread.state.thread.options or thread.session_record.id)

    def configure(
        self,
        thread_id: str,
        title: str | None = None,
        mode: str | None = None,
        options: Mapping[str, settings.Value] | None = None,
    ) -> Awaitable[Thread]:
        """The choice is recorded at once, so a prompt right behind it has the new mode. The rest tells the agent."""
        thread = self._threads.get(thread_id)
        if mode or options:
            settings.choose(thread.state, mode, options or {})
        if title is not None:
            thread.state.rename(title, by="user")
        if title:
            self._drafts.keep(thread)
        thread.commit()

        async def applied() -> Thread:
            await thread.agent.apply_choices()
            return committed(thread)

        return applied()

    def renew_agent(self, thread_id: str, why: str, forget_options: bool) -> None:
        """Have a new agent take the next prompt. With `forget_options` it keeps the model that it starts with."""
        (thread := self._threads.get(thread_id)).mark_agent_outdated(why)
        if forget_options:
            thread.state.update_thread(options=[])

    def mcp_states(self, thread_id: str) -> dict[str, str]:
        """What the thread's running agent has said of its MCP servers, by name."""
        thread = self._threads.loaded(thread_id)
        return thread.agent.session.mcp_states if thread and thread.agent.session else {}

    async def export(self, thread_id: str, format: Format) -> str:
        return await self._threads.read(lambda read: export(read.thread(thread_id), read.history(thread_id), format))

    def flush(self) -> None:
        """Commit what every thread has pending, so that a read sees it."""
        self._threads.context.committer.flush()

    def write_private(self, key: PrivateKey[T], values: Mapping[str, T]) -> None:
        """Store a frontend's own value with each of these threads. It is deleted with the thread."""
        self._threads.context.committer.write_private(key, values)
