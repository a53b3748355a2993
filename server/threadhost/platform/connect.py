"""Reaching the host, and starting it if need be. Standard library only, and little of that."""

import json
import os
import socket
import sys
import time

from threadhost import __version__, build, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PATIENCE = 60.0


class ConnectError(Exception):
    """The host cannot be reached. The message is fit for users."""


class NoHost(ConnectError):
    pass


class HostConnection:
    def __init__(self, connection: socket.socket, reply: "dict[str, Any]") -> None:
        self.socket = connection
        self.reply = reply


def connect_to_host(
    frontend: str,
    start: bool = True,
    options: "dict[str, Any] | None" = None,
    lends_stdio: bool = False,
    replay_bytes: int = 0,
) -> HostConnection:
    """Connect to one of the host's frontends. The socket then speaks its protocol, unless stdio is borrowed."""
    hello = {
        "face": frontend,
        "version": __version__,
        "build": {"folder": build.FOLDER, "writtenAt": build.written_at()},
        "cwd": _cwd(),
        "env": dict(os.environ),
        "options": options or {},
        "lendsStdio": lends_stdio,
        "replayBytes": replay_bytes,
    }
    deadline = time.monotonic() + PATIENCE
    pause = 0.0
    while time.monotonic() < deadline:
        try:
            return _greet(hello)
        except (FileNotFoundError, NotADirectoryError, ConnectionError):
            if not start:
                raise NoHost("No host is running.") from None
        except OSError as error:
            raise ConnectError(f"Cannot reach the host in {paths.state_dir()}: {error}") from None
        # A host that is starting or stopping holds the lock and does not answer; the next round finds out.
        time.sleep(pause)
        pause = min(pause + 0.05, 0.5)
        _start_host()
    raise ConnectError(f"The host did not come up in {PATIENCE:.0f} s. See {paths.log_file()}.")


def _cwd() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise ConnectError("The current folder no longer exists.") from None


def _greet(hello: "dict[str, Any]") -> HostConnection:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(PATIENCE)
        _connect(connection)
        connection.sendall(json.dumps(hello).encode() + b"\n")
        reply = json.loads(_read_line(connection))
        if "error" in reply:
            raise ConnectError(reply["error"])
    except BaseException:
        connection.close()
        raise
    connection.settimeout(None)
    if "notice" in reply:
        print(f"threadhost: {reply['notice']}", file=sys.stderr)
    return HostConnection(connection, reply)


def _connect(connection: socket.socket) -> None:
    path = os.path.join(paths.state_dir(), paths.SOCKET_NAME)
    if len(os.fsencode(path)) < 100:
        connection.connect(path)
        return
    # A socket address holds about 100 bytes, so a long one is reached from inside its folder.
    here = os.getcwd()
    os.chdir(paths.state_dir())
    try:
        connection.connect(paths.SOCKET_NAME)
    finally:
        os.chdir(here)


def _read_line(connection: socket.socket) -> bytes:
    """Read the reply and not a byte more: what follows belongs to the frontend."""
    line = b""
    while not line.endswith(b"\n"):
        waiting = connection.recv(65536, socket.MSG_PEEK)
        if not waiting:
            raise ConnectionResetError
        line += connection.recv(waiting.find(b"\n") + 1 or len(waiting))
    return line


def _start_host() -> None:
    """Return once the new host listens, or has found another. It writes to its stdout only to refuse."""
    import subprocess

    started = subprocess.run(
        [sys.executable, "-P", "-m", "threadhost.host"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if refusal := started.stdout.decode(errors="replace").strip():
        raise ConnectError(refusal)
