"""An editor on the ACP face."""

import queue
from pathlib import Path
from typing import Any

from support.peer import Json, Peer, start_process
from support.scripts import script
from support.waiting import PATIENCE, until


class AcpEditor(Peer):
    """An ACP client, as Zed is. ``lines`` and ``methods`` keep what support.acp_schema needs to check it all later."""

    def __init__(
        self,
        command: list[str],
        env: dict[str, str] | None,
        cwd: Path,
        capabilities: Json | None = None,
        start=start_process,
    ) -> None:
        self.updates: list[Json] = []
        self.requests: list[Json] = []
        self.notifications: list[Json] = []
        self.lines: list[bytes] = []
        self.methods: dict[Any, str] = {}
        self.setup = {"cwd": str(cwd), "mcpServers": []}
        super().__init__(command, env, cwd, headers=False, start=start)
        self.hello = self.call("initialize", {"protocolVersion": 1, "clientCapabilities": capabilities or {}})

    def send(self, **message: Any) -> None:
        if "id" in message and "method" in message:
            self.methods[message["id"]] = message["method"]
        super().send(**message)

    def _next(self) -> bytes:
        if (line := super()._next()).endswith(b"\n"):
            self.lines.append(line)
            return line
        return b""

    def received(self, message: Json) -> None:
        if message["method"] == "session/update":
            self.updates.append(message["params"]["update"])
        elif "id" in message:
            self.requests.append(message)
        else:
            self.notifications.append(message)

    def new(self) -> str:
        return self.call("session/new", self.setup)["sessionId"]

    def load(self, session: str) -> Json:
        return self.call("session/load", {"sessionId": session, **self.setup})

    def type(self, session: str, text: str) -> queue.Queue[Json]:
        return self.begin("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": text}]})

    def prompt(self, session: str, *steps: list[Any]) -> queue.Queue[Json]:
        return self.type(session, script(*steps))

    def play(self, session: str, *steps: list[Any]) -> Json:
        """The whole reply to a prompt: it holds ``result`` or ``error``."""
        return self.prompt(session, *steps).get(timeout=PATIENCE)

    def request(self, number: int = 0) -> Json:
        """Wait for the host's request of that number."""
        return until(lambda: self.requests[number:], f"request {number} from the host")[0]

    def choose(self, request: Json, option: str) -> None:
        self.send(id=request["id"], result={"outcome": {"outcome": "selected", "optionId": option}})

    def of(self, kind: str) -> list[Json]:
        return [update for update in list(self.updates) if update["sessionUpdate"] == kind]

    def text(self, kind: str = "agent_message_chunk") -> str:
        return "".join(update["content"].get("text", "") for update in self.of(kind))
