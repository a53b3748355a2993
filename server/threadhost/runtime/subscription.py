"""A client's place in one thread."""

from collections.abc import Callable

from threadhost.model.events import Batch
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.clients import Client
from threadhost.store.reading import Reader


class Subscription:
    """Gets each batch as it is committed. While its stream is congested it gets none, and then reads the store."""

    def __init__(
        self,
        reader: Reader,
        thread_id: str,
        seq: int,
        client: Client,
        deliver: Callable[[Batch], None],
        stream: BufferedStream | None,
        on_close: Callable[["Subscription"], None],
    ) -> None:
        self.seq = seq
        self.client = client
        self._reader = reader
        self._thread_id = thread_id
        self._deliver = deliver
        self._stream = stream
        self._on_close = on_close
        self._stalled = False
        self._closed = False

    def offer(self, batch: Batch) -> None:
        if batch.seq <= self.seq or self._held_back():
            return
        if batch.seq != self.seq + 1:
            batch = self._reader.since(self._thread_id, self.seq).as_batch()
        self.seq = batch.seq
        self._deliver(batch)

    def catch_up(self) -> None:
        if not self._held_back() and self._reader.seq(self._thread_id) > self.seq:
            batch = self._reader.since(self._thread_id, self.seq).as_batch()
            self.seq = batch.seq
            self._deliver(batch)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._on_close(self)

    def _held_back(self) -> bool:
        if not self._stalled and self._stream and self._stream.congested:
            self._stalled = True
            self._stream.when_drained(self._resume)
        return self._stalled or self._closed

    def _resume(self) -> None:
        self._stalled = False
        self.catch_up()
