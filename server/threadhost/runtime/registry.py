"""All threads: the one place through which frontends and features reach them."""

import asyncio
import contextlib
import os.path
import uuid
import weakref
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from attrs import fields

from threadhost.acp.catalog import agent_named, agent_names
from threadhost.errors import HostError, as_host_error
from threadhost.model.events import Batch, StoredState, ThreadEvent
from threadhost.model.state import now
from threadhost.model.thread import Json, Thread
from threadhost.runtime.actor import Context, ThreadActor
from threadhost.runtime.committer import notify_all
from threadhost.runtime.feature import Feature

F = TypeVar("F", bound=Feature)

# A streaming thread's activity time moves every second, which is no news for a list of threads.
_SUBSTANCE = attrgetter(*(field.name for field in fields(Thread) if field.name != "last_activity_at"))


class ThreadRegistry:
    """`on_changed` hears of each new or changed thread, `on_deleted` gets its id, and `on_batch` every commit."""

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
        self._busy: dict[str, ThreadActor] = {}
        self._deleting: set[asyncio.Task[None]] = set()
        self._left_busy: set[str] = set()
        self.closing = False
        self.on_batch.append(self._publish)

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.context.features if isinstance(feature, kind))

    @property
    def running(self) -> list[ThreadActor]:
        """Those that are not idle."""
        return list(self._busy.values())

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

    def create(self, agent: str | None, cwd: str, thread_id: str | None = None, **fields: Any) -> ThreadActor:
        """`fields` are Thread's. It is stored at the next `commit`, together with whatever is added until then."""
        self._refuse_if_closing()
        config = self.config.checked()
        if not agent and config.default_agent not in (names := agent_names(config)):
            raise HostError("badConfig", f"{self.config.path}: default_agent: expected one of {', '.join(names)}")
        name = agent_named(agent or config.default_agent, config).name
        if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
            raise HostError("invalidParams", f"cwd must be the absolute path of a folder, and {cwd!r} is not")
        self.context.committer.database.require_room()
        moment = now()
        times: Json = {"created_at": moment, "updated_at": moment, "last_activity_at": moment}
        record = Thread(id=thread_id or str(uuid.uuid4()), agent=name, cwd=os.path.realpath(cwd), **times | fields)
        thread = self._live[record.id] = ThreadActor(StoredState(thread=record), self.context)
        thread.buffer.emit(ThreadEvent(record))
        return thread

    async def delete(self, thread_id: str) -> None:
        task = asyncio.create_task(self._delete(self.get(thread_id)))
        self._deleting.add(task)
        task.add_done_callback(self._deleting.discard)
        await asyncio.shield(task)  # a client that leaves must not leave it half done

    async def _delete(self, thread: ThreadActor) -> None:
        await thread.close(deleting=True)
        try:
            self.context.committer.delete(thread.id)
        except HostError:
            thread.buffer.closed = False  # it stays, and so do its subscribers
            raise
        self._live.pop(thread.id, None)
        self._busy.pop(thread.id, None)
        self.context.launcher.crashes.forget(thread.id)
        for subscription in thread.subscriptions[:]:
            subscription.close()
        notify_all(self.on_deleted, thread.id)
        for feature in self.context.features:
            await feature.thread_deleted(thread.state.thread, thread.state.memo)

    def _refuse_if_closing(self) -> None:
        if self.closing:
            raise HostError("hostStopped", "The host is stopping. Try again.")

    async def close(self) -> None:
        self.closing = True
        closing = [thread.close() for thread in list(self._live.values())]
        outcomes = await asyncio.gather(*closing, *self._deleting, return_exceptions=True)
        outcomes += await asyncio.gather(*(f.close() for f in self.context.features), return_exceptions=True)
        for outcome in filter(None, outcomes):
            as_host_error(outcome)

    def _publish(self, batch: Batch) -> None:
        live = self._live[batch.thread_id]
        notify_all([subscription.offer for subscription in live.subscriptions], batch)
        if not isinstance(event := batch.events[-1], ThreadEvent):
            return
        thread = event.thread
        if thread.status == "idle":
            self._busy.pop(thread.id, None)
        else:
            self._busy[thread.id] = live
        before, self._announced[live] = self._announced.get(live), thread
        if before is None or _SUBSTANCE(before) != _SUBSTANCE(thread):
            notify_all(self.on_changed, thread)
