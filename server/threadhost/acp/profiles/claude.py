"""Claude's quirks. Much of its state shows only in the raw messages of its SDK, which a client has to ask for."""

from collections.abc import Iterator
from typing import Any

from threadhost.acp.profiles.base import TOOL_SERVER, Profile, vendor_meta
from threadhost.acp.signals import FailureFollows, JobList, LimitReached, McpStates, SessionMoved, Signal, Working
from threadhost.jsonvalues import Json, a_number, a_string, an_object, objects
from threadhost.model.thread import Job, Retry, ToolCall
from threadhost.platform.descendants import Descendant

_RAW = "_claude/sdkMessage"
_STATE_MESSAGES = ("session_state_changed", "background_tasks_changed", "api_retry", "init")


class Claude(Profile):
    name = "claude"
    settle = 0
    call_id_key = "claudecode/toolUseId"
    forks_at_message_since = (0, 101)
    _prefix = f"mcp__{TOOL_SERVER}__"

    def login(self, command: list[str]) -> list[str]:
        return [*command, "--cli", "auth", "login"]

    def session_meta(self, read_only_tools: list[str]) -> Json:
        # A call's input grows key by key and nothing in ACP marks the end, but `assistant` messages are whole blocks.
        raw = [{"type": "assistant"}, *({"type": "system", "subtype": subtype} for subtype in _STATE_MESSAGES)]
        # Suggested prompts would be a third of its requests to the model, and no client shows them.
        options = {"allowedTools": [self._prefix + tool for tool in read_only_tools], "promptSuggestions": False}
        return {"claudeCode": {"emitRawSDKMessages": raw, "options": options}}

    def signals(self, method: str, params: Json) -> Iterator[Signal]:
        if method != _RAW:
            limit = vendor_meta(an_object(params.get("update")), "_claude/rateLimit")
            if limit.get("status") == "rejected":
                yield LimitReached(a_number(limit.get("resetsAt")))
            return
        message = an_object(params.get("message"))
        match message.get("subtype"):
            case "session_state_changed":
                if session_id := a_string(message.get("session_id")):
                    yield SessionMoved(session_id)
                yield Working(message.get("state") != "idle")
            case "background_tasks_changed":
                tasks = objects(message.get("tasks"), "task_id")
                shown = [task for task in tasks if task.get("task_type") != "local_agent"]  # those are subagents
                yield JobList(
                    [Job(id=it["task_id"], description=str(it.get("description", "")).strip()) for it in shown]
                )
            case "init":
                yield McpStates(
                    {it["name"]: it["status"] for it in objects(message.get("mcp_servers"), "name", "status")}
                )
            case "api_retry":
                status, kind = message.get("error_status"), str(message.get("error", "unknown")).replace("_", " ")
                reason = "no connection to the model" if status is None else f"{kind} (HTTP {status})"
                attempt, most = (a_number(message.get(key)) for key in ("attempt", "max_retries"))
                yield Retry(reason=reason, attempt=int(attempt or 0) or None, max_attempts=int(most or 0) or None)
            case _ if (error := a_string(message.get("error"))) and not message.get("parent_tool_use_id"):
                yield FailureFollows(error)

    def runs_job(self, job: Job, process: Descendant) -> bool:
        return any(path.endswith(f"/tasks/{job.id}.output") for path in process.written_files())

    def refusal_ends_turn(self, call: ToolCall, option_id: str) -> bool:
        return call.tool_kind == "switch_mode"

    def tool_meta(self) -> Json:
        # Otherwise the model has to search for a tool before it can call it.
        return {"anthropic/alwaysLoad": True}

    def client_tool(self, update: Json) -> str | None:
        return self._unprefixed(vendor_meta(update, "claudeCode").get("toolName") or update.get("name"))

    def completed_inputs(self, method: str, params: Json) -> list[tuple[str, str, Json]]:
        if method != _RAW:
            return []
        content = an_object(an_object(params.get("message")).get("message")).get("content")
        return [
            (block["id"], tool, an_object(block.get("input")))
            for block in objects(content, "type", "id", "name")
            if block["type"] == "tool_use" and (tool := self._unprefixed(block["name"]))
        ]

    def _unprefixed(self, name: Any) -> str | None:
        return name.removeprefix(self._prefix) if isinstance(name, str) and name.startswith(self._prefix) else None
