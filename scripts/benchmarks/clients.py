"""Clients that do nothing but note when each piece of text arrives, one for each way to reach an agent."""

import queue
import time
from pathlib import Path
from typing import Any

from support.editor import Editor
from support.host import Host
from support.peer import Json, Peer
from support.scripts import AGENT, script

Arrivals = list[tuple[float, str]]


def delays_ms(arrivals: Arrivals) -> list[float]:
    """For the `stamps` step, whose chunks hold the time at which they were sent."""
    return [(arrived - float(stamp)) * 1000 for arrived, text in arrivals for stamp in text.split(";")[:-1]]


def prompt(*steps: list[Any]) -> list[Json]:
    return [{"type": "text", "text": script(*steps)}]


class AcpClient(Peer):
    def __init__(self, command: list[str], env: dict[str, str], cwd: Path) -> None:
        self.arrivals: Arrivals = []
        super().__init__(command, env, cwd, headers=False)
        self.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        self.session = self.call("session/new", {"cwd": str(cwd), "mcpServers": []})["sessionId"]

    @classmethod
    def of_agent_alone(cls, host: Host) -> "AcpClient":
        host.peers.append(client := cls([*AGENT, str(host.state)], host.env, host.workspace))
        return client

    @classmethod
    def through(cls, host: Host) -> "AcpClient":
        host.peers.append(client := cls([host.program, "acp"], host.env, host.workspace))
        return client

    def received(self, message: Json) -> None:
        update = message["params"].get("update", {})
        if update.get("sessionUpdate") == "agent_message_chunk":
            self.arrivals.append((time.monotonic(), update["content"]["text"]))

    def start_playing(self, *steps: list[Any]) -> queue.Queue[Json]:
        self.arrivals = []
        return self.begin("session/prompt", {"sessionId": self.session, "prompt": prompt(*steps)})

    def play(self, *steps: list[Any]) -> Arrivals:
        assert "result" in self.start_playing(*steps).get(timeout=600)
        return self.arrivals


class LspClient(Editor):
    def __init__(self, host: Host) -> None:
        self.arrivals: Arrivals = []
        self.endings: queue.Queue[str] = queue.Queue()
        super().__init__(host, f"bench-{len(host.peers)}", threadUi=True)
        host.peers.append(self)
        self.thread = self.create().id

    def received(self, message: Json) -> None:
        for event in message["params"].get("events", ()):
            if event["type"] in ("append", "entry"):
                self.arrivals.append((time.monotonic(), event.get("entry", event)["text"]))
            elif event["type"] == "turn" and "endedAt" in event["turn"]:
                self.endings.put(event["turn"]["status"])

    def play(self, *steps: list[Any]) -> Arrivals:
        self.arrivals = []
        self.begin("threadhost/turn/start", {"threadId": self.thread, "prompt": prompt(*steps)})
        assert self.endings.get(timeout=600) == "completed"
        return self.arrivals
