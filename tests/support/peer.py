"""The client end of a stdio JSON-RPC server."""

import contextlib
import itertools
import json
import queue
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.waiting import PATIENCE

Json = dict[str, Any]


def start_process(command: list[str], env: dict[str, str] | None, cwd: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, cwd=cwd)


class Peer:
    """A JSON-RPC client on the stdio of what ``start`` returns, with LSP headers or one message a line."""

    def __init__(
        self, command: list[str], env: dict[str, str] | None, cwd: Path, headers: bool, start=start_process
    ) -> None:
        self.process = start(command, env, cwd)
        self.headers = headers
        self.unmatched: list[Json] = []
        self.lock = threading.Lock()
        self.ids = itertools.count(1)
        self.waiting: dict[int, tuple[queue.Queue[Json], Callable[[Json], None] | None]] = {}
        self.reading = threading.Event()
        self.reading.set()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def send(self, **message: Any) -> None:
        self.send_body(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_body(self, body: bytes) -> None:
        with self.lock, contextlib.suppress(ConnectionError, ValueError):
            self.process.stdin.write(
                b"Content-Length: %d\r\n\r\n%s" % (len(body), body) if self.headers else body + b"\n"
            )
            self.process.stdin.flush()

    def begin(self, method: str, params: Any, then: Callable[[Json], None] | None = None) -> queue.Queue[Json]:
        """Send a request. ``then`` sees its result in wire order, before any later message."""
        request_id, reply = next(self.ids), queue.Queue()
        self.waiting[request_id] = reply, then
        self.send(id=request_id, method=method, params=params)
        return reply

    def call(self, method: str, params: Any, then: Callable[[Json], None] | None = None) -> Any:
        reply = self.begin(method, params, then).get(timeout=PATIENCE)
        assert "error" not in reply, f"{method}: {reply['error']}"
        return reply["result"]

    def error(self, method: str, params: Any) -> Json:
        """Send a request that must fail."""
        reply = self.begin(method, params).get(timeout=PATIENCE)
        assert "error" in reply, f"{method} succeeded: {reply}"
        return reply["error"]

    def received(self, message: Json) -> None:
        if "id" in message:
            self.send(id=message["id"], result=None)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.reading.set()

    def _next(self) -> bytes:
        stream = self.process.stdout
        if not self.headers:
            return line if (line := stream.readline()).endswith(b"\n") else b""
        length = 0
        while (line := stream.readline()).strip() and line.endswith(b"\n"):
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        body = stream.read(length)
        return body if len(body) == length else b""

    def _read(self) -> None:
        while self.reading.wait() and (body := self._next()):
            message = json.loads(body)
            if "method" in message:
                self.received(message)
            elif message.get("id") in self.waiting:
                reply, then = self.waiting.pop(message["id"])
                if then and "result" in message:
                    then(message["result"])
                reply.put(message)
            else:
                self.unmatched.append(message)
