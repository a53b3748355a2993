"""The bridge's threads, and how much of each Helix has confirmed. This outlives every link."""

import contextlib

from threadhost.api import Api
from threadhost.errors import HostError
from threadhost.frontends.helix.feed import DeliveryProgress, is_for_helix
from threadhost.frontends.helix.requests import Requests, from_helix
from threadhost.model.events import Batch, ThreadEvent, TurnEvent
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Thread, Turn
from threadhost.paths import is_within

_PROGRESS = PrivateKey("sync", DeliveryProgress)


class Cursors:
    """Helix's place in each thread. `orphans` are requests that lost their thread before their ending was sent."""

    def __init__(self, api: Api, folder: str, requests: Requests) -> None:
        self.requests = requests
        self.folder = folder
        self.confirmed: dict[str, DeliveryProgress] = {}
        self.orphans: set[str] = set()
        self._reader = api.reader
        self._threads = api.threads
        self._unended: dict[str, dict[int, str]] = {}
        stored, page = self._reader.private_by_thread(_PROGRESS), None
        while True:
            found, page = self._reader.threads(folder, page)
            self.confirmed |= {thread.id: stored.get(thread.id, DeliveryProgress()) for thread in found}
            if page is None:
                break
        # Oldest first, which is the order in which Helix should hear of them.
        self.confirmed = dict(reversed(self.confirmed.items()))
        for thread_id, turn in self.active_turns():
            self.note_address(thread_id, turn)

    def note_address(self, thread_id: str, turn: Turn) -> None:
        """Keep it in memory, because a deleted thread takes its records with it."""
        self._unended.setdefault(thread_id, {})[turn.index] = self.requests.of(thread_id, turn).address

    def note(self, batch: Batch) -> bool:
        """Whether the batch is about one of our threads."""
        for event in batch.events:
            if isinstance(event, ThreadEvent) and self._holds(event.thread):
                self.confirmed.setdefault(batch.thread_id, DeliveryProgress())
        if batch.thread_id not in self.confirmed:
            return False
        for event in batch.events:
            if isinstance(event, TurnEvent) and not event.turn.ended and _known_to_helix(event.turn):
                self.note_address(batch.thread_id, event.turn)
        return True

    def _holds(self, thread: Thread) -> bool:
        return is_within(thread.cwd, self.folder) or is_within(thread.home, self.folder)

    def forget(self, thread_id: str, sent: DeliveryProgress | None) -> None:
        """The thread was deleted."""
        if confirmed := self.confirmed.pop(thread_id, None):
            closed = (sent or confirmed).closed
            self.orphans |= {address for index, address in self._unended.pop(thread_id, {}).items() if index >= closed}

    def confirm(self, delivered: dict[str, DeliveryProgress]) -> None:
        delivered = {thread_id: progress for thread_id, progress in delivered.items() if thread_id in self.confirmed}
        self.confirmed |= delivered
        for thread_id, progress in delivered.items():
            if unended := {i: turn for i, turn in self._unended.pop(thread_id, {}).items() if i >= progress.closed}:
                self._unended[thread_id] = unended
        # The store has logged its failure, and a cursor that lags only repeats some frames.
        with contextlib.suppress(HostError):
            self._threads.write_private(_PROGRESS, delivered)

    def active_turns(self) -> list[tuple[str, Turn]]:
        """The queued and running turns that Helix waits for, each with its thread's id."""
        return [
            (thread_id, turn)
            for thread_id in self.confirmed
            for turn in self._reader.unfinished_turns(thread_id)
            if _known_to_helix(turn)
        ]

    def backlog(self) -> int:
        """How many turns have ended without Helix confirming it."""
        count = len(self.orphans)
        for thread_id, progress in self.confirmed.items():
            if indexes := range(progress.closed, self._reader.turn_count(thread_id)):
                thread = self._reader.thread(thread_id)
                turns = (self._reader.turn_at(thread_id, index) for index in indexes)
                count += sum(turn.ended and is_for_helix(thread, turn) for turn in turns if turn)
        return count


def _known_to_helix(turn: Turn) -> bool:
    return from_helix(turn) or (turn.status == "running" and turn.origin != "transcript")
