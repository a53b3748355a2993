"""All threads' actors: finding, making, deleting and closing them."""

import contextlib
import os.path
import uuid
import weakref
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

import anyio
from attrs import fields

from threadhost.acp.catalog import agent_named, agent_names
from threadhost.errors import HostError, host_stopping
from threadhost.jsonvalues import Json
from threadhost.model.events import Batch, StoredState, ThreadEvent
from threadhost.model.state import now
from threadhost.model.thread import Thread
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.committer import notify_all
from threadhost.runtime.context import Context
from threadhost.store.reading import Reader
from threadhost.store.worker_reads import read_in_worker
from threadhost.tasks import Tasks

T = TypeVar("T")

# A streaming thread's activity time moves every second, which is no news for a list of threads.
_SUBSTANCE = attrgetter(*(field.name for field in fields(Thread) if field.name != "last_activity_at"))


def require_folder(cwd: str) -> None:
    if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
        raise HostError("invalidParams", f"cwd must be the absolute path of a folder, and {cwd!r} is not")


class ThreadRegistry:
    """The actor of each thread that is in use.

    `on_changed` hears of each new or changed thread, `on_deleted` gets its id, and `on_batch` every commit.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.reader = context.committer.reader
        self.config = context.config
        self.clients = context.clients
        self.on_batch = context.committer.listeners
        self.on_changed: list[Callable[[Thread], None]] = []
        self.on_deleted: list[Callable[[str], None]] = []
        # A thread stays in memory while anything refers to it, so there are never two writers of one.
        self._live: weakref.WeakValueDictionary[str, ThreadActor] = weakref.WeakValueDictionary()
        self._announced: weakref.WeakKeyDictionary[ThreadActor, Thread] = weakref.WeakKeyDictionary()
        self._busy: dict[str, tuple[Thread, ThreadActor]] = {}
        self._left_busy: set[str] = set()
        self.closing = False
        self.on_batch.append(self._publish)

    @property
    def busy(self) -> list[Thread]:
        """The threads that are not idle, as they are committed."""
        return [thread for thread, _ in self._busy.values()]

    def loaded(self, thread_id: str) -> ThreadActor | None:
        """The thread's actor, if it is in memory."""
        return self._live.get(thread_id)

    def all_loaded(self) -> list[ThreadActor]:
        return list(self._live.values())

    def recover(self) -> None:
        """End the turns that the last host died in."""
        self._left_busy = set(self.reader.busy_thread_ids())
        # A write that fails on a full disk frees the reserve, so the second round may succeed.
        for thread_id in [*self._left_busy] * 2:
            with contextlib.suppress(HostError):
                self.get(thread_id)

    def get(self, thread_id: str) -> ThreadActor:
        self._refuse_if_closing()
        thread = self._live.get(thread_id)
        if thread is None:
            thread = self._live[thread_id] = ThreadActor(self.reader.unfinished(thread_id), self.context)
        if thread.buffer.closed:
            raise HostError("notFound", f"No thread has the id {thread_id!r}")
        if thread_id in self._left_busy:
            thread.state.interrupt()
            with contextlib.suppress(HostError):
                thread.commit()
                self._left_busy.remove(thread_id)
        return thread

    def check_new(self, agent: str | None, cwd: str) -> str:
        """Refuse what `create` would, before anything is made for the thread. Returns the agent's name."""
        self._refuse_if_closing()
        config = self.config.checked()
        if not agent and config.default_agent not in (names := agent_names(config)):
            raise HostError("badConfig", f"{self.config.path}: default_agent: expected one of {', '.join(names)}")
        name = agent_named(agent or config.default_agent, config).name
        require_folder(cwd)
        self.context.committer.database.require_room()
        return name

    def create(self, agent: str | None, cwd: str, thread_id: str | None = None, **fields: Any) -> ThreadActor:
        """A new thread, with these `fields`. The next `commit` stores it, with whatever is added until then."""
        name = self.check_new(agent, cwd)
        moment = now()
        times: Json = {"created_at": moment, "updated_at": moment, "last_activity_at": moment}
        record = Thread(id=thread_id or str(uuid.uuid4()), agent=name, cwd=os.path.realpath(cwd), **times | fields)
        thread = self._live[record.id] = ThreadActor(StoredState(thread=record), self.context)
        thread.buffer.emit(ThreadEvent(record))
        return thread

    async def delete(self, thread: ThreadActor) -> None:
        """End the thread's turns and its agent, and take it out of the store."""
        await thread.close(deleting=True)
        try:
            self.context.committer.delete(thread.id)
        except HostError:
            thread.reopen()  # it stays, and so do its subscribers
            raise
        self._live.pop(thread.id, None)
        self._busy.pop(thread.id, None)
        self.context.launcher.crashes.forget(thread.id)
        for subscription in thread.subscriptions[:]:
            subscription.close()
        notify_all(self.on_deleted, thread.id)

    def announce(self, thread: Thread) -> None:
        notify_all(self.on_changed, thread)

    async def read(self, read: Callable[[Reader], T]) -> T:
        """Read the store in a worker, for what would hold up the loop."""
        return await read_in_worker(self.context.committer.database.path, read)

    def _refuse_if_closing(self) -> None:
        if self.closing:
            raise host_stopping()

    async def close(self) -> None:
        self.closing = True
        async with anyio.create_task_group() as group:
            for thread in list(self._live.values()):
                Tasks(group).start(thread.close())

    def _publish(self, batch: Batch) -> None:
        live = self._live[batch.thread_id]
        live.state.forget_stored_calls(batch)
        notify_all([subscription.offer for subscription in live.subscriptions], batch)
        if not isinstance(event := batch.events[-1], ThreadEvent):
            return
        thread = event.thread
        if thread.status == "idle":
            self._busy.pop(thread.id, None)
        else:
            self._busy[thread.id] = thread, live
        before, self._announced[live] = self._announced.get(live), thread
        if before is None or _SUBSTANCE(before) != _SUBSTANCE(thread):
            self.announce(thread)
