"""The agents whose quirks have been measured."""

from collections.abc import Mapping
from typing import Any

from threadhost.acp.profiles.base import TOOL_SERVER, Profile
from threadhost.jsonvalues import Json, a_string, an_object, objects


class Claude(Profile):
    name = "claude"
    settle = 0
    call_id_key = "claudecode/toolUseId"
    _prefix = f"mcp__{TOOL_SERVER}__"

    def login(self, command: list[str]) -> list[str]:
        return [*command, "--cli", "auth", "login"]

    def session_meta(self, read_only_tools: list[str]) -> Json:
        # Its input grows key by key and nothing in ACP marks the end, but its raw messages are whole blocks.
        allowed = [self._prefix + tool for tool in read_only_tools]
        return {"claudeCode": {"emitRawSDKMessages": [{"type": "assistant"}], "options": {"allowedTools": allowed}}}

    def tool_meta(self) -> Json:
        # Otherwise the model has to search for a tool before it can call it.
        return {"anthropic/alwaysLoad": True}

    def client_tool(self, update: Json) -> str | None:
        return self._unprefixed(_meta(update, "claudeCode").get("toolName") or update.get("name"))

    def completed_inputs(self, method: str, params: Json) -> list[tuple[str, str, Json]]:
        if method != "_claude/sdkMessage":
            return []
        content = an_object(an_object(params.get("message")).get("message")).get("content")
        return [
            (block["id"], tool, an_object(block.get("input")))
            for block in objects(content, "type", "id", "name")
            if block["type"] == "tool_use" and (tool := self._unprefixed(block["name"]))
        ]

    def _unprefixed(self, name: Any) -> str | None:
        return name.removeprefix(self._prefix) if isinstance(name, str) and name.startswith(self._prefix) else None


class Codex(Profile):
    name = "codex"
    settle = 0
    misses_early_cancel = True
    call_id_key = "callId"
    relists_tools = False

    def login(self, command: list[str]) -> list[str]:
        return [*command, "cli", "login"]

    def automatic_login(self, env: Mapping[str, str]) -> str | None:
        return "api-key" if env.get("CODEX_API_KEY") or env.get("OPENAI_API_KEY") else None

    def client_tool(self, update: Json) -> str | None:
        call = an_object(update.get("rawInput"))
        return a_string(call.get("tool")) if call.get("server") == TOOL_SERVER else None

    def tool_arguments(self, update: Json) -> Any:
        return an_object(update["rawInput"].get("arguments")) if self.client_tool(update) else None


class Gemini(Profile):
    name = "gemini"
    understands_missing_file = False

    def login(self, command: list[str]) -> list[str]:
        return [word for word in command if word not in ("--acp", "--experimental-acp")]

    def client_tool(self, update: Json) -> str | None:
        # A title is `tool(arguments)`, which any server's tool might be. Only a permission request is certain.
        title = a_string(update.get("title")) or ""
        return title.partition("(")[0].strip() if update.get("kind") in ("other", "read") else None

    def tool_asked_for(self, request: Json, announced: str | None) -> str | None:
        call = an_object(_meta(request, "gemini-cli").get("mcp"))
        return a_string(call.get("tool_name")) if call.get("server_name") == TOOL_SERVER else None


class OpenCode(Profile):
    name = "opencode"

    def login(self, command: list[str]) -> list[str]:
        return [*(word for word in command if word != "acp"), "auth", "login"]


class Demo(Profile):
    name = "threadhost-demo"
    settle = 0


def _meta(update: Json, vendor: str) -> Json:
    return an_object(an_object(update.get("_meta")).get(vendor))


PROFILES = (Claude(), Codex(), Gemini(), OpenCode(), Demo())


def profile_for(reported_name: str) -> Profile:
    """Agents have renamed their packages before, so the product's name anywhere in it will do."""
    return next((profile for profile in PROFILES if profile.name in reported_name.lower()), Profile())
