"""Sessions that were started outside the host."""

import contextlib
import os

from threadhost.acp.catalog import agent_named
from threadhost.api.deletion import Deletion
from threadhost.errors import HostError
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.listing import OutsideSession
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

    async def not_imported(self, client: Client, cwd: str, agent: str) -> list[OutsideSession]:
        """Those that are in the agent's files and are no thread yet. This starts no agent, and refuses nothing."""
        with contextlib.suppress(HostError):
            if directory_for(agent_named(agent, self._threads.config.latest()), client.env or os.environ, cwd):
                return [one for one in (await self.find(client, cwd, agent)).sessions if not one.thread_id]
        return []

    async def adopt(self, client: Client, cwd: str, agent: str, session_id: str, on_progress: OnProgress) -> Thread:
        return await self._of(client, cwd).adopt(agent, session_id, on_progress)

    async def adopt_under_its_id(self, client: Client, cwd: str, agent: str, session_id: str) -> Thread:
        """For a client that knows the session already: a thread that is made for it gets the session's id."""
        return await self._of(client, cwd).adopt(agent, session_id, lambda *_: None, thread_id=session_id)

    def _of(self, client: Client, cwd: str) -> Sessions:
        return Sessions(self._threads, self._transcripts, self._deletion.delete, client.env or os.environ, cwd)
