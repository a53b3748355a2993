"""Using a relay's stdin and stdout in its place, which spares each message a trip through that process."""

import asyncio
import contextlib
import os
import socket
import stat
from collections.abc import AsyncIterator
from io import FileIO

import anyio

from threadhost.platform.pipes import duplicate_for_loop
from threadhost.platform.relay_notes import RelayNotes
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import open_tasks, race

LEND_SECONDS = 30


class BorrowedStdio(BufferedStream):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, notes: RelayNotes) -> None:
        super().__init__(reader, writer)
        self.notes = notes


@contextlib.asynccontextmanager
async def borrowed_stdio(relay: BufferedStream, replay_bytes: int | None) -> AsyncIterator[BufferedStream]:
    """A stream on the relay's stdio, which ends with the relay. Enter straight after the reply that asks for it.

    The stream begins with the relay's replay. The relay goes on waiting only if the body is cut short.
    """
    stdin, stdout = await _receive(relay)
    notes = RelayNotes(None if replay_bytes is None else relay, resumed=bool(replay_bytes))
    with contextlib.ExitStack() as cleanup:
        reader = asyncio.StreamReader()
        with stdin, stdout:
            try:
                reader.feed_data(await relay.reader.readexactly(max(0, replay_bytes or 0)))
            except EOFError:
                raise ConnectionResetError from None
            incoming, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), duplicate_for_loop(stdin)
            )
            cleanup.callback(incoming.close)
            stream = BorrowedStdio(reader, await _writer(stdout), notes)
        cleanup.callback(stream.close)
        ended = anyio.Event()

        async def watch() -> None:
            await race(relay.read, stream.closed)
            incoming.close()
            ended.set()

        async with open_tasks() as tasks:
            tasks.start(watch())
            yield stream
            notes.end()
            # The last words go first: an editor may stop reading once the relay has exited.
            stream.close()
            await ended.wait()


async def _receive(relay: BufferedStream) -> list[FileIO]:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    transport = relay.writer.transport
    transport.pause_reading()  # type: ignore[attr-defined]  # a plain read would drop the descriptors
    with transport.get_extra_info("socket").dup() as connection:
        loop.add_reader(connection, readable.set)
        try:
            with anyio.fail_after(LEND_SECONDS):
                await readable.wait()
        finally:
            loop.remove_reader(connection)
        _, numbers, _, _ = socket.recv_fds(connection, 1, 2)
    for number in numbers:
        os.set_inheritable(number, False)
    files = [FileIO(number, mode) for number, mode in zip(numbers, "rw", strict=False)]
    if len(files) < 2:
        raise ConnectionResetError
    transport.resume_reading()  # type: ignore[attr-defined]
    return files


async def _writer(stdout: FileIO) -> asyncio.StreamWriter:
    # Node and Bun give a child sockets. Bun shuts their unused direction, which a pipe's transport takes for the end.
    if stat.S_ISSOCK(os.fstat(stdout.fileno()).st_mode):
        return (await asyncio.open_connection(sock=socket.socket(fileno=os.dup(stdout.fileno()))))[1]
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), duplicate_for_loop(stdout)
    )
    return asyncio.StreamWriter(transport, protocol, None, loop)
