"""Setting up an agent's session, and answering what the agent asks."""

import asyncio
from typing import TYPE_CHECKING, Any

from threadhost.acp.catalog import find_program
from threadhost.acp.connection import AgentConnection
from threadhost.acp.profiles.base import TOOL_SERVER, vendor_meta
from threadhost.acp.supervisor import Launch
from threadhost.config.schema import McpServer
from threadhost.errors import HostError
from threadhost.jsonvalues import Json, a_string, an_object, objects
from threadhost.model.approvals import allows
from threadhost.model.content import PermissionOption
from threadhost.model.forms import fields_of
from threadhost.model.thread import Question, ToolCall, Turn
from threadhost.rpc.errors import RpcError
from threadhost.rpc.peer import Request

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor

_CANCELLED = {"outcome": {"outcome": "cancelled"}}


class AgentRequestHandler:
    """Routes one thread's agent to its approvals, its files and its editors' tools."""

    def __init__(self, thread: "ThreadActor") -> None:
        self.capabilities: Json = {"fs": {"readTextFile": True, "writeTextFile": True}}
        self._thread = thread
        self._files = thread.context.files
        self._tools = thread.context.tools

    def session_setup(self, connection: AgentConnection, launch: Launch) -> Json:
        configured = self._thread.context.config.latest().mcp_servers
        servers = {name: _server(name, server, launch) for name, server in configured.items()}
        servers |= {server["name"]: server for server in launch.mcp_servers if server["name"] != TOOL_SERVER}
        usable = [s for s in servers.values() if "command" in s or connection.offers("mcpCapabilities", s["type"])]
        setup: Json = {"mcpServers": usable}
        if launch.other_folders and connection.offers("sessionCapabilities", "additionalDirectories"):
            setup["additionalDirectories"] = launch.other_folders
        self._tools.extend_session(self._thread, connection, setup)
        return setup

    def on_request(self, request: Request) -> Any:
        match request.method:
            case "session/request_permission":
                return self._permission(request.params)
            case "elicitation/create":
                return self._question(request.params)
            case "fs/read_text_file":
                return self._files.read(self._thread, request.params)
            case "fs/write_text_file":
                return self._files.write(self._thread, request.params)
        raise RpcError.unknown_method(request.method)

    def on_notification(self, method: str, params: Json) -> None:
        if method == "elicitation/complete":
            self._thread.pending.complete_link(str(params.get("elicitationId")))
        else:
            self._tools.agent_notified(self._thread, method, params)

    def on_agent_gone(self) -> None:
        self._thread.pending.withdraw()
        self._thread.state.close_entries()
        self._tools.agent_gone(self._thread)

    def _asking_turn(self) -> Turn | None:
        """The turn that a request belongs to, which may be a new one. None while that is being stopped."""
        translator = self._thread.translator
        if translator.turn:
            translator.note_work()
        turn = translator.turn
        return None if turn is None or self._thread.was_stopped(turn.id) else turn

    def _permission(self, params: Json) -> Any:
        thread, update = self._thread, an_object(params.get("toolCall"))
        if not (options := objects(params.get("options"), "optionId", "name")):
            raise HostError("invalidParams", "options must list at least one {optionId, name, kind}")
        parent_id = thread.translator.subagents.entry_id(a_string(params.get("sessionId")))
        if not (turn := self._asking_turn()) or not (call := thread.translator.call(update, parent_id)):
            return _CANCELLED
        thread.translator.spoke = True
        tool = self._tools.permission_asked(thread, update, call)
        return self._outcome(turn, call, options, thread.pending.permission(turn, call, options, tool))

    async def _outcome(
        self, turn: Turn, call: ToolCall, options: list[PermissionOption], chosen: asyncio.Future[str | None]
    ) -> Json:
        option_id = await chosen
        if self._thread.was_stopped(turn.id):
            option_id = None
        self._tools.permission_decided(self._thread, call, allows(option_id, options))
        return _CANCELLED if option_id is None else {"outcome": {"outcome": "selected", "optionId": option_id}}

    def _question(self, params: Json) -> Any:
        mode, url = params.get("mode", "form"), a_string(params.get("url"))
        if mode not in ("form", "url") or (mode == "url" and not (url or "").startswith(("https://", "http://"))):
            raise HostError("invalidParams", "mode must be form, or url with an http or https address")
        schema = an_object(params.get("requestedSchema")) if mode == "form" else None
        question = Question(
            message=a_string(params.get("message")) or "",
            mode=mode,
            requested_schema=schema,
            fields=None if schema is None else fields_of(schema),
            url=url,
        )
        thread, link_id = self._thread, a_string(params.get("elicitationId"))
        if thread.translator.turn is None:
            return self._ask_in_next_turn(question, link_id)
        unawaited = vendor_meta(params, "codex").get("delivery") == "async"
        if not (turn := thread.translator.turn if unawaited else self._asking_turn()):
            return {"action": "cancel"}
        return _or_cancelled(thread.pending.question(turn, question, unawaited, link_id))

    async def _ask_in_next_turn(self, question: Question, link_id: str | None) -> Json:
        """For a question that comes before any prompt, as an MCP server's login does. The turn does not wait for it."""
        while not (runner := self._thread.runner):
            await self._thread.turn_began.wait()
        return await _or_cancelled(self._thread.pending.question(runner.turn, question, True, link_id))


def _server(name: str, server: McpServer, launch: Launch) -> Json:
    pairs = [{"name": key, "value": value} for key, value in (server.env if server.command else server.headers).items()]
    if not server.command:
        return {"type": "http", "name": name, "url": server.url, "headers": pairs}
    program, *arguments = server.command
    return {"name": name, "command": find_program(program, launch.env) or program, "args": arguments, "env": pairs}


async def _or_cancelled(answer: asyncio.Future[Json | None]) -> Json:
    return await answer or {"action": "cancel"}
