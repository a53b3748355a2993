"""Commands that may take long and have output to show: setup, check and teardown, hooks, and pushes."""

import asyncio
import codecs
import contextlib
import os
import signal
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import anyio
from attrs import frozen

from threadhost.platform.descendants import MARK, identity_of, kill_group_of, kill_marked, signal_group
from threadhost.platform.process import GRACE_SECONDS, SHORTEST_SECRET, secrets_in

KEPT_CHARACTERS = 20_000
POLL_SECONDS = 0.1
_PIECE = 1 << 16


@frozen
class Finished:
    """`output` is the end of stdout and stderr together."""

    status: int
    output: str

    @property
    def how(self) -> str:
        return f"exit status {self.status}" if self.status >= 0 else f"signal {-self.status}"


class _Output:
    """Reads a growing file by whole lines, so that a secret is never split between two pieces."""

    def __init__(self, descriptor: int, env: Mapping[str, str], on_output: Callable[[str], None]) -> None:
        self.tail = ""
        self._descriptor = descriptor
        self._on_output = on_output
        lines = (line for secret in secrets_in(env) for line in secret.splitlines())
        self._secrets = [line for line in lines if len(line) >= SHORTEST_SECRET]
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._offset = 0
        self._partial = ""

    def read(self, last: bool = False) -> None:
        size, most = os.fstat(self._descriptor).st_size, 16 * _PIECE
        if size - self._offset > most:  # a flood must not hold up the host
            self._offset, self._partial = size - most, "\n[Some output is left out]\n"
        data = os.pread(self._descriptor, max(0, size - self._offset), self._offset)
        self._offset += len(data)
        text = self._partial + self._decoder.decode(data, last)
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        end = len(text) if last or len(text) > _PIECE else max(text.rfind("\n"), text.rfind("\r")) + 1
        text, self._partial = text[:end], text[end:]
        if text:
            self.tail = (self.tail + text)[-KEPT_CHARACTERS:]
            self._on_output(text)


async def run_command(
    command: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    on_output: Callable[[str], None] = lambda _: None,
    registry: Path | None = None,
) -> Finished:
    """Run a command to its end. A cancel ends it with its children; otherwise what it started may live on.

    Its output goes to a file, so it survives the host. With a `registry`, the next host ends it.
    """
    mark = uuid.uuid4().hex
    with tempfile.TemporaryFile("a+b") as file:
        try:
            with anyio.CancelScope(shield=True):
                process = await asyncio.create_subprocess_exec(
                    *command,
                    cwd=cwd,
                    env={**env, "PWD": cwd, MARK: mark},
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            on_output(said := f"Cannot start {command[0]}: {getattr(error, 'strerror', error)}\n")
            return Finished(127, said.strip())
        output = _Output(file.fileno(), env, on_output)
        try:
            if registry:
                registry.mkdir(exist_ok=True)
                (registry / mark).write_text(identity_of(process.pid))
            while process.returncode is None:
                with anyio.move_on_after(POLL_SECONDS):
                    await process.wait()
                output.read()
        finally:
            if process.returncode is None:
                await _end(process, mark)
            if registry:
                (registry / mark).unlink(missing_ok=True)
            output.read(last=True)
        return Finished(process.returncode, output.tail.strip())


async def _end(process: asyncio.subprocess.Process, mark: str) -> None:
    """Gently at first, so that git can take its locks away."""
    with anyio.CancelScope(shield=True):
        signal_group(process.pid, signal.SIGTERM)
        with anyio.move_on_after(GRACE_SECONDS):
            await process.wait()
        with contextlib.suppress(OSError):
            await asyncio.to_thread(kill_marked, {mark})
        signal_group(process.pid, signal.SIGKILL)
        await process.wait()


def kill_leftovers(registry: Path) -> None:
    """End the commands of a host that was killed, so that none runs twice at once."""
    for record in registry.glob("*"):
        kill_marked({record.name})
        kill_group_of(record.read_text())
        record.unlink()
