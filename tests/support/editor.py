"""An editor on the LSP face."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from support.peer import Json, Peer
from support.scripts import script
from support.view import View

if TYPE_CHECKING:
    from support.host import Host


class Editor(Peer):
    """An LSP client. Its tools answer "NAME ARGUMENTS" once ``working`` is set."""

    def __init__(self, host: Host, client_id: str, arguments=(), capabilities=None, **options: Any) -> None:
        self.messages: list[Json] = []
        self.views: dict[str, View] = {}
        self.runs: list[Json] = []
        self.working = threading.Event()
        self.working.set()
        super().__init__([host.program, "lsp", *arguments], host.env, host.workspace, headers=True, start=host.start)
        root = host.workspace.as_uri()
        hello = {
            "processId": None,
            "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": "workspace"}],
            "capabilities": capabilities or {},
            "initializationOptions": {"clientId": client_id, **options},
        }
        self.call("initialize", hello)
        self.send(method="initialized", params={})

    def received(self, message: Json) -> None:
        if message["method"] == "threadhost/thread/events":
            self.views[message["params"]["threadId"]].apply(message["params"])
        elif message["method"] == "threadhost/tool/run":
            self.runs.append(message["params"])
            threading.Thread(target=self._run_tool, args=(message,), daemon=True).start()
        else:
            self.messages.append(message)
            super().received(message)

    def got(self, method: str) -> list[Json]:
        """The params of each other message of that method so far."""
        return [message.get("params") for message in list(self.messages) if message["method"] == method]

    def _run_tool(self, message: Json) -> None:
        self.working.wait()
        text = f"{message['params']['name']} {json.dumps(message['params']['arguments'])}"
        self.send(id=message["id"], result={"content": [{"type": "text", "text": text}]})

    def offer_tools(self) -> None:
        """``peek`` only reads; ``poke`` has side effects."""
        schema = {"type": "object", "additionalProperties": True}
        tools = [
            {"name": name, "description": name, "inputSchema": schema, "readOnly": name == "peek"}
            for name in ("peek", "poke")
        ]
        self.call("threadhost/tools/set", {"tools": tools})

    def open_file(self, path: Path, text: str) -> None:
        document = {"uri": path.as_uri(), "languageId": "plaintext", "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def create(self, agent: str = "plain", **params: Any) -> View:
        return self.watch(self.call("threadhost/thread/create", {"agent": agent, **params})["thread"]["id"])

    def watch(self, thread_id: str, resume: View | None = None) -> View:
        view = self.views[thread_id] = resume or View(thread_id)
        cursor = {"afterSeq": view.seq} if resume else {}
        self.call("threadhost/thread/subscribe", {"threadId": thread_id, **cursor}, then=view.load)
        return view

    def ask(self, method: str, view: View, **params: Any) -> Any:
        return self.call(f"threadhost/{method}", {"threadId": view.id, **params})

    def start(self, view: View, *steps: list[Any], **extra: Any) -> str:
        params = {"threadId": view.id, "prompt": [{"type": "text", "text": script(*steps)}], **extra}
        return self.call("threadhost/turn/start", params)["turnId"]

    def play(self, view: View, *steps: list[Any]) -> Json:
        return view.ended(self.start(view, *steps))

    def cancel(self, view: View, turn: str) -> bool:
        return self.call("threadhost/turn/cancel", {"threadId": view.id, "turnId": turn})["cancelled"]

    def respond(self, view: View, permission: Json, option: str) -> bool:
        params = {"threadId": view.id, "entryId": permission["id"], "optionId": option}
        return self.call("threadhost/permission/respond", params)["accepted"]
