"""What the host leaves with a relay, so that the relay's editor can do without the host for a while."""

from collections.abc import Sequence

from threadhost import jsontext
from threadhost.jsonvalues import Json
from threadhost.rpc.stream import BufferedStream


class RelayNotes:
    """Messages that a relay keeps by key. One that has none ends with the host.

    When the host ends, the relay sends each `farewell` to the editor. It gives each `replay` to the next host, as if
    the editor had sent it. Nothing is kept before `begin`, or if there is no relay that can keep it.
    """

    def __init__(self, relay: BufferedStream | None = None, resumed: bool = False) -> None:
        self.resumed = resumed
        """Whether the editor spoke to an earlier host through this relay."""
        self.active = False
        self._relay = relay

    def begin(self) -> None:
        self.active = self._relay is not None

    def keep(self, key: str, replay: Sequence[Json] = (), farewell: Sequence[Json] = ()) -> None:
        self._send({"key": key, "replay": replay, "farewell": farewell})

    def append(self, key: str, replay: Json) -> None:
        self._send({"key": key, "append": replay})

    def forget(self, key: str) -> None:
        self._send({"key": key})

    def end(self) -> None:
        """Forget them all."""
        if self._relay and (self.active or self.resumed):
            self._relay.write(b"{}\n")
        self.active = False

    def _send(self, note: Json) -> None:
        if self.active and self._relay:
            self._relay.write(jsontext.dumps(note) + b"\n")
