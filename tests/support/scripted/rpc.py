"""The scripted agent's JSON-RPC, which shares no code with the host's."""

import itertools
import json
import queue
import threading
from typing import Any

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.body = {"code": code, "message": message} | ({"data": data} if data else {})


class Connection:
    """One end of a newline-delimited JSON-RPC pipe."""

    def __init__(self, out: Any) -> None:
        self.out = out
        self.lock = threading.Lock()
        self.ids = itertools.count(1)
        self.waiting: dict[int, queue.Queue[Json]] = {}

    def write(self, data: bytes) -> None:
        with self.lock:
            self.out.write(data)
            self.out.flush()

    def send(self, **message: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method: str, params: Json) -> queue.Queue[Json]:
        request_id = next(self.ids)
        reply = self.waiting[request_id] = queue.Queue()
        self.send(id=request_id, method=method, params=params)
        return reply

    def settle(self, message: Json) -> None:
        if "method" not in message and message.get("id") in self.waiting:
            self.waiting.pop(message["id"]).put(message)

    def abandon(self) -> None:
        """Wake whoever waits for a reply."""
        for reply in list(self.waiting.values()):
            reply.put({})
