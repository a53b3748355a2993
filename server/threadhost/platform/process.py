"""A child process that can be ended with all its descendants."""

import asyncio
import contextlib
import logging
import os
import re
import signal
import uuid
from asyncio.subprocess import SubprocessStreamProtocol
from collections.abc import Callable, Mapping
from io import FileIO
from pathlib import Path

import anyio

from threadhost.errors import HostError
from threadhost.platform.descendants import (
    MARK,
    Descendant,
    Leftovers,
    family_of,
    identity_of,
    kill_descendants,
    kill_marked,
    signal_group,
)
from threadhost.platform.pipes import duplicate_for_loop
from threadhost.rpc.stream import BufferedStream

log = logging.getLogger(__name__)

STDERR_KEPT = 2000
GRACE_SECONDS = 2.0
SHORTEST_SECRET = 8
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


def secrets_in(variables: Mapping[str, str]) -> list[str]:
    return [value for name, value in variables.items() if SECRET_NAME.search(name)]


class _Child(SubprocessStreamProtocol):
    """Keeps only the end of stderr, and notices the exit even while a grandchild holds the pipes."""

    def __init__(self) -> None:
        super().__init__(limit=1 << 16, loop=asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.stderr_closed = asyncio.Event()
        self.stderr_tail = b""

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        self.stderr_tail = (self.stderr_tail + data)[-2 * STDERR_KEPT :]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        super().pipe_connection_lost(fd, exc)
        if fd == 2:
            self.stderr_closed.set()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class _Stdout(asyncio.Protocol):
    """A true pipe. uvloop would make a socket pair, whose every write costs a streaming agent more."""

    def __init__(self) -> None:
        self.reader = asyncio.StreamReader()
        self.on_data: Callable[[bytes], None] = self.reader.feed_data
        self.closed = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.on_data(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.reader.feed_eof()
        self.closed.set()


class Process:
    """A running child. A file in `registry` holds its mark and identity, so that the next host can kill it."""

    def __init__(
        self,
        transport: asyncio.SubprocessTransport,
        child: _Child,
        pipe: asyncio.ReadTransport,
        stdout: _Stdout,
        record: Path,
    ) -> None:
        assert child.stdin
        self.stream = BufferedStream(stdout.reader, child.stdin)
        self.pid = transport.get_pid()
        self.exited = child.exited
        self.leftovers = Leftovers()
        """Once it has ended: the commands that were killed with it, and the shared servers that were not."""
        self._transport = transport
        self._child = child
        self._pipe = pipe
        self._stdout = stdout
        self._record = record
        self._secrets: list[str] = []

    @classmethod
    async def spawn(cls, command: list[str], cwd: str, env: Mapping[str, str], registry: Path) -> "Process":
        loop, record = asyncio.get_running_loop(), registry / uuid.uuid4().hex
        marked = {**env, "PWD": cwd, MARK: record.name}
        try:
            ours, theirs = os.pipe()
            # The pipe's transport ends by itself once no process holds the other end.
            with FileIO(ours, "r") as our_end, FileIO(theirs, "w") as child_end:
                pipe, stdout = await loop.connect_read_pipe(_Stdout, duplicate_for_loop(our_end))
                record.touch()
                with anyio.CancelScope(shield=True):  # a spawn that is cut short would leave its children behind
                    transport, child = await loop.subprocess_exec(
                        _Child, *command, cwd=cwd, env=marked, stdout=child_end, start_new_session=True
                    )
        except BaseException as error:
            record.unlink(missing_ok=True)
            if isinstance(error, OSError | ValueError):
                raise HostError("agentUnavailable", f"Cannot start {command[0]}: {error}") from None
            raise
        process = cls(transport, child, pipe, stdout, record)
        process.keep_secret(secrets_in(env))
        with contextlib.suppress(OSError):
            record.write_text(identity_of(process.pid))
        return process

    def divert_output(self, to: Callable[[bytes], None]) -> None:
        """From now on stdout bypasses the link's reader, which saves each chunk a pass of the event loop."""
        self._stdout.on_data = to

    def keep_secret(self, values: list[str]) -> None:
        self._secrets += [value for value in values if len(value) >= SHORTEST_SECRET]

    @property
    def status(self) -> int | None:
        return self._transport.get_returncode()

    def redacted(self, text: str) -> str:
        """Error texts are stored, and programs quote the keys that they were refused with."""
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text

    @property
    def last_output(self) -> str:
        """The end of stderr."""
        return self.redacted(self._child.stderr_tail.decode(errors="replace"))[-STDERR_KEPT:].strip()

    def describe_exit(self) -> str:
        status = self.status or 0
        how = f"ended with exit status {status}" if status >= 0 else f"was killed by signal {-status}"
        return f"{how}. Its last output:\n{self.last_output}" if self.last_output else f"{how}."

    def kill_descendants(self, is_wanted: Callable[[Descendant], bool]) -> bool:
        return kill_descendants(self.pid, is_wanted)

    async def end(self, gently: bool) -> None:
        """End the process and its descendants, even when cancelled. `gently` gives it time to save first."""
        with anyio.CancelScope(shield=True):
            await self._end(gently)

    async def _end(self, gently: bool) -> None:
        family = None if self.exited.is_set() else await asyncio.to_thread(family_of, self.pid)
        if gently and not self.exited.is_set():
            self.stream.close()
            if not await _soon(self.exited, GRACE_SECONDS / 4):
                signal_group(self.pid, signal.SIGTERM)
                await _soon(self.exited, GRACE_SECONDS)
        # Marked processes first: while their parents live, children that dropped the mark can still be found.
        try:
            found = await asyncio.to_thread(kill_marked, {self._record.name}, {self.pid})
            # Its children in its own session are parts of it, such as its engine and its MCP servers.
            commands = [it for it in found.killed if it.session != self.pid or (family and it.pid not in family)]
            self.leftovers = Leftovers(commands, found.spared)
        except OSError as error:
            log.warning("Cannot look for the descendants of process %s: %s", self.pid, error)
        signal_group(self.pid, signal.SIGKILL)
        for over in (self.exited, self._stdout.closed, self._child.stderr_closed):
            await _soon(over, GRACE_SECONDS)
        self._pipe.close()
        self._transport.close()
        self._record.unlink(missing_ok=True)


async def _soon(event: asyncio.Event, seconds: float) -> bool:
    with anyio.move_on_after(seconds):
        await event.wait()
    return event.is_set()
