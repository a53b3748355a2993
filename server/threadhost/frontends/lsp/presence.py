"""Whether the editor still answers."""

from collections.abc import Callable
from functools import partial

from attrs import frozen

from threadhost.frontends.lsp.agents import NoParams
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.remote.heartbeat import Heartbeat, is_remote

METHODS = Methods()


@frozen(kw_only=True)
class Pong:
    pass


PING = METHODS.sent("threadhost/ping", NoParams, Pong)


class Presence:
    """One connection's heartbeat. Each of the `watchers` is called when its client falls silent or comes back."""

    def __init__(self, ls: EditorServer) -> None:
        self.watchers: list[Callable[[], None]] = []
        self.heartbeat = Heartbeat(ls.peer, partial(ls.peer.ask, PING, {}), self._changed)
        self._ls = ls
        ls.client.disconnect = ls.peer.stream.close

    def _changed(self, silent: bool) -> None:
        self._ls.api.clients.set_silent(self._ls.client, silent)
        for watcher in self.watchers:
            watcher()


@METHODS.on_join
def watch_remote_client(ls: EditorServer) -> None:
    if is_remote(ls.hello.env) or ls.hello.face == "web" or ls.peer.path_map:
        ls.part(Presence).heartbeat.start()
