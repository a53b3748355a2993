"""Everything that goes out on one link, and the pings that confirm it.

Only replies are queued. The rest is read from the store when the link has room, so a slow Helix costs no memory.
"""

import asyncio
import logging
from collections import deque

import anyio
from websockets.asyncio.connection import Connection

from threadhost.api import Api
from threadhost.frontends.helix import frames
from threadhost.frontends.helix.cursors import Cursors
from threadhost.frontends.helix.feed import DeliveryProgress, Feed
from threadhost.model.events import Append, Batch, TurnEvent
from threadhost.tasks import loop_time

log = logging.getLogger(__name__)

MAX_REPLIES = 256


class Outbox:
    """The sender of one link. `proven` is whether Helix has confirmed anything on this link."""

    def __init__(self, link: Connection, api: Api, cursors: Cursors) -> None:
        self.proven = False
        self._link = link
        self._api = api
        self._cursors = cursors
        self._feeds: dict[str, Feed] = {}
        self._busy = {thread_id: self.feed(thread_id) for thread_id in cursors.confirmed}
        self._replies: deque[bytes] = deque()
        self._ready_for: dict[str | None, None] = {None: None}
        self._unconfirmed: dict[str, DeliveryProgress] = {}
        self._orphans_sent: set[str] = set()
        self._wake, self._room, self._idle = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._want_ping, self._all_confirmed = asyncio.Event(), asyncio.Event()

    # What there is to say

    def feed(self, thread_id: str) -> Feed:
        if thread_id not in self._feeds:
            cursors = self._cursors
            self._feeds[thread_id] = Feed(self._api.reader, cursors.requests, thread_id, cursors.confirmed[thread_id])
        return self._feeds[thread_id]

    def changed(self, batch: Batch) -> None:
        feed = self.feed(batch.thread_id)
        if any(isinstance(event, TurnEvent) for event in batch.events):
            feed.turns_changed()
        if feed.due is None or not all(isinstance(event, Append) for event in batch.events):
            self.mark_changed(batch.thread_id)

    def mark_changed(self, thread_id: str) -> None:
        feed = self._busy[thread_id] = self.feed(thread_id)
        feed.due = 0.0
        self._wake_sender()

    def deleted(self, thread_id: str) -> DeliveryProgress | None:
        """Returns how much of it had been sent."""
        self._busy.pop(thread_id, None)
        self._wake_sender()
        return feed.progress if (feed := self._feeds.pop(thread_id, None)) else None

    def reply(self, frame: bytes) -> None:
        """It goes out before whatever the threads have to say from now on."""
        self._replies.append(frame)
        self._wake_sender()

    def ready(self, thread_id: str) -> None:
        self._ready_for[thread_id] = None
        self._wake_sender()

    async def room(self) -> None:
        while len(self._replies) >= MAX_REPLIES:
            self._room.clear()
            await self._room.wait()

    async def flushed(self) -> None:
        await self._idle.wait()
        await self._all_confirmed.wait()

    def _wake_sender(self) -> None:
        self._idle.clear()
        self._wake.set()

    # Saying it

    async def pump(self) -> None:
        # Helix resends every turn that it waits for and agent_ready does not list, so all that it missed goes first.
        for thread_id in list(self._busy):
            while await self._step(thread_id):
                pass
        while True:
            self._wake.clear()
            await self._send_replies()
            for thread_id, feed in list(self._busy.items()):
                if feed.due is not None and feed.due <= loop_time():
                    await self._step(thread_id)
            await self._send_orphans()
            await self._send_ready()
            dues = [feed.due for feed in self._busy.values() if feed.due is not None]
            if not dues and not self._wake.is_set():
                self._idle.set()
            with anyio.move_on_after(min(dues) - loop_time() if dues else None):
                await self._wake.wait()

    async def _step(self, thread_id: str) -> bool:
        """Returns whether the thread has more to say at once."""
        await self._send_replies()
        if (feed := self._busy.get(thread_id)) is None:
            return False
        before, now = feed.progress, loop_time()
        try:
            out = feed.step(now)
        except Exception:
            # It starts again at its next change. Dropping the link would hold every other thread back with it.
            log.exception("Cannot send thread %s", thread_id)
            del self._busy[thread_id], self._feeds[thread_id]
            return False
        progress, more = feed.progress, feed.due is not None and feed.due <= now
        if feed.due is None:
            del self._busy[thread_id]
        for frame in out:
            await self._link.send(frame, text=True)
        if progress != before:
            self._unconfirmed[thread_id] = progress
            self._ask_confirmation()
        await anyio.sleep(0)  # sending yields only when the link is full, and a backlog must not hold the loop
        return more

    async def _send_replies(self) -> None:
        while self._replies:
            await self._link.send(self._replies.popleft(), text=True)
            self._room.set()

    async def _send_orphans(self) -> None:
        for request_id in self._cursors.orphans - self._orphans_sent:
            await self._link.send(frames.error(request_id, "The thread was deleted"), text=True)
            self._orphans_sent.add(request_id)
            self._ask_confirmation()

    async def _send_ready(self) -> None:
        for thread_id in list(self._ready_for):
            del self._ready_for[thread_id]
            thread = self._api.reader.find(thread_id) if thread_id else None
            agent = thread.agent if thread else self._api.agents.default
            active = [
                (request.address, turn)
                for owner, turn in self._cursors.active_turns()
                if not self.feed(owner).ended_at_question(request := self._cursors.requests.of(owner, turn))
            ]
            await self._link.send(frames.agent_ready(agent, thread_id, active), text=True)
            self._ask_confirmation()

    # Knowing that it arrived

    def _ask_confirmation(self) -> None:
        self._all_confirmed.clear()
        self._want_ping.set()

    async def confirm(self) -> None:
        """Helix handles frames in order, so its pong vouches for all that was sent before the ping."""
        while True:
            await self._want_ping.wait()
            self._want_ping.clear()
            delivered, self._unconfirmed, orphans = self._unconfirmed, {}, set(self._orphans_sent)
            await (await self._link.ping())
            self.proven = True
            self._cursors.confirm(delivered)
            self._cursors.orphans -= orphans
            self._orphans_sent -= orphans
            if not self._want_ping.is_set():
                self._all_confirmed.set()
