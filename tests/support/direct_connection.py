"""A client's connection to the host's socket, with no relay process in between."""

import contextlib
import io
import json
import select
import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

from threadhost import __version__, paths


class SocketFile(io.RawIOBase):
    """A socket as a pipe: a reset reads as the end, and closing it ends only what is written."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer) -> int:
        try:
            return self._socket.recv_into(buffer)
        except ConnectionError:
            return 0

    def write(self, data: bytes) -> int:
        self._socket.sendall(data)
        return len(data)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)


class DirectConnection:
    """Stands in for the Popen of `threadhost lsp`, `acp` or `mcp`."""

    def __init__(self, home: Path, frontend: str, options: dict, env: Mapping[str, str], cwd: Path | str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(home / paths.SOCKET_NAME))
        self.stdin = SocketFile(self._socket)
        self.stdout = io.BufferedReader(self.stdin, 1 << 16)
        hello = {"face": frontend, "version": __version__, "cwd": str(cwd), "env": dict(env), "options": options}
        self.stdin.write(json.dumps(hello).encode() + b"\n")
        reply = json.loads(self.stdout.readline())
        assert "error" not in reply, reply

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def wait(self, timeout: float | None = None) -> None:
        """Until either side has hung up. There is no exit status: a test of that needs a real relay."""
        poll = select.poll()
        poll.register(self._socket, select.POLLHUP)
        if not poll.poll(timeout and timeout * 1000):
            raise subprocess.TimeoutExpired("the connection to the host", timeout)

    def __del__(self) -> None:
        self._socket.close()
