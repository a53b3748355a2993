"""`threadhost lsp`, `acp` and `mcp`: copy bytes between stdio and the host. Standard library only."""

import _thread
import os
import socket
import sys

from threadhost.dial import DialError, dial

FLAGS = {
    "lsp": {},
    "acp": {"--agent": "The agent for new threads"},
    "mcp": {"--thread": "The thread whose editor tools are served"},
}
CHUNK = 1 << 18


def relay(face: str, arguments: list[str]) -> int:
    options = _parse(face, arguments) if arguments else {}
    try:
        # An agent's tool server belongs to the host that started the agent, so it starts no other.
        host = dial(face, start=face != "mcp", options=options).socket
    except DialError as error:
        print(f"threadhost: {error}", file=sys.stderr)
        return 1
    _thread.start_new_thread(_send_stdin, (host,))
    try:
        while data := host.recv(CHUNK):
            while data:
                data = data[os.write(1, data) :]
    except (ConnectionError, KeyboardInterrupt):
        pass
    return 0


def _parse(face: str, arguments: list[str]) -> dict[str, object]:
    import argparse

    parser = argparse.ArgumentParser(prog=f"threadhost {face}", description=f"Speak {face.upper()} on stdio.")
    for flag, meaning in FLAGS[face].items():
        parser.add_argument(flag, help=meaning)
    # Language clients add these two unasked.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    return vars(parser.parse_args(arguments))


def _send_stdin(host: socket.socket) -> None:
    try:
        while data := os.read(0, CHUNK):
            host.sendall(data)
        host.shutdown(socket.SHUT_WR)
    except OSError:
        os._exit(0)
