"""`threadhost lsp`, `acp` and `mcp`: join stdio to the host. Standard library only, bar --connect."""

import _thread
import fcntl
import os
import socket
import stat
import sys
import time

from threadhost.platform.connect import ConnectError, HostConnection, connect_to_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadhost.platform.relay_waiting import Notes

# Notes wait in the socket for this long, since waking this process for each one would slow every turn.
NOTES_WAIT_SECONDS = 0.03
CHUNK = 1 << 16  # from 128 KiB on, malloc would map and unmap memory for every read


def relay(frontend: str, arguments: list[str]) -> int:
    # Most editors pass at most this flag, and importing argparse would double the time to start.
    options = {} if arguments in ([], ["--stdio"]) else _parse(frontend, arguments)
    if options.pop("login", False):
        from threadhost.cli.login import login

        return login(options.get("agent"))
    if url := options.pop("connect", None):
        from threadhost.remote import connect

        token_file, ca_file = options.pop("token_file", None), options.pop("ca_file", None)
        return connect.run(url, frontend, options, token_file, ca_file, _copy)
    try:
        # An agent's tool server belongs to the host that started the agent, so it starts no other.
        host = connect_to_host(frontend, start=frontend != "mcp", options=options, lends_stdio=_can_lend())
    except ConnectError as error:
        print(f"threadhost: {error}", file=sys.stderr)
        return 1
    if host.reply.get("borrowsStdio"):
        _lend(host, frontend, options)
    else:
        _copy(host.socket)
    return 0


def _parse(frontend: str, arguments: list[str]) -> "dict[str, Any]":
    from threadhost.relay_flags import parse

    return parse(frontend, arguments)


def _can_lend() -> bool:
    """The host's loop cannot wait on a file, and would read an output that is also an input."""
    if not (sys.stdin and sys.stdout) or os.path.sameopenfile(0, 1):
        return False
    return _is_stream(0, os.O_RDONLY) and _is_stream(1, os.O_WRONLY)


def _is_stream(number: int, direction: int) -> bool:
    mode = os.fstat(number).st_mode
    one_way = fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE == direction
    return stat.S_ISSOCK(mode) or (stat.S_ISFIFO(mode) and one_way)


def _lend(host: HostConnection, frontend: str, options: "dict[str, Any]") -> None:
    """The host uses stdio itself. If it ends and has left notes, they bring the editor to the next host."""

    def connect(start: bool, replay_bytes: int) -> HostConnection:
        return connect_to_host(frontend, start, options, lends_stdio=True, replay_bytes=replay_bytes)

    blocking = {number: os.get_blocking(number) for number in (0, 1)}
    try:
        notes = _until_it_ends(host, b"", None)
        while notes and notes.by_key:
            for number in blocking:
                os.set_blocking(number, True)
            found = notes.wait(frontend, connect)
            notes = _until_it_ends(*found, notes) if found and found[0].reply.get("leavesNotes") else None
    except KeyboardInterrupt:
        pass
    for number, was in blocking.items():
        os.set_blocking(number, was)  # a shell may go on to use them


def _until_it_ends(host: HostConnection, replay: bytes, notes: "Notes | None") -> "Notes | None":
    """Lend stdio for as long as both processes keep the socket open. Gives the notes, if there have been any."""
    with host.socket:
        try:
            socket.send_fds(host.socket, [b"\0"], [0, 1])
            host.socket.sendall(replay)
            while data := host.socket.recv(CHUNK):
                # Not at the start, which is kept quick, nor at the host's end, when an upgrade may be writing it.
                from threadhost.platform.relay_waiting import Notes

                (notes := notes or Notes()).take(data)
                if len(data) < CHUNK:
                    time.sleep(NOTES_WAIT_SECONDS)
        except ConnectionError:
            pass
    return notes


def _copy(host: socket.socket) -> None:
    _thread.start_new_thread(_send_stdin, (host,))
    try:
        while data := host.recv(CHUNK):
            while data:
                data = data[os.write(1, data) :]
    except (ConnectionError, KeyboardInterrupt):
        pass


def _send_stdin(host: socket.socket) -> None:
    try:
        while data := os.read(0, CHUNK):
            host.sendall(data)
        host.shutdown(socket.SHUT_WR)
    except ConnectionError:
        pass  # the host has gone, and the other direction ends the process once it has passed on the rest
    except OSError:
        os._exit(0)
