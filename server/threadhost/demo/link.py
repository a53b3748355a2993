"""JSON-RPC over lines, with a thread for each request so that a prompt can wait for an approval."""

import itertools
import json
import threading
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, Protocol

Json = dict[str, Any]

PARSE_ERROR, METHOD_NOT_FOUND, INVALID_PARAMS, NOT_FOUND = -32700, -32601, -32602, -32002


class Refusal(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Handler(Protocol):
    def notified(self, method: str, params: Json) -> None: ...

    def accept(self, method: str, params: Json) -> Json | Callable[[], Json]:
        """The result, or the slow work that gives it. Called in the order of arrival."""


class DemoPeer:
    def __init__(self, out: BinaryIO) -> None:
        self._out = out
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, Callable[[Json], None]] = {}

    def send(self, **message: Any) -> None:
        with self._writing:
            self._out.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._out.flush()

    def request(self, method: str, params: Json, then: Callable[[Json], None]) -> None:
        """``then`` gets the result, which is empty if the client answered with an error."""
        request_id = next(self._ids)
        self._waiting[request_id] = then
        self.send(id=request_id, method=method, params=params)

    def serve(self, lines: Iterable[bytes], handler: Handler) -> None:
        for line in lines:
            try:
                message = dict(json.loads(line))
            except (ValueError, TypeError):
                self.send(id=None, error={"code": PARSE_ERROR, "message": "That line is not a JSON object"})
                continue
            if "method" not in message:
                if then := self._waiting.pop(message.get("id", 0), None):
                    then(message.get("result") or {})
            elif "id" in message:
                self._answer(message, handler)
            else:
                handler.notified(message["method"], message.get("params") or {})

    def _answer(self, request: Json, handler: Handler) -> None:
        try:
            outcome = handler.accept(request["method"], request.get("params") or {})
        except Refusal as refusal:
            self.send(id=request["id"], error={"code": refusal.code, "message": str(refusal)})
        except KeyError as missing:
            self.send(id=request["id"], error={"code": INVALID_PARAMS, "message": f"Missing field {missing}"})
        else:
            if callable(outcome):
                threading.Thread(target=lambda: self.send(id=request["id"], result=outcome()), daemon=True).start()
            else:
                self.send(id=request["id"], result=outcome)
