"""Who is connected, and what each of them follows."""

import contextlib
from collections.abc import Callable, Iterator

from threadhost.api.drafts import Drafts
from threadhost.features.transcripts.feature import Transcripts
from threadhost.model.events import Batch, Page
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.runtime.subscription import Subscription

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

    def first_page(self, thread_id: str, after_seq: int | None) -> Page:
        """The newest turns, or all that changed after a cursor."""
        reader = self._threads.reader
        # A cursor from the future belongs to a store that has lost its last writes, as in a power cut.
        if after_seq is None or after_seq > reader.seq(thread_id):
            return reader.page(thread_id)
        return reader.since(thread_id, after_seq)

    def subscribe(
        self, client: Client, thread_id: str, seq: int, deliver: Callable[[Batch], None], stream: BufferedStream
    ) -> Subscription:
        """Deliver all that comes after `seq`, starting with the next pass of the loop. Queued turns go on."""
        thread = self._threads.get(thread_id)

        def closed() -> None:
            self._transcripts.subscribers_changed(thread)
            if client not in self.subscribers(thread_id):
                self._drafts.let_go(thread_id, client)

        subscription = thread.subscribe(seq, client, deliver, stream, closed)
        self._drafts.hold(thread_id, client)
        self._transcripts.subscribers_changed(thread)
        return subscription

    def subscribers(self, thread_id: str) -> list[Client]:
        thread = self._threads.loaded(thread_id)
        return [subscription.client for subscription in thread.subscriptions] if thread else []

    def unsubscribed(self, client: Client, thread_id: str) -> None:
        """The client has no more use for the thread, whether or not it was subscribed."""
        self._drafts.let_go(thread_id, client)
