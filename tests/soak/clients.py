"""Clients that come back after anything, and that notice when something they were shown changes."""

import contextlib
import itertools
import queue
import socket
from collections import defaultdict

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


# An ending can be sent twice, until its delivery is confirmed. Only then does its request id tell nothing more.
SETTLED_AFTER = 3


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
    """As the real one does, it sends a waiting prompt again at each `agent_ready`, under a request id used before.

    A prompt's first request id is its interaction's id.
    """

    def __init__(self):
        self.server = Orchestrator()
        self.waiting = {}
        self.endings = {}
        self.texts = {}
        self.reused = 0
        self._read = 0
        self._ended = defaultdict(list)  # by thread, the request ids that are free to be used again
        self._interactions = {}  # by request id, where the two differ

    def chat(self, interaction, thread_id, text, interrupt):
        self.waiting[interaction] = thread_id, text, interrupt
        self._send(interaction, interaction)

    def _send(self, interaction, request):
        thread_id, text, interrupt = self.waiting[interaction]
        ids = {"request_id": request, "interaction_id": interaction, "acp_thread_id": thread_id}
        with contextlib.suppress(ConnectionClosed):
            self.server.send("chat_message", **ids, message=text, interrupt=interrupt)

    def _send_again(self, interaction):
        free = self._ended[self.waiting[interaction][0]]
        request = free.pop(0) if len(free) > SETTLED_AFTER else interaction
        self._interactions[request] = interaction
        self.reused += request != interaction
        self._send(interaction, request)

    def cut(self):
        with contextlib.suppress(OSError):
            self.server.connections[-1].socket.shutdown(socket.SHUT_RDWR)

    def read(self):
        events = self.server.events[self._read :]
        # A long run's frames would fill the memory, and only these are looked at again.
        kept = [event for event in events if event["event_type"] == "agent_ready"]
        self.server.events[self._read : self._read + len(events)] = kept
        self._read += len(kept)
        for event in events:
            kind, data = event["event_type"], event["data"]
            if kind == "agent_ready":
                for interaction in self.waiting:
                    self._send_again(interaction)
            elif kind in ("message_completed", "chat_response_error"):
                interaction = self._interactions.get(data["request_id"], data["request_id"])
                if (prompt := self.waiting.pop(interaction, None)) and interaction == data["request_id"]:
                    self._ended[prompt[0]].append(interaction)
                self.endings.setdefault(interaction, set()).add(kind)
            elif kind == "message_added" and data["role"] == "assistant":
                self.texts[data["acp_thread_id"], data["message_id"]] = data["content"]
