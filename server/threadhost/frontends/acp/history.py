"""A client's history: the threads that have been used, and the sessions that the agent's own program made."""

import math
import os.path

from threadhost.api import Api, Client
from threadhost.errors import HostError
from threadhost.frontends.acp import shapes
from threadhost.jsonvalues import Json

FEWEST_LISTED = 20
_OUTSIDE = "outside:"


class History:
    """An outside session is listed under an id of its own, and becomes a thread when it is opened."""

    def __init__(self, api: Api, client: Client, agent: str | None, started_in: str) -> None:
        self._api = api
        self._client = client
        self._agent = agent
        self._started_in = started_in

    async def page(self, cwd: str | None, cursor: str | None) -> Json:
        """Newest first. Zed names no folder, and then gets the outside sessions of the one that it works in."""
        folder, start = cwd and os.path.realpath(cwd), cursor
        found: list[tuple[float, Json]] = []
        while len(found) < FEWEST_LISTED:
            threads, cursor = self._api.reader.threads(folder, cursor)
            found += [
                (it.updated_at, shapes.session_info(it.id, it.cwd, it.title, it.updated_at))
                for it in threads
                if it.title
            ]
            if cursor is None:
                break
        newest, oldest = _moment(start, math.inf), _moment(cursor, -math.inf)
        agent = self._agent or self._api.agents.default
        for one in await self._api.sessions.not_imported(self._client, self._folder(folder), agent):
            if oldest <= (at := one.updated_at or 0) < newest:
                found.append((at, shapes.session_info(f"{_OUTSIDE}{agent}:{one.session_id}", one.cwd, one.title, at)))
        found.sort(key=lambda pair: pair[0], reverse=True)
        return {"sessions": [info for _, info in found], "nextCursor": cursor}

    async def thread_id(self, session_id: str, cwd: str | None) -> str:
        """The thread of an outside session, which is imported if need be."""
        agent, _, own_id = session_id.removeprefix(_OUTSIDE).rpartition(":")
        if not agent:
            raise HostError("notFound", f"There is no session {session_id!r}")
        return (await self._api.sessions.adopt(self._client, self._folder(cwd), agent, own_id, lambda *_: None)).id

    def _folder(self, named: str | None) -> str:
        return named or next(iter(self._client.folders), self._started_in)


def is_outside(session_id: str) -> bool:
    return session_id.startswith(_OUTSIDE)


def _moment(cursor: str | None, otherwise: float) -> float:
    """A cursor begins with the time of the last thread before it."""
    return float(cursor.partition(":")[0]) if cursor else otherwise
