"""Between a thread's agent and everything else: what it is told, and who answers what it asks."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from threadhost.acp.catalog import find_program
from threadhost.acp.connection import AgentConnection
from threadhost.acp.shapes import a_string, an_object, objects
from threadhost.acp.supervisor import HAND_OVER
from threadhost.config.schema import McpServer
from threadhost.errors import HostError
from threadhost.model.approvals import allows
from threadhost.model.handover import hand_over
from threadhost.model.prompts import text_block
from threadhost.model.thread import Json, Question, ToolCall, Turn
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor

PROMPT_PREFIX = "untold"  # memo: content blocks that go to the agent ahead of the next prompt


class AgentRequestHandler:
    def __init__(self, thread: "ThreadActor") -> None:
        self._thread = thread
        self._features = thread.context.features
        self._told: int | None = None

    # To the agent

    def capabilities(self) -> Json:
        return {name: value for feature in self._features for name, value in feature.capabilities().items()}

    def session_setup(self, connection: AgentConnection) -> Json:
        thread = self._thread
        configured = thread.context.config.latest().mcp_servers
        servers = {name: self._server(name, server) for name, server in configured.items()}
        servers |= {server["name"]: server for server in thread.mcp_servers if server["name"] != "editor"}
        usable = [s for s in servers.values() if "command" in s or connection.offers("mcpCapabilities", s["type"])]
        setup = {"mcpServers": usable}
        for feature in self._features:
            feature.extend_session(thread, connection, setup)
        return setup

    def _server(self, name: str, server: McpServer) -> Json:
        pairs = [
            {"name": key, "value": value} for key, value in (server.env if server.command else server.headers).items()
        ]
        if not server.command:
            return {"type": "http", "name": name, "url": server.url, "headers": pairs}
        program, *arguments = server.command
        return {
            "name": name,
            "command": find_program(program, self._thread.env) or program,
            "args": arguments,
            "env": pairs,
        }

    def tell(self, blocks: list[Json]) -> None:
        state = self._thread.state
        state.remember(PROMPT_PREFIX, [*state.memo.get(PROMPT_PREFIX, []), *blocks])

    def compose(self, turn: Turn) -> list[Json]:
        thread, memo = self._thread, self._thread.state.memo
        prompt, self._told = turn.prompt, None
        # A slash command counts only at the very start, so what is untold waits for a plain prompt.
        if not self._is_command(prompt):
            earlier = thread.context.committer.reader.history(thread.id, newest_first=True)
            record = hand_over(earlier) if memo.get(HAND_OVER) else None
            self._told = len(untold := memo.get(PROMPT_PREFIX, []))
            prompt = [*([text_block(record)] if record else []), *untold, *prompt]
        for feature in self._features:
            prompt = feature.shape_prompt(thread, prompt)
        thread.commit()
        if thread.run:
            thread.run.note_prompted()
        return prompt

    def heard(self) -> None:
        """The agent took the last prompt in, and with it what was untold."""
        state = self._thread.state
        if self._told is not None:
            state.remember(HAND_OVER, None)
            state.remember(PROMPT_PREFIX, state.memo.get(PROMPT_PREFIX, [])[self._told :] or None)
        self._told = None

    def _is_command(self, prompt: list[Json]) -> bool:
        first = prompt[0].get("text", "")[:200].split()[:1]
        return any([f"/{command['name']}"] == first for command in self._thread.state.thread.commands)

    # From the agent

    def on_request(self, request: Request) -> Any:
        if request.method == "session/request_permission":
            return self._permission(request.params)
        if request.method == "elicitation/create":
            return self._question(request.params)
        for feature in self._features:
            if handler := feature.agent_requests().get(request.method):
                return handler(self._thread, request.params)
        raise RpcError.unknown_method(request.method)

    def on_notification(self, method: str, params: Json) -> None:
        for feature in self._features:
            feature.agent_notified(self._thread, method, params)

    def on_agent_gone(self) -> None:
        self._thread.asks.withdraw()
        self._thread.state.close_entries()
        for feature in self._features:
            feature.agent_gone(self._thread)

    def claim_call(self, update: Json) -> str | None:
        return next(filter(None, (feature.claim_call(self._thread, update) for feature in self._features)), None)

    def call_updated(self, update: Json, call: ToolCall) -> None:
        for feature in self._features:
            feature.call_updated(self._thread, update, call)

    def _permission(self, params: Json) -> Any:
        thread, update = self._thread, an_object(params.get("toolCall"))
        if not (options := objects(params.get("options"), "optionId", "name")):
            raise HostError("invalidParams", "options must list at least one {optionId, name, kind}")
        turn, call = thread.translator.turn, thread.translator.call(update)
        if turn is None or call is None or thread.is_stopping(turn.id):
            return {"outcome": {"outcome": "cancelled"}}
        thread.translator.spoke = True
        tool = next(filter(None, (f.permission_asked(thread, update, call) for f in self._features)), None)
        chosen = thread.asks.permission(turn, call, options, tool)
        return _withdrawing(chosen, self._outcome(call, options, chosen))

    async def _outcome(self, call: ToolCall, options: list[Json], chosen: asyncio.Future[str | None]) -> Json:
        option_id = await chosen
        for feature in self._features:
            feature.permission_decided(self._thread, call, allows(option_id, options))
        return {
            "outcome": {"outcome": "cancelled"} if option_id is None else {"outcome": "selected", "optionId": option_id}
        }

    def _question(self, params: Json) -> Any:
        thread, turn = self._thread, self._thread.translator.turn
        mode, url = params.get("mode", "form"), a_string(params.get("url"))
        if mode not in ("form", "url") or (mode == "url" and not (url or "").startswith(("https://", "http://"))):
            raise HostError("invalidParams", "mode must be form, or url with an http or https address")
        if turn is None or thread.is_stopping(turn.id):
            return {"action": "cancel"}
        schema = an_object(params.get("requestedSchema")) if mode == "form" else None
        question = Question(message=a_string(params.get("message")) or "", mode=mode, requested_schema=schema, url=url)
        answer = thread.asks.question(turn, question)
        return _withdrawing(answer, _or_cancelled(answer))


def _withdrawing(ask: asyncio.Future[Any], reply: Coroutine[Any, Any, Json]) -> asyncio.Task[Json]:
    """A task that is cancelled before its first step would not pass that on to what it was going to await."""
    task = asyncio.create_task(reply)
    task.add_done_callback(lambda _: ask.cancel())
    return task


async def _or_cancelled(answer: asyncio.Future[Json | None]) -> Json:
    return await answer or {"action": "cancel"}
