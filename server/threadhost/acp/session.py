"""One ACP session in one agent process. Neither outlives the other."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any, cast

import anyio
from attrs import frozen

from threadhost.acp.connection import AgentConnection
from threadhost.acp.settings import Settings
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object, objects
from threadhost.model.content import ContentBlock, TokenUsage, text_block
from threadhost.platform.process import secrets_in
from threadhost.rpc.errors import RpcError
from threadhost.tasks import loop_time

CANCEL_REPEAT_SECONDS = 0.25
LONGEST_SETTLE = 20  # times the settle time, for an agent that never falls quiet


@frozen
class PromptReply:
    stop_reason: str | None = None
    usage: TokenUsage | None = None


class AgentSession:
    """`cancelled` is whether the newest prompt was, and `detached` that the session has been released."""

    connection: AgentConnection

    def __init__(self, settings: Settings, translator: UpdateTranslator, on_other: Callable[[str, Json], None]) -> None:
        self.id = ""
        self.loaded = False
        self.prompts = 0
        self.cancelled = False
        self.settings = settings
        self._applying: asyncio.Future[None] | None = None
        self.heard_at = loop_time()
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
            self.heard_at = loop_time()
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

    async def apply_choices(self, seconds: float) -> None:
        # In a task of its own: an answer that nobody waits for any more still changes the agent's mode.
        if self._applying is None or self._applying.done():
            self._applying = self.connection.tasks.submit(self._apply(seconds))
        await asyncio.wait([applying := self._applying])
        applying.result()

    async def _apply(self, seconds: float) -> None:
        try:
            with anyio.fail_after(seconds):
                await self.settings.apply(self.connection, self.id)
        except RpcError as error:
            raise self.connection.problem(error) from None
        except TimeoutError:
            self.connection.end()
            message = "The agent did not answer the change of its settings, and was stopped."
            raise HostError("agentError", message) from None

    async def prompt(self, blocks: list[ContentBlock]) -> PromptReply:
        """Send a prompt, and wait for its reply with no deadline."""
        params = {"sessionId": self.id, "prompt": [self._fitted(block) for block in blocks]}
        self.prompts += 1
        self.cancelled = False
        self._prompt = self.connection.request("session/prompt", params)
        try:
            reply = await self.connection.answer(self._prompt)
        finally:
            self._prompt = None
        usage = cast(TokenUsage, an_object(reply.get("usage")))
        return PromptReply(a_string(reply.get("stopReason")), usage or None)

    def cancel(self) -> bool:
        """Ask the agent to stop. False if it has no prompt."""
        if not self._prompt:
            return False
        self.cancelled = True
        self.connection.notify("session/cancel", {"sessionId": self.id})
        if self.connection.profile.misses_early_cancel and not self._translator.spoke:
            self.connection.tasks.start(self._repeat_cancel(self._prompt))
        return True

    async def _repeat_cancel(self, reply: asyncio.Future[Any]) -> None:
        await asyncio.wait([reply], timeout=CANCEL_REPEAT_SECONDS)
        while not reply.done():
            self.connection.notify("session/cancel", {"sessionId": self.id})
            await asyncio.wait([reply], timeout=CANCEL_REPEAT_SECONDS)

    async def settle(self) -> None:
        """Wait until the agent has been quiet for its settle time."""
        configured = self.connection.agent.config.settle
        seconds = self.connection.profile.settle if configured is None else configured
        self.heard_at = loop_time()
        deadline = self.heard_at + LONGEST_SETTLE * seconds
        while (left := min(self.heard_at + seconds, deadline) - loop_time()) > 0:
            await anyio.sleep(left)

    async def close(self, seconds: float) -> None:
        """Ask the agent to close the session, then end its process whatever it says."""
        with anyio.move_on_after(seconds, shield=True) as deadline, contextlib.suppress(RpcError, HostError):
            if self.connection.alive and self.connection.offers("sessionCapabilities", "close"):
                await self.connection.call("session/close", {"sessionId": self.id})
        self.connection.end(gently=not deadline.cancelled_caught)

    def _fitted(self, block: ContentBlock) -> ContentBlock:
        """The block as this agent can take it. Every agent takes text and links, and is told of anything else."""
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
