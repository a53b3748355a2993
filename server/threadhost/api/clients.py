"""Who is connected, and what each of them follows."""

import contextlib
from collections.abc import Callable, Iterator

from threadhost.api.drafts import Drafts
from threadhost.features.transcripts.feature import Transcripts
from threadhost.model.events import Batch, Page, PageStart
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.runtime.subscription import Subscription
from threadhost.store import paging
from threadhost.store.reading import Reader

__all__ = ["Client", "ClientsApi", "Subscription"]


class ClientsApi:
    """Connections and their subscriptions."""

    def __init__(self, threads: ThreadRegistry, drafts: Drafts, transcripts: Transcripts) -> None:
        self._threads = threads
        self._drafts = drafts
        self._transcripts = transcripts
        self._clients = threads.context.clients

    @property
    def all(self) -> list[Client]:
        """Those that answer, oldest first."""
        return [client for client in self._clients if not client.silent]

    @contextlib.contextmanager
    def connected(self, client: Client) -> Iterator[None]:
        """Count a client as connected. Close its subscriptions only after leaving, so that its drafts can wait."""
        self._clients.append(client)
        self._disconnect_replaced()
        try:
            yield
        finally:
            self._clients.remove(client)
            self._drafts.client_left(client)

    def set_silent(self, client: Client, silent: bool) -> None:
        """A silent client keeps its subscriptions, drafts and unsaved text, since it may only be busy or suspended."""
        client.silent = silent
        self._disconnect_replaced()

    def _disconnect_replaced(self) -> None:
        """A window that has connected again will not speak on its old link, whose unsaved text is out of date."""
        for old in [client for client in self._clients if client.silent]:
            if any(newer.id == old.id for newer in self._clients[self._clients.index(old) + 1 :]):
                old.disconnect()

    def first_page(self, thread_id: str, after_seq: int | None, split: bool, abridge: bool) -> Page:
        """The newest turns, or what changed after a cursor."""
        reader = self._reader(abridge)
        # A cursor from the future belongs to a store that has lost its last writes, as in a power cut.
        if after_seq is None or after_seq > reader.seq(thread_id):
            return paging.page(reader, thread_id, split=split)
        return paging.since(reader, thread_id, after_seq, split)

    def older_page(self, thread_id: str, start: PageStart, limit: int, split: bool, abridge: bool) -> Page:
        return paging.page(self._reader(abridge), thread_id, start, limit, split)

    def _reader(self, abridge: bool) -> Reader:
        return self._threads.reader.abridged if abridge else self._threads.reader

    def subscribe(
        self,
        client: Client,
        thread_id: str,
        seq: int,
        deliver: Callable[[Batch], None],
        stream: BufferedStream,
        abridge: bool = False,
    ) -> Subscription:
        """Deliver all that comes after `seq`, starting with the next pass of the loop. Queued turns go on.

        With `abridge`, what has to be read from the store is delivered without its long strings.
        """
        thread = self._threads.get(thread_id)

        def closed() -> None:
            self._transcripts.subscribers_changed(thread)
            if client not in self.subscribers(thread_id):
                self._drafts.let_go(thread_id, client)

        subscription = thread.subscribe(seq, client, deliver, stream, closed, self._reader(abridge))
        self._drafts.hold(thread_id, client)
        self._transcripts.subscribers_changed(thread)
        return subscription

    def subscribers(self, thread_id: str) -> list[Client]:
        thread = self._threads.loaded(thread_id)
        return [subscription.client for subscription in thread.subscriptions] if thread else []

    def unsubscribed(self, client: Client, thread_id: str) -> None:
        """The client has no more use for the thread, whether or not it was subscribed."""
        self._drafts.let_go(thread_id, client)
