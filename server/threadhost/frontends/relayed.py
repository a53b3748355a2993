"""A peer whose editor may outlive this host, and may have outlived the last."""

import asyncio
import uuid
from collections.abc import Callable
from typing import Any

from threadhost.jsonvalues import Json
from threadhost.platform.relay_notes import RelayNotes
from threadhost.platform.stdio import BorrowedStdio
from threadhost.rpc.errors import INTERNAL_ERROR
from threadhost.rpc.peer import OnResult, Peer, Request, RequestId
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks

HOST_ENDED = "threadhost's host has ended. The next message starts it again."
_REPLAYED = "threadhost-replay"


def notification(method: str, params: Any) -> Json:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def replayed(method: str, params: Any) -> Json:
    """A request for the next host, whose reply is not sent."""
    return notification(method, params) | {"id": _REPLAYED}


class RelayedPeer(Peer):
    """Leaves notes with which the relay settles each request that is open, either way, when the host ends."""

    def __init__(
        self,
        stream: BufferedStream,
        tasks: Tasks,
        on_request: Callable[[Request], Any],
        on_notification: Callable[[str, Json], None],
    ) -> None:
        super().__init__(stream, tasks, on_request, on_notification)
        self.notes = stream.notes if isinstance(stream, BorrowedStdio) else RelayNotes()
        self._owed: set[RequestId] = set()

    def on_message(self, message: Json) -> None:
        super().on_message(message)
        if self.notes.active and "method" in message and (request_id := message.get("id", "")) in self._serving:
            self._owed.add(request_id)
            error = {"code": INTERNAL_ERROR, "message": HOST_ENDED}
            self.notes.keep(f"owed {request_id!r}", farewell=[{"jsonrpc": "2.0", "id": request_id, "error": error}])

    def send(self, message: Json) -> None:
        answered = None if "method" in message else message["id"]
        if answered != _REPLAYED:
            super().send(message)
        if answered in self._owed:
            self._owed.remove(answered)
            self.notes.forget(f"owed {answered!r}")

    def request(
        self,
        method: str,
        params: Any,
        withdraw: bool = False,
        on_result: OnResult | None = None,
        request_id: RequestId | None = None,
    ) -> asyncio.Future[Any]:
        # A late answer to the last host's approval must not pass for the answer to one of ours.
        key = str(uuid.uuid4()) if self.notes.resumed else request_id or next(self._ids)
        reply = super().request(method, params, withdraw, on_result, key)
        if withdraw and self.notes.active:
            withdrawal = notification(self.dialect.cancel_method, {self.dialect.cancel_key: key})
            self.notes.keep(f"asked {key}", farewell=[withdrawal])
            reply.add_done_callback(lambda _: None if self.closed else self.notes.forget(f"asked {key}"))
        return reply
