"""Clients that come back after anything, and that notice when something they were shown changes."""

import contextlib
import itertools
import queue
import socket

from websockets.exceptions import ConnectionClosed

from support.orchestrator import Orchestrator
from support.view import ENDED, View
from support.waiting import PATIENCE


class StrictView(View):
    def __init__(self, thread_id, complaints):
        super().__init__(thread_id)
        self.complaints = complaints

    def load(self, state):
        self._check(state["seq"], state["turns"], state["entries"])
        super().load(state)

    def apply(self, batch):
        for event in batch["events"]:
            turns, entries = ([event[kind]] if event["type"] == kind else [] for kind in ("turn", "entry"))
            self._check(batch["seq"], turns, entries)
            super().apply(batch | {"events": [event]})

    def _check(self, seq, turns, entries):
        if seq < self.seq:
            self.complaints.append(f"the cursor went back from {self.seq} to {seq}")
        for turn in turns:
            if self.turns.get(turn["id"], {}).get("status") in ENDED:
                self.complaints.append(f"turn {turn['id']} was sent again after its end: {turn}")
        for entry in entries:
            shown = self.entries.get(entry["id"], entry)
            same = (shown["kind"], shown["turnId"]) == (entry["kind"], entry["turnId"])
            if not (same and entry.get("text", "").startswith(shown.get("text", ""))):
                self.complaints.append(f"{shown} was replaced by {entry}")


class Window:
    """An editor window, across its reloads."""

    def __init__(self, host, name, thread_ids, complaints):
        self.host, self.name = host, name
        self.views = {thread_id: StrictView(thread_id, complaints) for thread_id in thread_ids}
        self.editor = None
        self._runs = []

    def open(self):
        self.editor = self.host.editor(self.name)
        self._runs.append(self.editor.runs)
        self.editor.offer_tools()
        for thread_id, view in self.views.items():
            self.editor.watch(thread_id, resume=view)

    def close(self):
        self.editor.kill()
        self.editor.reader.join()
        self.host.peers.remove(self.editor)
        self.editor.process.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            self.editor.process.stdin.close()

    @property
    def stalled(self):
        return not self.editor.reading.is_set()

    @property
    def side_effects(self):
        return [run["arguments"]["turn"] for run in itertools.chain(*self._runs) if run["name"] == "poke"]

    def request(self, method, params):
        try:
            return self.editor.begin(f"threadhost/{method}", params).get(timeout=PATIENCE)
        except queue.Empty:
            raise AssertionError(f"{method} was never answered") from None


class Helix:
    """Sends its waiting requests again at each `agent_ready`, as Helix does."""

    def __init__(self):
        self.server = Orchestrator()
        self.waiting = {}
        self.endings = {}
        self.texts = {}
        self._read = 0

    def chat(self, request, thread_id, text, interrupt):
        self.waiting[request] = thread_id, text, interrupt
        self._send(request)

    def _send(self, request):
        thread_id, text, interrupt = self.waiting[request]
        with contextlib.suppress(ConnectionClosed):
            self.server.send(
                "chat_message", request_id=request, acp_thread_id=thread_id, message=text, interrupt=interrupt
            )

    def cut(self):
        with contextlib.suppress(OSError):
            self.server.connections[-1].socket.shutdown(socket.SHUT_RDWR)

    def read(self):
        events = self.server.events[self._read :]
        self._read += len(events)
        for event in events:
            kind, data = event["event_type"], event["data"]
            if kind == "agent_ready":
                for request in self.waiting.keys() - {turn["request_id"] for turn in data["active_turns"]}:
                    self._send(request)
            elif kind in ("message_completed", "chat_response_error"):
                self.waiting.pop(data["request_id"], None)
                self.endings.setdefault(data["request_id"], set()).add(kind)
            elif kind == "message_added" and data["role"] == "assistant":
                self.texts[data["acp_thread_id"], data["message_id"]] = data["content"]
