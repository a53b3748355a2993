"""A child process that can be ended with all its descendants."""

import asyncio
import contextlib
import re
import signal
import uuid
from asyncio.subprocess import SubprocessStreamProtocol
from collections.abc import Callable, Mapping
from pathlib import Path

from threadhost.agents.descendants import MARK, identity_of, kill_marked, signal_group
from threadhost.problems import Problem
from threadhost.rpc.link import Link

STDERR_KEPT = 2000
GRACE_SECONDS = 2.0
SHORTEST_SECRET = 8
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


def secrets_in(variables: Mapping[str, str]) -> list[str]:
    return [value for name, value in variables.items() if SECRET_NAME.search(name)]


class _Pipes(SubprocessStreamProtocol):
    """Keeps only the end of stderr, and notices the exit even while a grandchild holds the pipes."""

    def __init__(self) -> None:
        super().__init__(limit=1 << 18, loop=asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self.on_output: Callable[[bytes], None] | None = None
        self.stderr_tail = b""
        self._open_outputs = {1, 2}

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if fd == 2 and isinstance(data, bytes):
            self.stderr_tail = (self.stderr_tail + data)[-2 * STDERR_KEPT :]
        elif self.on_output and isinstance(data, bytes):
            self.on_output(data)
        else:
            super().pipe_data_received(fd, data)

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        super().pipe_connection_lost(fd, exc)
        self._open_outputs.discard(fd)
        if not self._open_outputs:
            self.drained.set()


class Process:
    """While it runs, a file in `registry` holds its mark and identity, for the next host to clear up after a crash."""

    def __init__(self, transport: asyncio.SubprocessTransport, pipes: _Pipes, record: Path) -> None:
        assert pipes.stdout
        assert pipes.stdin
        self.link = Link(pipes.stdout, pipes.stdin)
        self.pid = transport.get_pid()
        self.exited = pipes.exited
        self._transport = transport
        self._pipes = pipes
        self._record = record
        self._secrets: list[str] = []

    @classmethod
    async def spawn(cls, command: list[str], cwd: str, env: Mapping[str, str], registry: Path) -> "Process":
        record = registry / uuid.uuid4().hex
        try:
            record.touch()
            transport, pipes = await asyncio.get_running_loop().subprocess_exec(
                _Pipes, *command, cwd=cwd, env={**env, "PWD": cwd, MARK: record.name}, start_new_session=True
            )
        except (OSError, ValueError) as error:
            record.unlink(missing_ok=True)
            raise Problem("agentUnavailable", f"Cannot start {command[0]}: {error}") from None
        process = cls(transport, pipes, record)
        process.keep_secret(secrets_in(env))
        with contextlib.suppress(OSError):
            record.write_text(identity_of(process.pid))
        return process

    def divert_output(self, to: Callable[[bytes], None]) -> None:
        """From now on stdout bypasses the link's reader, which saves each chunk a pass of the event loop."""
        self._pipes.on_output = to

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

    def obituary(self) -> str:
        status = self.status or 0
        how = f"ended with exit status {status}" if status >= 0 else f"was killed by signal {-status}"
        said = self.redacted(self._pipes.stderr_tail.decode(errors="replace"))[-STDERR_KEPT:].strip()
        return f"{how}. Its last output:\n{said}" if said else f"{how}."

    async def end(self, gently: bool) -> None:
        """Gently means with time to save its session first. Either way, nothing of it is left."""
        if gently and not self.exited.is_set():
            self.link.writer.close()
            if not await _soon(self.exited, GRACE_SECONDS / 4):
                signal_group(self.pid, signal.SIGTERM)
                await _soon(self.exited, GRACE_SECONDS)
        # Marked processes first: while their parents live, children that dropped the mark can still be found.
        await asyncio.to_thread(kill_marked, {self._record.name})
        signal_group(self.pid, signal.SIGKILL)
        await _soon(self.exited, GRACE_SECONDS)
        await _soon(self._pipes.drained, GRACE_SECONDS)
        self._transport.close()
        self._record.unlink(missing_ok=True)


async def _soon(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
