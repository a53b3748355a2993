"""What a browser may send to the LSP frontend."""

import os.path
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote, urlsplit

from threadhost.api import Api
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string

_OURS = {
    "agent": "list",
    "project": "list",
    "thread": "create keep list subscribe unsubscribe history seen prepare configure cancel continue release fork "
    "changes revert delete",
    "turn": "start steer cancel edit changes revert",
    "content": "read",
    "view": "changed",
    "job": "stop",
    "permission": "respond",
    "question": "check respond",
    "revert": "preview last undo",
    "comment": "add edit delete list send",
    "worktree": "status changes setup land undo update push fix discard",
}
METHODS = frozenset(
    ["initialized", "shutdown", "exit", "$/cancelRequest"]
    + [f"threadhost/{group}/{name}" for group, names in _OURS.items() for name in names.split()]
)


async def checked(message: Json, api: Api, device_name: str, folder: str) -> Json:
    """The message as the LSP frontend is to get it. Raises if a browser may not send it."""
    if "method" not in message:
        return message  # an answer to a ping
    method, params = message["method"], _object(message.get("params"))
    if method == "initialize":
        return message | {"params": _initialize(params, device_name)}
    if a_string(method) not in METHODS:
        raise HostError("refused", "That method is not offered to a browser.")
    if params.get("cwd") is not None and params["cwd"] not in await api.overview.projects(folder):
        raise HostError("refused", "A browser can work only in a project that the host knows.")
    if path := a_string(params.get("path")):
        _require_inside(path, params, api)
    for block in map(_object, params["prompt"] if isinstance(params.get("prompt"), list) else []):
        for uri in filter(None, (a_string(it.get("uri")) for it in (block, _object(block.get("resource"))))):
            if not uri.startswith(("http://", "https://")):
                _require_inside(unquote(urlsplit(uri).path), params, api)
    return message


def _initialize(params: Json, device_name: str) -> Json:
    """A browser names no folders and no path map, and cannot pass for an editor's window."""
    own_id = a_string(_object(params.get("initializationOptions")).get("clientId"))
    options = {"threadUi": True} | ({"clientId": f"web-{own_id.removeprefix('web-')[:64]}"} if own_id else {})
    client = {"name": f"web: {device_name}"}
    return {"processId": None, "capabilities": {}, "clientInfo": client, "initializationOptions": options}


def _require_inside(path: str, params: Json, api: Api) -> None:
    thread = api.reader.thread(a_string(params.get("threadId")) or "")
    folders = [thread.cwd, *([thread.worktree.path, thread.worktree.repository] if thread.worktree else [])]
    real = PurePath(os.path.realpath(os.path.join(thread.cwd, path)))
    if not any(real.is_relative_to(os.path.realpath(folder)) for folder in folders):
        raise HostError("refused", "A browser can name only files in the thread's folder.")


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
