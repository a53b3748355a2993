"""A relay between two hosts: it keeps the notes of one, and brings its editor to the next. Standard library only."""

import json
import os
import select
import sys
from collections.abc import Callable
from typing import Any

from threadhost import paths
from threadhost.platform.connect import ConnectError, HostConnection
from threadhost.rpc.framing import FramingError, HeaderFramer, LineFramer, Oversized

Message = dict[str, Any]
# Takes whether to start a host, and how many bytes of replay there are for it.
Connect = Callable[[bool, int], HostConnection]

CHUNK = 1 << 16
LOOK_MILLISECONDS = 1000
_INTERNAL_ERROR = -32603
_CANCELS = ("$/cancelRequest", "$/cancel_request", "session/cancel")
# An editor that is closing must not start a host that the user has stopped.
_CAN_WAIT = ("textDocument/didClose",)


class Notes:
    """The relay's end of `RelayNotes`."""

    def __init__(self) -> None:
        self.by_key: dict[str, dict[str, list[Message]]] = {}
        self._framer = LineFramer(sys.maxsize)

    def take(self, data: bytes) -> None:
        for line in self._framer.feed(data):
            assert isinstance(line, bytes)
            self._take(json.loads(line))

    def _take(self, note: Message) -> None:
        if (key := note.pop("key", None)) is None:
            self.by_key.clear()
        elif "append" in note:
            self.by_key[key]["replay"].append(note["append"])
        elif note:
            self.by_key[key] = note
        else:
            self.by_key.pop(key, None)

    def farewells(self) -> list[Message]:
        """Each is given once."""
        messages = [message for note in self.by_key.values() for message in note.pop("farewell", ())]
        self.by_key = {key: note for key, note in self.by_key.items() if note["replay"]}
        return messages

    def replay(self) -> list[Message]:
        return [message for note in self.by_key.values() for message in note["replay"]]

    def wait(self, frontend: str, connect: Connect) -> tuple[HostConnection, bytes] | None:
        """The next host, and the messages that it has to read before stdin. None if the editor leaves first."""
        self._framer = LineFramer(sys.maxsize)  # the last host may have left half a line
        return _Wait(frontend, self, connect).next_host()


class _Wait:
    """The time from one host's end until the editor needs another, or something else has started one."""

    def __init__(self, frontend: str, notes: Notes, connect: Connect) -> None:
        self._framer = HeaderFramer() if frontend == "lsp" else LineFramer()
        self._notes = notes
        self._connect = connect
        self._unsent: list[Message] = []
        self._socket_seen: int | None = None
        self._editor_left = False

    def next_host(self) -> tuple[HostConnection, bytes] | None:
        watched = select.poll()
        watched.register(0, select.POLLIN)
        watched.register(1, 0)
        try:
            self._write(self._notes.farewells())
            while True:
                ready = dict(watched.poll(LOOK_MILLISECONDS))
                needed = 0 in ready and self._read()
                if 1 in ready or self._editor_left:
                    return None
                if (needed or self._has_new_socket()) and (found := self._reach(start=needed)):
                    return found
        except (OSError, FramingError):
            return None

    def _reach(self, start: bool) -> tuple[HostConnection, bytes] | None:
        replay = self._framed([*self._notes.replay(), *self._unsent])
        try:
            return self._connect(start, len(replay)), replay
        except (ConnectError, OSError) as error:
            for request in (it for it in self._unsent if "id" in it):
                self._refuse(request["id"], f"threadhost could not start its host: {error}")
            self._unsent = [it for it in self._unsent if "id" not in it]
            return None

    def _has_new_socket(self) -> bool:
        try:
            made_at = os.stat(os.path.join(paths.state_dir(), paths.SOCKET_NAME)).st_ctime_ns
        except OSError:
            return False
        seen, self._socket_seen = self._socket_seen, made_at
        return seen != made_at

    def _read(self) -> bool:
        """Read up to the end of a message, where a host can take over. True if one of those needs a host."""
        bodies = []
        while data := os.read(0, CHUNK):
            bodies += self._framer.feed(data[:-1])
            if completed := self._framer.feed(data[-1:]):
                return sum(map(self._take, [*bodies, *completed])) > 0
        self._editor_left = True
        return False

    def _take(self, body: bytes | Oversized) -> bool:
        if isinstance(body, Oversized):
            self._refuse(body.id, body.reason)
            return False
        try:
            message = json.loads(body)
            method = message["method"]
        except (ValueError, TypeError, KeyError):
            return False  # an answer to the host that has gone, or the rest of a message that it was reading
        if method == "shutdown":
            self._write([{"jsonrpc": "2.0", "id": message.get("id"), "result": None}])
        elif method == "exit":
            self._editor_left = True
        elif method not in _CANCELS or self._unsent:
            self._unsent.append(message)
            return method not in _CAN_WAIT
        return False

    def _refuse(self, request_id: object, reason: str) -> None:
        self._write([{"jsonrpc": "2.0", "id": request_id, "error": {"code": _INTERNAL_ERROR, "message": reason}}])

    def _write(self, messages: list[Message]) -> None:
        data = self._framed(messages)
        while data:
            data = data[os.write(1, data) :]

    def _framed(self, messages: list[Message]) -> bytes:
        return b"".join(self._framer.frame(json.dumps(message).encode()) for message in messages)
