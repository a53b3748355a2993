"""One agent process, spoken to in ACP v1."""

import asyncio
import logging
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import anyio
import anyio.lowlevel

from threadhost import __version__
from threadhost.acp import failures
from threadhost.acp.catalog import Agent
from threadhost.acp.explanations import MAX_DETAIL, MAX_SENTENCE, explain, sentence
from threadhost.acp.profiles import Profile, profile_for
from threadhost.acp.profiles.base import vendor_meta
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object, objects
from threadhost.platform.process import SECRET_NAME, Process
from threadhost.rpc.errors import INVALID_REQUEST, PeerGone, RpcError
from threadhost.rpc.framing import Oversized
from threadhost.rpc.peer import Peer, Request
from threadhost.tasks import Tasks, race

log = logging.getLogger(__name__)

Take = Callable[[Json], None]

PROTOCOL_VERSION = 1
_RESUMES = "Send a prompt to go on: it starts again with its history."
CAPABILITIES = {
    "auth": {"terminal": True},
    "elicitation": {"form": {}, "url": {}},
    "subagents": {},
    "session": {"notices": {}, "compaction": {}, "configOptions": {"boolean": {}}},
}


def refuse(request: Request) -> Any:
    raise RpcError.unknown_method(request.method)


class AgentConnection(Peer):
    """The peer on an agent's stdio. `ended` is set once the process and all its descendants are gone."""

    def __init__(
        self,
        agent: Agent,
        command: list[str],
        env: Mapping[str, str],
        process: Process,
        tasks: Tasks,
        on_request: Callable[[Request], Any],
        on_notification: Callable[[str, Json], None],
    ) -> None:
        super().__init__(process.stream, tasks, on_request, on_notification)
        self.agent = agent
        self.process = process
        self.profile = Profile()
        self.info: Json = {}
        self.steerable = False
        self.capabilities: Json = {}
        self._command = command
        self._env = env
        self._auth_methods: list[Json] = []
        self._omits_version = False
        self._fault: HostError | None = None
        self._ending = anyio.Event()
        self._gently = True  # unasked, it is most likely exiting, and a moment's wait yields its true status
        self.ended = anyio.Event()
        tasks.start(self._supervise())

    @property
    def alive(self) -> bool:
        return not (self.closed or self._ending.is_set() or self.process.exited.is_set())

    async def initialize(self, capabilities: Json) -> None:
        hello = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientCapabilities": CAPABILITIES | capabilities,
            "clientInfo": {"name": "threadhost", "version": __version__},
        }
        reply = await self.call("initialize", hello)
        if (version := reply.get("protocolVersion")) != PROTOCOL_VERSION:
            raise HostError("agentError", f"{self.agent.name} speaks ACP version {version}; threadhost speaks 1.")
        self.info = an_object(reply.get("agentInfo"))
        self.capabilities = an_object(reply.get("agentCapabilities"))
        self.steerable = vendor_meta(reply, "steering").get("supported") is True
        self.profile = profile_for(a_string(self.info.get("name")) or "")
        self._auth_methods = objects(reply.get("authMethods"), "id")

    def offers(self, group: str, name: str) -> bool:
        """Whether the agent advertised, for example, ("sessionCapabilities", "resume")."""
        return an_object(self.capabilities.get(group)).get(name) not in (None, False)

    async def call(self, method: str, params: Json, take: Take = lambda _: None) -> Json:
        """Raises RpcError if the agent refuses, and HostError if it has died. `take` gets the reply in wire order."""
        return await self.answer(self.request(method, params, on_result=lambda result: take(an_object(result))))

    async def answer(self, reply: asyncio.Future[Any]) -> Json:
        try:
            return an_object(await reply)
        except PeerGone:
            raise await self.exit_error() from None

    async def exit_error(self) -> HostError:
        """Why the process has gone, once it has. Its log is mostly start-up noise, unless it chose to exit."""
        await self.ended.wait()
        status, output = self.process.status or 0, self.process.last_output
        how = f"ended with exit status {status}" if status >= 0 else f"was killed by signal {-status}"
        last_words = f" Its last line: {output.splitlines()[-1][:MAX_SENTENCE]}" if output and status > 0 else ""
        advice = _RESUMES if self.info else "Run `threadhost doctor`."
        message = f"{self.agent.name} {how}. {advice}{last_words}"
        return self._fault or HostError("agentExited", message, detail=output or None)

    async def call_logged_in(self, method: str, params: Json, take: Take = lambda _: None) -> Json:
        try:
            return await self.call(method, params, take)
        except RpcError as error:
            if not (failures.needs_login(error) and (way := self.profile.automatic_login(self._env))):
                raise
        await self.call("authenticate", {"methodId": way})
        return await self.call(method, params, take)

    def problem(self, error: RpcError, resets_at: float | None = None) -> HostError:
        """The agent's refusal as the user is told it. `resets_at` is that of a usage limit which it has reported."""
        name, said = self.agent.name, self.process.redacted(failures.describe(error))
        if failures.has_other_writer(error):
            return HostError("sessionBusy", f"Another {name} process has this session open. Close it, and try again.")
        if failures.engine_has_died(error):
            return HostError(
                "agentError", f"{name}'s process exited unexpectedly. {_RESUMES}", detail=said[:MAX_DETAIL]
            )
        if not failures.needs_login(error):
            return explain(name, said, f"{error.code} {error.data}", resets_at)
        login = self.login_command()
        advice = f"Run `{shlex.join(login)}` in a terminal" if login else "Log in with the agent's own program"
        message = f"{name} needs a login ({sentence(said)}). {advice}, and try again."
        return HostError("authRequired", message, login, detail=None if sentence(said) == said else said[:MAX_DETAIL])

    def login_command(self) -> list[str] | None:
        if any(word.startswith("-") and SECRET_NAME.search(word) for word in self._command):
            return None  # it would be stored with the turn, key and all
        for method in self._auth_methods:
            if method.get("type") == "terminal":
                return [*self._command, *map(str, method.get("args") or [])]
        return self.profile.login(self._command)

    def end(self, gently: bool = False) -> None:
        """Begin to end the process. The first call decides how."""
        if not self._ending.is_set():
            self._gently = gently
            self._ending.set()

    def on_message(self, message: Json) -> None:
        # Structured log lines have keys such as `id`, `method` and `error` too.
        if message.get("jsonrpc") == "2.0" or self._omits_version or self._is_bare_greeting(message):
            super().on_message(message)
        else:
            self.on_garbage(RpcError(INVALID_REQUEST, "Not a JSON-RPC message"))

    def _is_bare_greeting(self, message: Json) -> bool:
        """Whether this answers `initialize` with no `jsonrpc`. Such an agent's messages cannot be told from its log."""
        self._omits_version = not self.capabilities and "protocolVersion" in an_object(message.get("result"))
        return self._omits_version

    def on_garbage(self, error: RpcError) -> None:
        """Agents print banners on stdout. Answering those would only confuse them."""
        if self.info:
            log.warning("Ignored a line from %s: %s", self.agent.name, error.message)

    def on_oversized(self, message: Oversized) -> None:
        # It may have been the answer that we wait for, so this conversation cannot go on.
        self._fault = HostError("tooLarge", f"{message.reason}, so {self.agent.name} was stopped.")
        self.hang_up()
        self.end()

    async def _supervise(self) -> None:
        async def read() -> None:
            await self.run()
            self.end(gently=True)

        with anyio.CancelScope(shield=True):
            try:
                async with anyio.create_task_group() as group:
                    group.start_soon(read)
                    await anyio.lowlevel.checkpoint()  # what it has said so far comes first
                    self.process.divert_output(self.feed)
                    await race(self.process.exited.wait, self._ending.wait)
                    await self.process.end(self._gently)
            finally:
                self.ended.set()
        log.info("Agent %s (pid %s) ended with status %s", self.agent.name, self.process.pid, self.process.status)
