"""A connection to the host's LSP frontend."""

import itertools
import json
import os
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from threadhost import __version__
from threadhost.cli import far_host
from threadhost.cli.output import Failure, Json
from threadhost.platform.connect import ConnectError, connect_to_host
from threadhost.rpc.framing import MAX_MESSAGE, HeaderFramer, Oversized


class HostGone(Failure):
    def __init__(self, why: str | None = None) -> None:
        super().__init__(why or "The host went away. `threadhost status` tells whether it runs, and where its log is.")


class Refused(Failure):
    """The host answered a request with an error."""

    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.data: Json = error.get("data") or {}


class Client:
    def __init__(self, attended: bool = False, start: bool = True) -> None:
        self.attended = attended
        self.listener: Callable[[str, Json], None] = lambda method, params: None
        self._ids = itertools.count(1)
        self.connect(start)

    def connect(self, start: bool) -> None:
        """Under `--connect`, no host is ever started."""
        self._link = far_host.Link() if far_host.url() else None
        self.socket = self._link.socket if self._link else connect_to_host("lsp", start=start).socket
        self._framer = HeaderFramer(limit=sys.maxsize)
        self._inbox: deque[Json] = deque()
        hello = {
            "processId": os.getpid(),
            "clientInfo": {"name": "threadhost", "version": __version__},
            "capabilities": {},
            "initializationOptions": {"origin": "cli", "threadUi": True, "attended": self.attended},
        }
        try:
            self._request("initialize", hello)
        except HostGone as gone:
            if not self._link:
                raise
            self.socket.close()
            raise ConnectError(gone.message) from None
        self._send(method="initialized", params={})

    def call(self, method: str, /, **params: Any) -> Json:
        """Make a `threadhost/` request, leaving out the params that are None."""
        return self._request(f"threadhost/{method}", {key: it for key, it in params.items() if it is not None})

    def post(self, method: str, /, **params: Any) -> None:
        """Make a request, and do not wait for its reply."""
        self._send(id=next(self._ids), method=f"threadhost/{method}", params=params)

    def notify(self, method: str, /, **params: Any) -> None:
        self._send(method=f"threadhost/{method}", params=params)

    def receive(self) -> None:
        """Wait for more from the host."""
        try:
            data = self.socket.recv(1 << 20)
        except ConnectionError:
            data = b""
        if not data:
            raise self._gone()
        self._inbox.extend(json.loads(body) for body in self._framer.feed(data) if isinstance(body, bytes))

    def deliver(self) -> None:
        """Hand what has been received to the listener."""
        while self._inbox:
            self._dispatch(self._inbox.popleft())

    def _request(self, method: str, params: Json) -> Json:
        """What follows the reply stays in the inbox, so that the caller sees both in the host's order."""
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=params)
        while True:
            while not self._inbox:
                self.receive()
            message = self._inbox.popleft()
            if "method" in message or message.get("id") not in (request_id, None):
                self._dispatch(message)
            elif "error" in message:
                raise Refused(far_host.with_advice(message["error"], params.get("cwd")))
            else:
                return message.get("result") or {}

    def _dispatch(self, message: Json) -> None:
        if "method" not in message:
            return  # a reply that nobody waits for
        if "id" in message:
            self._send(id=message["id"], error={"code": -32601, "message": "The terminal takes no requests"})
        else:
            self.listener(message["method"].removeprefix("threadhost/"), message.get("params") or {})

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode(errors="backslashreplace")
        if len(body) > MAX_MESSAGE:
            raise Failure(f"{Oversized.reason}.")
        try:
            self.socket.sendall(HeaderFramer.frame(body))
        except ConnectionError:
            raise self._gone() from None

    def _gone(self) -> HostGone:
        return HostGone(self._link.why_it_ended() if self._link else None)
