"""A stand-in for Helix."""

import contextlib
import json
import ssl
import threading
import uuid
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from support.peer import Json
from support.scripts import script
from support.waiting import until

HELIX_TOKEN = "helix-token-0123456789"


def sandbox(port: int, **changes: str) -> dict[str, str]:
    """The variables that Helix sets."""
    return {
        "ZED_EXTERNAL_SYNC_ENABLED": "true",
        "ZED_HELIX_URL": f"127.0.0.1:{port}",
        "ZED_HELIX_TOKEN": HELIX_TOKEN,
        "HELIX_SESSION_ID": "ses_1",
    } | changes


class Orchestrator:
    """The server side of docs/helix.md, on loopback."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.refusal = 503
        self.bytes = 0
        self.events: list[Json] = []
        self.connections: list[ServerConnection] = []
        self.accepting = threading.Event()
        self.accepting.set()
        self.server = serve(self._handle, "127.0.0.1", 0, process_request=self._admit, max_size=None, ssl=tls)
        self.port = self.server.socket.getsockname()[1]
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def _admit(self, connection: ServerConnection, request: Any) -> Any:
        return None if self.accepting.is_set() else connection.respond(self.refusal, "not now")

    def _handle(self, connection: ServerConnection) -> None:
        self.connections.append(connection)
        with contextlib.suppress(ConnectionClosed):
            for frame in connection:
                assert isinstance(frame, str)
                self.bytes += len(frame)
                self.events.append(json.loads(frame))

    def send(self, command: str, **data: Any) -> None:
        self.connections[-1].send(json.dumps({"type": command, "data": data}))

    def chat(self, request: str, thread: str | None, *steps: list[Any], **extra: Any) -> None:
        self.send("chat_message", request_id=request, acp_thread_id=thread, message=script(*steps), **extra)

    def drop(self) -> None:
        self.accepting.clear()
        self.connections[-1].close()

    def close(self) -> None:
        self.server.shutdown()

    def kinds(self, **match: Any) -> list[str]:
        return [event["event_type"] for event in list(self.events) if match.items() <= event["data"].items()]

    def thread_of(self, request: str) -> str:
        return self.one("thread_created", request_id=request)["acp_thread_id"]

    def settle(self) -> None:
        """Return once the host has handled every command so far, and its replies to them are here."""
        self.send("query_ui_state", query_id=(query := uuid.uuid4().hex))
        self.one("ui_state_response", query_id=query)

    def all(self, kind: str, **match: Any) -> list[Json]:
        found = [event["data"] for event in list(self.events) if event["event_type"] == kind]
        return [data for data in found if match.items() <= data.items()]

    def one(self, kind: str, **match: Any) -> Json:
        return until(lambda: self.all(kind, **match), f"{kind} {match}")[0]

    def reply(self, request: str) -> str:
        """The answer as Helix stores it: the last content of each text entry."""
        added = self.all("message_added", request_id=request, role="assistant", entry_type="text")
        return "".join({data["message_id"]: data["content"] for data in added}.values())
