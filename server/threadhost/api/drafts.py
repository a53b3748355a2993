"""Threads that were made only to start an agent early, and are deleted if nothing comes of them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from threadhost.errors import HostError
from threadhost.model.private import DRAFT
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry


class Drafts:
    """Deletes a draft once no client holds it. An editor that disconnects has `timeouts.editor` to come back."""

    def __init__(self, threads: ThreadRegistry, delete: Callable[[str], Awaitable[object]]) -> None:
        self._threads = threads
        self._delete = delete
        self._holders: dict[str, set[Client]] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        threads.on_deleted.append(self._forget)

    def recover(self) -> None:
        """Expire the drafts that the last host left."""
        for thread_id in self._threads.reader.private_by_thread(DRAFT):
            self._holders[thread_id] = set()
            self._expire_later(thread_id, reloads=True)

    def __contains__(self, thread_id: str) -> bool:
        return thread_id in self._holders

    def begin(self, thread: ThreadActor, client: Client) -> None:
        thread.state.remember(DRAFT, thread.state.turn_count)
        self._holders[thread.id] = {client}

    def keep(self, thread: ThreadActor) -> None:
        """Make an ordinary thread of a draft, and tell every client of it."""
        if thread.id in self:
            thread.state.remember(DRAFT, None)
            thread.commit()
            self._forget(thread.id)
            self._threads.announce(thread.state.thread)

    def _forget(self, thread_id: str) -> None:
        self._holders.pop(thread_id, None)
        self._stop_timer(thread_id)

    def hold(self, thread_id: str, client: Client) -> None:
        if thread_id in self:
            self._holders[thread_id].add(client)
            self._stop_timer(thread_id)

    def let_go(self, thread_id: str, client: Client, reloads: bool = False) -> None:
        if client in (holders := self._holders.get(thread_id, set())):
            holders.remove(client)
            if not holders:
                self._expire_later(thread_id, reloads)

    def client_left(self, client: Client) -> None:
        for thread_id in list(self._holders):
            self.let_go(thread_id, client, client.reloads)

    def _stop_timer(self, thread_id: str) -> None:
        if timer := self._timers.pop(thread_id, None):
            timer.cancel()

    def _expire_later(self, thread_id: str, reloads: bool) -> None:
        seconds, tasks = self._threads.config.latest().timeouts.editor if reloads else 0, self._threads.context.tasks
        self._timers[thread_id] = asyncio.get_running_loop().call_later(
            seconds, lambda: tasks.start(self._expire(thread_id))
        )

    async def _expire(self, thread_id: str) -> None:
        with contextlib.suppress(HostError):  # it is gone already, or the host is stopping and the next one will
            thread = self._threads.get(thread_id)
            # A turn may have come from the agent's transcript, or just before a crash.
            if thread.state.recall(DRAFT) != thread.state.turn_count:
                self.keep(thread)
            elif self._holders.get(thread_id) == set():
                await self._delete(thread_id)
