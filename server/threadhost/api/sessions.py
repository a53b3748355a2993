"""Sessions that were started outside the host."""

import os

from threadhost.api.deletion import Deletion
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.transcripts.sessions import SessionList, Sessions
from threadhost.features.transcripts.sync import OnProgress
from threadhost.model.thread import Thread
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

__all__ = ["SessionList", "SessionsApi"]


class SessionsApi:
    """Listing and importing what the agents' own programs have kept."""

    def __init__(self, threads: ThreadRegistry, transcripts: Transcripts, deletion: Deletion) -> None:
        self._threads = threads
        self._transcripts = transcripts
        self._deletion = deletion

    async def find(self, client: Client, cwd: str, agent: str | None) -> SessionList:
        return await self._of(client, cwd).list_all(agent)

    async def adopt(self, client: Client, cwd: str, agent: str, session_id: str, on_progress: OnProgress) -> Thread:
        return await self._of(client, cwd).adopt(agent, session_id, on_progress)

    def _of(self, client: Client, cwd: str) -> Sessions:
        return Sessions(self._threads, self._transcripts, self._deletion.delete, client.env or os.environ, cwd)
