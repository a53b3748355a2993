"""An editor on the ACP face."""

import queue
from pathlib import Path
from typing import Any

from support.peer import Json, Peer
from support.scripts import script


class AcpEditor(Peer):
    """An ACP client, as Zed is."""

    def __init__(self, command: list[str], env: dict[str, str] | None, cwd: Path) -> None:
        self.updates: list[Json] = []
        self.requests: list[Json] = []
        self.setup = {"cwd": str(cwd), "mcpServers": []}
        super().__init__(command, env, cwd, headers=False)
        self.hello = self.call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    def received(self, message: Json) -> None:
        if message["method"] == "session/update":
            self.updates.append(message["params"]["update"])
        elif "id" in message:
            self.requests.append(message)

    def new(self) -> str:
        return self.call("session/new", self.setup)["sessionId"]

    def prompt(self, session: str, *steps: list[Any]) -> queue.Queue[Json]:
        return self.begin(
            "session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": script(*steps)}]}
        )

    def text(self, kind: str = "agent_message_chunk") -> str:
        return "".join(u["content"].get("text", "") for u in list(self.updates) if u["sessionUpdate"] == kind)
