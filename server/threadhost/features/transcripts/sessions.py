"""Listing a folder's outside sessions, and adopting one as a thread."""

import asyncio
import os.path
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager

import anyio
from attrs import evolve, frozen

from threadhost.acp.catalog import Agent, agent_named, agent_names
from threadhost.acp.connection import AgentConnection
from threadhost.acp.session_record import SESSION_ID
from threadhost.acp.startup import Start, temporary_agent
from threadhost.errors import HostError
from threadhost.features.transcripts import replay
from threadhost.features.transcripts.directory import SessionDirectory, SessionFile, is_plain
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.transcripts.formats import directory_for
from threadhost.features.transcripts.listing import OutsideSession, list_files, title_of
from threadhost.features.transcripts.session_files import find
from threadhost.features.transcripts.sync import OnProgress
from threadhost.jsonvalues import Json
from threadhost.model.thread import Thread
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry, require_folder
from threadhost.tasks import open_tasks

MAX_SESSION_ID = 256
_UPDATES_PER_PASS = 64


@frozen(kw_only=True)
class SessionList:
    sessions: list[OutsideSession]
    warnings: list[str]


class Sessions:
    """One client's view of one folder. Its environment says where the agents keep their files."""

    def __init__(
        self,
        threads: ThreadRegistry,
        transcripts: Transcripts,
        delete: Callable[[str], Awaitable[object]],
        env: Mapping[str, str],
        cwd: str,
    ) -> None:
        require_folder(cwd)
        self._threads = threads
        self._transcripts = transcripts
        self._delete = delete
        self._config = threads.config.checked()
        self._env = env
        self._cwd = os.path.realpath(cwd)

    async def list_all(self, only: str | None) -> SessionList:
        """Newest first. One agent's failure is a warning, and hides no other's sessions."""
        names = [agent_named(only, self._config).name] if only else agent_names(self._config)
        async with open_tasks() as tasks:
            lists = await asyncio.gather(*(tasks.submit(self._list(name, asked_for=bool(only))) for name in names))
        owners = self._owners()
        sessions = [evolve(one, thread_id=owners.get(one.session_id)) for found in lists for one in found.sessions]
        sessions.sort(key=lambda session: session.updated_at or 0, reverse=True)
        return SessionList(sessions=sessions, warnings=[warning for found in lists for warning in found.warnings])

    async def _list(self, name: str, asked_for: bool) -> SessionList:
        sessions: list[OutsideSession] = []
        try:
            agent = agent_named(name, self._config)
            if directory := directory_for(agent, self._env, self._cwd):
                sessions = await asyncio.to_thread(list_files, directory, name, self._cwd)
            elif asked_for or self._may_list(agent):
                async with self._temporary_agent(agent, lambda *_: None) as connection:
                    if connection.offers("sessionCapabilities", "list"):
                        sessions = await replay.list_sessions(connection, self._cwd)
                    elif asked_for:
                        raise HostError("refused", "it has no way to list them; import one by its whole id.")
                    else:
                        self._transcripts.cannot_list.add(tuple(agent.command))
        except (HostError, OSError) as error:
            return SessionList(sessions=[], warnings=[f"The sessions of {name} are not listed: {error}"])
        return SessionList(sessions=sessions, warnings=[])

    def _may_list(self, agent: Agent) -> bool:
        """A list is no reason to install an agent."""
        is_installed = agent.program(agent.environment(self._env)) is not None
        return is_installed and tuple(agent.command) not in self._transcripts.cannot_list

    async def adopt(self, name: str, session_id: str, on_progress: OnProgress, thread_id: str | None = None) -> Thread:
        """A session that a thread has already yields that thread, brought up to date."""
        if not 0 < len(session_id) <= MAX_SESSION_ID:
            raise HostError("invalidParams", f"sessionId must have 1 to {MAX_SESSION_ID} characters")
        agent = agent_named(name, self._config)
        directory = directory_for(agent, self._env, self._cwd) if is_plain(session_id) else None
        thread = self._owner(session_id)
        if not thread and directory and (file := await asyncio.to_thread(find, directory, session_id, self._cwd)):
            thread = await self._from_file(agent, directory, file, thread_id)
        thread = thread or await self._from_replay(agent, session_id, thread_id)
        await self._transcripts.read_all(thread, on_progress)
        thread.commit()
        return thread.state.thread

    async def _from_file(
        self, agent: Agent, directory: SessionDirectory, file: SessionFile, thread_id: str | None
    ) -> ThreadActor:
        title = await asyncio.to_thread(title_of, directory, file)
        if thread := self._owner(file.session_id):
            return thread
        cwd = file.cwd if os.path.isabs(file.cwd) and os.path.isdir(file.cwd) else self._cwd
        thread = self._threads.create(agent.name, cwd, thread_id, title=title)
        thread.session_record.adopt(file.session_id)
        self._transcripts.attach(thread, directory, imported=True)
        return thread

    async def _from_replay(self, agent: Agent, session_id: str, thread_id: str | None) -> ThreadActor:
        with tempfile.TemporaryFile() as spool:
            history = replay.Replay(session_id, spool)
            async with self._temporary_agent(agent, history.on_notification) as connection:
                await history.load(connection, self._cwd)
            if thread := self._owner(session_id):
                return thread
            thread = self._threads.create(agent.name, self._cwd, thread_id)
            thread.session_record.adopt(session_id)
            try:
                await self._import_replay(thread, history)
            except BaseException:
                await self._delete(thread.id)  # a replay has no offset to go on from
                raise
            return thread

    async def _import_replay(self, thread: ThreadActor, history: replay.Replay) -> None:
        importer = replay.ReplayImporter(thread.state)
        for number, update in enumerate(history.updates(), 1):
            importer.take(update)
            if number % _UPDATES_PER_PASS == 0:
                thread.commit()
                await anyio.sleep(0)
        importer.finish()
        thread.commit()

    def _temporary_agent(
        self, agent: Agent, on_notification: Callable[[str, Json], None]
    ) -> AbstractAsyncContextManager[AgentConnection]:
        seconds = self._config.timeouts.start
        start = Start(agent=agent, cwd=self._cwd, env=self._env, seconds=seconds, on_notification=on_notification)
        return temporary_agent(self._threads.context.launcher, start)

    def _owners(self) -> dict[str, str]:
        self._threads.context.committer.flush()
        return {
            session_id: thread_id
            for thread_id, session_id in self._threads.reader.private_by_thread(SESSION_ID).items()
        }

    def _owner(self, session_id: str) -> ThreadActor | None:
        thread_id = self._owners().get(session_id)
        return self._threads.get(thread_id) if thread_id else None
