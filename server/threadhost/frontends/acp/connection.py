"""One ACP connection: each of its methods, in terms of threads."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from threadhost import __version__
from threadhost.api import Api
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.acp import carrying_on, commands, login, params, shapes
from threadhost.frontends.acp.client import AcpClient
from threadhost.frontends.acp.history import History, is_outside
from threadhost.frontends.acp.session import ClientSession
from threadhost.frontends.hello import Hello
from threadhost.jsonvalues import Json
from threadhost.model.thread import Thread, Turn
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Reply, Request
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks, finished, open_tasks

CAPABILITIES = {
    "loadSession": True,
    # A thread's agent is not known yet. Whatever it cannot take is converted or left out on the way to it.
    "promptCapabilities": {"image": True, "audio": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "delete": {}, "additionalDirectories": {}},
}


async def serve(stream: BufferedStream, hello: Hello, api: Api) -> None:
    async with open_tasks() as tasks:
        await AcpConnection(stream, tasks, hello, api).run()


class AcpConnection:
    """The handlers of one connection. Plain ones act in wire order. One that has to wait returns an awaitable."""

    def __init__(self, stream: BufferedStream, tasks: Tasks, hello: Hello, api: Api) -> None:
        self._client = AcpClient(stream, tasks, hello, self._on_request, self._on_notification)
        self._login = login.Login(self._client)
        self._api = api
        self._threads = api.threads
        self._agent_option: str | None = hello.options.get("agent")
        self._sessions: dict[str, ClientSession] = {}
        self._lost: set[str] = set()
        self._history = History(api, self._client.identity, self._agent_option, hello.cwd)
        self._warnings = list(api.warnings)
        self._methods: dict[str, tuple[type, Callable[[Any], Any]]] = {
            "initialize": (params.Initialize, self._initialize),
            "authenticate": (params.Authenticate, self._authenticate),
            "session/new": (params.NewSession, self._new),
            "session/list": (params.ListSessions, self._list),
            "session/load": (params.OpenSession, self._load),
            "session/resume": (params.OpenSession, self._resume),
            "session/close": (params.SessionRef, self._close),
            "session/delete": (params.SessionRef, self._delete),
            "session/prompt": (params.Prompt, self._prompt),
            "session/set_mode": (params.SetMode, self._set_mode),
            "session/set_config_option": (params.SetOption, self._set_option),
            carrying_on.METHOD: (params.CarryOn, self._carry_on),
        }

    async def run(self) -> None:
        self._client.identity.warn = self._warn
        try:
            with (
                self._api.clients.connected(self._client.identity),
                self._threads.listening(on_deleted=self._on_deleted),
            ):
                await self._client.run()
        finally:
            for session in self._sessions.values():
                session.close()

    def _on_request(self, request: Request) -> Any:
        for session in self._sessions.values():
            session.repeat_commands()  # Zed asks for the list of sessions as soon as it has drawn one
        if request.method not in self._methods:
            raise RpcError.unknown_method(request.method)
        kind, handler = self._methods[request.method]
        return handler(WIRE.load(self._client.path_map.to_host(request.params), kind))

    def _on_notification(self, method: str, fields: Json) -> None:
        if method == "session/cancel" and (session := self._sessions.get(str(fields.get("sessionId")))):
            session.cancel()

    def _on_deleted(self, thread_id: str) -> None:
        for session in [it for it in self._sessions.values() if it.thread_id == thread_id]:
            session.remark("This thread has been deleted.")
            self._drop(session.id)
            self._lost.add(session.id)

    def _warn(self, message: str) -> None:
        """With no session open, it waits for the next."""
        if not self._sessions:
            self._warnings.append(message)
        for session in self._sessions.values():
            session.remark(message)

    # The connection

    def _initialize(self, request: params.Initialize) -> Json:
        client, info, agent = self._client, request.client_info or {}, self._agent_option or self._api.agents.default
        client.capabilities = request.client_capabilities or {}
        client.identity.name = next((name for key in ("title", "name") if isinstance(name := info.get(key), str)), None)
        carrying_on.note_greeting(client, request)
        client.is_zed = info.get("name") == "zed"
        return {
            "protocolVersion": 1,
            "agentInfo": {"name": "threadhost", "version": __version__},
            "agentCapabilities": CAPABILITIES,
            "authMethods": self._login.methods(agent, self._api.agents.has_login(client.identity, agent)),
        }

    def _authenticate(self, request: params.Authenticate) -> Json:
        """The login itself happened in a terminal, and the agent's next start reads it."""
        if request.method_id != login.METHOD:
            raise HostError("invalidParams", f"methodId {request.method_id!r} is not one of the authMethods")
        return {}

    # Opening and closing

    async def _new(self, request: params.NewSession) -> Reply:
        """Waits for the agent, because clients take the lists of modes and options from this reply alone."""
        identity = self._client.identity
        thread = self._threads.create(identity, self._agent_option, request.cwd, draft=True)
        self._offer(thread, request)
        try:
            await self._threads.prepared(identity, thread.id)
        except (HostError, asyncio.CancelledError) as error:
            identity.mcp_servers.pop(thread.id, None)
            self._api.clients.unsubscribed(identity, thread.id)  # the client never learned of it
            if isinstance(error, HostError):
                raise self._login.failure(error, thread.agent) from None
            raise
        # Zed makes a thread each time its panel opens. Other clients make one on purpose, and may come back for it.
        if not self._client.is_zed:
            self._threads.keep(thread.id)
        return await self._replayed(self._open(thread.id, thread.id, request), sessionId=thread.id)

    def _load(self, request: params.OpenSession) -> Awaitable[Reply]:
        if is_outside(request.session_id):
            return self._import(request, self._replayed)
        return self._replayed(self._open(request.session_id, request.session_id, request))

    def _resume(self, request: params.OpenSession) -> Reply | Awaitable[Reply]:
        if is_outside(request.session_id):
            return self._import(request, lambda session: finished(self._skipped(session)))
        return self._skipped(self._open(request.session_id, request.session_id, request))

    def _carry_on(self, request: params.CarryOn) -> Reply | Json:
        """The client gets the turns that began while it had no host."""
        if not self._api.reader.find(request.thread_id):
            carrying_on.SessionNote(self._client, request.session_id, request.thread_id, request).forget()
            self._lost.add(request.session_id)
            return {}
        return self._skipped(self._open(request.session_id, request.thread_id, request), request.last_turn)

    async def _import(self, request: params.OpenSession, show: Callable[[ClientSession], Awaitable[Reply]]) -> Reply:
        thread_id = await self._history.thread_id(request.session_id, request.cwd)
        return await show(self._open(request.session_id, thread_id, request))

    async def _replayed(self, session: ClientSession, **fields: str) -> Reply:
        try:
            await session.replay()
            await session.learn_settings()
            return self._opened(session, **fields)
        except BaseException:
            if self._sessions.get(session.id) is session:
                self._drop(session.id)
            raise

    def _skipped(self, session: ClientSession, up_to_turn: int | None = None) -> Reply:
        session.skip_history(up_to_turn)
        return self._opened(session)

    def _offer(self, thread: Thread, request: params.Setup) -> None:
        """Note what this client's agents are started with."""
        self._client.identity.mcp_servers[thread.id] = request.mcp_servers
        self._client.identity.folders = [thread.cwd, *request.additional_directories]

    def _open(self, session_id: str, thread_id: str, request: params.Setup) -> ClientSession:
        thread = self._api.reader.thread(thread_id)
        self._drop(session_id)
        session = ClientSession(self._client, self._api, session_id, thread_id, request, commands.OFFERED)
        self._sessions[session_id] = session
        self._offer(thread, request)
        self._client.identity.shown_thread = thread_id
        return session

    def _opened(self, session: ClientSession, **fields: str) -> Reply:
        def follow() -> None:
            session.follow()
            while self._warnings:
                session.remark(self._warnings.pop(0))

        return Reply(fields | shapes.settings(session.thread, self._client.shows_booleans), follow)

    def _list(self, request: params.ListSessions) -> Awaitable[Json]:
        return self._history.page(request.cwd, request.cursor)

    def _close(self, request: params.SessionRef) -> Json:
        self._drop(request.session_id)
        return {}

    async def _delete(self, request: params.SessionRef) -> Json:
        """ACP's reply has no place for words, so what was kept is said in the sessions that are still open."""
        session = self._sessions.get(request.session_id)
        if is_outside(thread_id := session.thread_id if session else request.session_id):
            raise HostError("refused", "That session is the agent's own file, and threadhost deletes only threads.")
        self._drop(request.session_id)
        if not self._api.reader.find(thread_id):
            return {}
        if not (reason := (await self._threads.delete(thread_id, client=self._client.identity)).kept_reason):
            return {}
        self._warn(reason)
        return {"_meta": {"threadhost": {"keptReason": reason}}}

    def _drop(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            session.close()
            session.note.forget()
            identity = self._client.identity
            identity.mcp_servers.pop(session.thread_id, None)
            if identity.shown_thread == session.thread_id:
                identity.shown_thread = next((it.thread_id for it in reversed(self._sessions.values())), None)

    def _session(self, request: params.SessionRef) -> ClientSession:
        if session := self._sessions.get(request.session_id):
            return session
        if request.session_id in self._lost:
            raise HostError("notFound", "This thread has been deleted. Start a new one.")
        raise HostError("notFound", f"Session {request.session_id!r} is not open; load or resume it first")

    # Working

    def _prompt(self, request: params.Prompt) -> Awaitable[Json]:
        session = self._session(request)
        self._client.identity.shown_thread = session.thread_id
        if command := commands.find(request.prompt):
            return commands.run(session, *command)
        reply = session.start_turn(request.prompt, partial(self._outcome, session))
        session.dialogs.repeat_dismissed()  # or this prompt would wait behind something that nobody can see
        return reply

    def _outcome(self, session: ClientSession, turn: Turn | None) -> Json:
        if turn and (error := turn.error):
            raise self._login.failure(HostError(error.code, error.message, detail=error.detail), session.thread.agent)
        return shapes.prompt_reply(turn)

    def _set_mode(self, request: params.SetMode) -> Awaitable[Json]:
        return self._configure(self._session(request).thread_id, request.mode_id, {})

    def _set_option(self, request: params.SetOption) -> Awaitable[Json]:
        thread = self._session(request).thread
        value = shapes.option_value(thread, request.config_id, request.value)
        return self._configure(thread.id, None, {request.config_id: value})

    def _configure(self, thread_id: str, mode: str | None, options: Json) -> Awaitable[Json]:
        configured = self._threads.configure(thread_id, mode=mode, options=options)

        async def applied() -> Json:
            now = shapes.config_options(await configured, self._client.shows_booleans)
            return {"configOptions": now} if options else {}

        return applied()
