"""The ACP client at the other end of one connection."""

import uuid
from collections.abc import Callable
from typing import Any

from threadhost.api import Client
from threadhost.frontends.hello import Hello
from threadhost.frontends.relayed import RelayedPeer
from threadhost.jsonvalues import Json
from threadhost.remote.path_map import PathMap
from threadhost.rpc.peer import Request
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks


class AcpClient(RelayedPeer):
    """The peer of one ACP connection. `identity` is how the rest of the host knows it."""

    def __init__(
        self,
        stream: BufferedStream,
        tasks: Tasks,
        hello: Hello,
        on_request: Callable[[Request], Any],
        on_notification: Callable[[str, Json], None],
    ) -> None:
        super().__init__(stream, tasks, on_request, on_notification)
        self.identity = Client(id=str(uuid.uuid4()), env=hello.env)
        self.path_map = PathMap.from_json(hello.options.get("pathMap", []))
        self.capabilities: Json = {}
        self.is_zed = False

    def can(self, *path: str) -> bool:
        """ACP advertises some capabilities with `true`, and others with an object that may be empty."""
        value: Any = self.capabilities
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value is True or isinstance(value, dict)

    @property
    def shows_booleans(self) -> bool:
        return self.can("session", "configOptions", "boolean")

    @property
    def shows_terminals(self) -> bool:
        return self.can("_meta", "terminal_output")

    def send(self, message: Json) -> None:
        super().send(self.path_map.to_editor(message))
