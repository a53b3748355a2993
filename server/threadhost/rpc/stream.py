"""A byte stream whose writes never wait and whose backlog is bounded.

What is written in one pass of the event loop leaves together, so that the peer wakes once for it.
"""

import asyncio
import contextlib
import logging

import anyio.lowlevel

from threadhost.rpc.framing import MAX_MESSAGE

log = logging.getLogger(__name__)

GATHERED_AT_MOST = 32 * 1024
CONGESTED_AT = 256 * 1024
CUT_OFF_AT = 2 * MAX_MESSAGE
GOODBYE_SECONDS = 5.0


class BufferedStream:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self._transport = writer.transport
        if not self._transport.is_closing():  # a program can be gone by the time that its start is reported
            self._transport.set_write_buffer_limits(CONGESTED_AT)
        self._unsent = bytearray()
        self._largest = 0

    async def read(self) -> bytes:
        """The next bytes; empty once the stream has ended, however it did."""
        try:
            return await self.reader.read(1 << 18)
        except OSError:
            return b""

    def write(self, data: bytes) -> None:
        if self._transport.is_closing():
            return
        # One message may be of any size, as a whole turn of screenshots is.
        self._largest = max(len(data), self._largest if self._backlog else 0)
        if self._backlog > CUT_OFF_AT + self._largest:
            log.warning("Cutting off a peer that has stopped reading")
            self._transport.abort()
            return
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self.flush)
        self._unsent += data
        if len(self._unsent) >= GATHERED_AT_MOST:
            self.flush()

    def flush(self) -> None:
        """Send now what would leave at the end of this pass."""
        data, self._unsent = self._unsent, bytearray()
        if data and not self._transport.is_closing():
            self._transport.write(data)

    @property
    def _backlog(self) -> int:
        return self._transport.get_write_buffer_size()

    @property
    def congested(self) -> bool:
        """Whoever streams should hold back, and go on after `drained`."""
        return self._backlog > CONGESTED_AT

    async def drained(self) -> None:
        """Wait until the stream is no longer congested, or has ended."""
        await anyio.lowlevel.checkpoint()
        with contextlib.suppress(OSError):
            await self.writer.drain()

    def close(self) -> None:
        """Send what is left, if the peer takes it soon, and end the stream."""
        self.flush()
        self._transport.close()
        if self._backlog:
            asyncio.get_running_loop().call_later(GOODBYE_SECONDS, self._abort_if_stuck)

    async def closed(self) -> None:
        """Wait until nothing more can be written, whichever side ended it."""
        with contextlib.suppress(OSError):
            await self.writer.wait_closed()

    def _abort_if_stuck(self) -> None:
        if self._backlog:
            self._transport.abort()
