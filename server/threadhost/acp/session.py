"""One ACP session in one agent process. Neither outlives the other."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

from threadhost.acp.connection import AgentConnection, wait_for_first
from threadhost.acp.settings import Settings
from threadhost.acp.shapes import a_string, an_object, objects
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError
from threadhost.model.prompts import text_block
from threadhost.model.thread import Json
from threadhost.platform.process import secrets_in
from threadhost.rpc.errors import RpcError

CANCEL_REPEAT_SECONDS = 0.25
LONGEST_SETTLE = 20  # times the settle time, for an agent that never falls quiet


class CancelIgnored(Exception):
    """The agent did not answer a cancel in time."""


class AgentSession:
    connection: AgentConnection

    def __init__(self, settings: Settings, translator: UpdateTranslator, on_other: Callable[[str, Json], None]) -> None:
        self.id = ""
        self.loaded = False
        self.prompts = 0
        self.settings = settings
        self._applying: asyncio.Task[HostError | None] | None = None
        self.heard_at = time.monotonic()
        self.detached = False
        self._translator = translator
        self._on_other = on_other
        self._prompt: asyncio.Future[Any] | None = None

    def on_notification(self, method: str, params: Json) -> None:
        if self.detached:
            return
        if method != "session/update":
            if self._translator.turn:
                self._on_other(method, params)
        elif not self.id or params.get("sessionId") == self.id:
            self.heard_at = time.monotonic()
            update = an_object(params.get("update"))
            if update.get("sessionUpdate") in ("current_mode_update", "config_option_update"):
                self.settings.take(update)
            else:
                self._translator.take(update)

    async def open(self, method: str, params: Json) -> None:
        """`session/new`, `load`, `resume` or `fork`."""
        self.connection.process.keep_secret(_server_secrets(params["mcpServers"]))
        reply = await self.connection.call_logged_in(method, params, self.settings.take)
        session_id = (
            a_string(reply.get("sessionId")) if method in ("session/new", "session/fork") else params["sessionId"]
        )
        if not session_id:
            raise HostError("agentError", f"{self.connection.agent.name} answered {method} with no sessionId.")
        self.id = session_id
        if method != "session/new":
            self.loaded = True
            await self.settle()

    async def apply_choices(self, seconds: float, stop: asyncio.Future[None] | None) -> None:
        # In a task of its own: an answer that nobody waits for any more still changes the agent's mode.
        if self._applying is None or self._applying.done():
            self._applying = asyncio.create_task(self._apply(seconds))
        await wait_for_first(applying := self._applying, stop)
        if applying.done() and (problem := applying.result()):
            raise problem

    async def _apply(self, seconds: float) -> HostError | None:
        try:
            async with asyncio.timeout(seconds):
                await self.settings.apply(self.connection, self.id)
        except RpcError as error:
            return self.connection.problem(error)
        except HostError as problem:
            return problem
        except TimeoutError:
            await self.connection.end()
            return HostError("agentError", "The agent did not answer the change of its settings, and was stopped.")
        return None

    async def prompt(self, blocks: list[Json], stop: asyncio.Future[None], cancel_seconds: Callable[[], float]) -> Json:
        """Waits without a deadline, until `stop` is done."""
        params = {"sessionId": self.id, "prompt": [self._fitted(block) for block in blocks]}
        self.prompts += 1
        reply = self._prompt = self.connection.request("session/prompt", params)
        try:
            await wait_for_first(reply, stop)
            if not reply.done():
                await self._await_cancel(reply, cancel_seconds())
            return await self.connection.answer(reply)
        finally:
            self._prompt = None
            reply.cancel()

    def cancel(self) -> None:
        if self._prompt:
            self.connection.notify("session/cancel", {"sessionId": self.id})

    async def _await_cancel(self, reply: asyncio.Future[Any], seconds: float) -> None:
        repeat = self.connection.profile.misses_early_cancel and not self._translator.spoke
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            await asyncio.wait([reply], timeout=min(left, CANCEL_REPEAT_SECONDS) if repeat else left)
            if reply.done():
                return
            if repeat:
                self.cancel()
        raise CancelIgnored

    async def settle(self) -> None:
        """Wait until the agent has been quiet for its settle time."""
        configured = self.connection.agent.config.settle
        seconds = self.connection.profile.settle if configured is None else configured
        self.heard_at = time.monotonic()
        deadline = self.heard_at + LONGEST_SETTLE * seconds
        while (left := min(self.heard_at + seconds, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(left)

    async def close(self, seconds: float) -> None:
        """Ask the agent to close the session, then end its process whatever it says."""
        gently = True
        try:
            if self.connection.alive and self.connection.offers("sessionCapabilities", "close"):
                async with asyncio.timeout(seconds):
                    with contextlib.suppress(RpcError, HostError):
                        await self.connection.call("session/close", {"sessionId": self.id})
        except TimeoutError:
            gently = False
        await self.connection.end(gently)
        if self._applying:
            await self._applying

    def _fitted(self, block: Json) -> Json:
        """Every agent takes text and links; it is told of anything else that it cannot take."""
        kind = block["type"]
        needs = {"image": "image", "audio": "audio", "resource": "embeddedContext"}.get(kind)
        if needs is None or self.connection.offers("promptCapabilities", needs):
            return block
        resource = an_object(block.get("resource"))
        if "text" in resource:
            return text_block(f"<context uri={resource['uri']!r}>\n{resource['text']}\n</context>")
        return text_block(f"[The user attached {resource.get('uri') or kind}, which you cannot receive. Say so.]")


def _server_secrets(servers: list[Json]) -> list[str]:
    variables = [pair for server in servers for pair in objects(server.get("env"), "name", "value")]
    headers = [pair["value"] for server in servers for pair in objects(server.get("headers"), "value")]
    return [*secrets_in({pair["name"]: pair["value"] for pair in variables}), *" ".join(headers).split()]
