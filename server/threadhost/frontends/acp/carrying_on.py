"""The notes with which an ACP client carries on with the next host."""

from threadhost.codec import WIRE
from threadhost.frontends.acp import params
from threadhost.frontends.acp.client import AcpClient
from threadhost.frontends.relayed import notification, replayed
from threadhost.jsonvalues import Json

METHOD = "_threadhost/carry_on"


def note_greeting(client: AcpClient, greeting: params.Initialize) -> None:
    client.notes.begin()
    # The first farewell is one that nobody needs: it is lost with any line that the host had half written.
    first = notification("_threadhost/host_ended", {})
    client.notes.keep("greeting", [replayed("initialize", WIRE.dump(greeting))], [first])


class SessionNote:
    """How to open one session again, and what to tell its client should the host end."""

    def __init__(self, client: AcpClient, session_id: str, thread_id: str, opened_with: params.Setup) -> None:
        self._client = client
        self._session_id = session_id
        self._key = f"session {session_id}"
        self._params: Json = {
            "sessionId": session_id,
            "threadId": thread_id,
            "mcpServers": opened_with.mcp_servers,
            "additionalDirectories": opened_with.additional_directories,
        }
        self._kept: tuple[int, list[Json]] | None = None

    def update(self, last_turn: int, farewell: list[Json]) -> None:
        if (last_turn, farewell) != self._kept:
            self._kept = last_turn, farewell
            again = self._client.path_map.to_editor(replayed(METHOD, self._params | {"lastTurn": last_turn}))
            updates = [notification("session/update", {"sessionId": self._session_id, "update": it}) for it in farewell]
            self._client.notes.keep(self._key, [again], updates)

    def forget(self) -> None:
        self._client.notes.forget(self._key)
