"""`$/progress` for one subscribed thread."""

import asyncio
import uuid
from typing import Any

from lsprotocol import types

from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.relayed import notification
from threadhost.model.thread import Thread

_LABELS = {"installing": "Installing", "starting": "Starting", "running": "Working", "waiting": "Waiting for you"}


class Progress:
    def __init__(self, ls: EditorServer) -> None:
        window = ls.client_capabilities.window
        self._supported = bool(window and window.work_done_progress)
        self._peer = ls.peer
        self._title = ""
        self._label: str | None = None
        self._token: str | None = None
        self._creating: asyncio.Future[Any] | None = None

    def update(self, thread: Thread | None) -> None:
        label = _LABELS.get(thread.activity or thread.status) if thread else None
        if not self._supported or label == self._label:
            return
        self._label = label
        if self._token and label:
            self._send({"kind": "report", "message": label})
        elif self._token:
            self._send({"kind": "end"})
            self._token = None
        elif thread and label and not self._creating:
            self._title = f"{thread.agent}: {thread.title}" if thread.title else thread.agent
            token = str(uuid.uuid4())
            self._creating = self._peer.ask(types.WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": token})
            self._creating.add_done_callback(lambda reply: self._begin(token, reply))

    def _begin(self, token: str, reply: asyncio.Future[Any]) -> None:
        self._creating = None
        if reply.cancelled() or reply.exception():
            return
        self._token = token
        self._send({"kind": "begin", "title": self._title, "message": self._label or "Done"})
        if not self._label:  # it was over before the editor was ready
            self._send({"kind": "end"})
            self._token = None

    def _send(self, value: dict[str, str]) -> None:
        self._peer.notify(types.PROGRESS, {"token": self._token, "value": value})
        if value["kind"] == "begin":
            end = notification(types.PROGRESS, {"token": self._token, "value": {"kind": "end"}})
            self._peer.notes.keep(f"progress {self._token}", farewell=[end])
        elif value["kind"] == "end":
            self._peer.notes.forget(f"progress {self._token}")
