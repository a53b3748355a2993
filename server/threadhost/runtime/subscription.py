"""A client's place in one thread."""

from collections.abc import Callable

from threadhost.errors import as_host_error
from threadhost.model.events import Batch
from threadhost.rpc.stream import BufferedStream
from threadhost.runtime.clients import Client
from threadhost.store import paging
from threadhost.store.reading import Reader
from threadhost.tasks import Tasks


class Subscription:
    """Delivers each batch as it is committed. While the stream is congested it skips them, and then reads the store.

    `seq` moves only when a delivery has succeeded, so one that raises is repeated from the store.
    """

    def __init__(
        self,
        reader: Reader,
        tasks: Tasks,
        thread_id: str,
        seq: int,
        client: Client,
        deliver: Callable[[Batch], None],
        stream: BufferedStream,
        on_close: Callable[["Subscription"], None],
    ) -> None:
        self.seq = seq
        self.client = client
        self._reader = reader
        self._tasks = tasks
        self._thread_id = thread_id
        self._deliver = deliver
        self._stream = stream
        self._on_close = on_close
        self._stalled = False
        self._failed = False
        self._closed = False

    def offer(self, batch: Batch) -> None:
        if batch.seq > self.seq and not self._held_back():
            self._send(batch if batch.seq == self.seq + 1 else None)

    def catch_up(self) -> None:
        if not self._held_back() and self._reader.seq(self._thread_id) > self.seq:
            self._send(None)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._on_close(self)

    def _send(self, batch: Batch | None) -> None:
        """Deliver the batch, or with None the next page of what the store has after `seq`."""
        delivered = self.seq
        try:
            batch = batch or self._read_next()
            self.seq = batch.seq  # a delivery may commit, and so come back here
            self._deliver(batch)
            self._failed = False
        except Exception as error:
            self.seq, message = delivered, as_host_error(error).message
            if self._failed:  # better a reconnection than a view that has stopped with no word
                self.client.warn(f"This thread cannot be sent, so the connection ends. {message}")
                self._stream.close()
                self.close()
            else:
                self._failed = True
                self._stall()

    def _read_next(self) -> Batch:
        page = paging.since(self._reader, self._thread_id, self.seq, split=True)
        is_newest = page.seq == self._reader.seq(self._thread_id)
        if not is_newest:
            self._stall()
        return page.as_batch(is_newest)

    def _held_back(self) -> bool:
        if self._stream.congested:
            self._stall()
        return self._stalled or self._closed

    def _stall(self) -> None:
        if not self._stalled:
            self._stalled = True
            self._tasks.start(self._resume())

    async def _resume(self) -> None:
        await self._stream.drained()
        self._stalled = False
        self.catch_up()
