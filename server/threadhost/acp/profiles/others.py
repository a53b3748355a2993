"""The agents with few quirks."""

from threadhost.acp.profiles.base import TOOL_SERVER, Profile, vendor_meta
from threadhost.jsonvalues import Json, a_string, an_object


class Gemini(Profile):
    name = "gemini"
    understands_missing_file = False
    mode_marker = "[MODE_UPDATE] "

    def login(self, command: list[str]) -> list[str]:
        return [word for word in command if word not in ("--acp", "--experimental-acp")]

    def client_tool(self, update: Json) -> str | None:
        # A title is `tool(arguments)`, which any server's tool might be. Only a permission request is certain.
        title = a_string(update.get("title")) or ""
        return title.partition("(")[0].strip() if update.get("kind") in ("other", "read") else None

    def tool_asked_for(self, request: Json, announced: str | None) -> str | None:
        call = an_object(vendor_meta(request, "gemini-cli").get("mcp"))
        return a_string(call.get("tool_name")) if call.get("server_name") == TOOL_SERVER else None


class OpenCode(Profile):
    name = "opencode"

    def login(self, command: list[str]) -> list[str]:
        return [*(word for word in command if word != "acp"), "auth", "login"]


class Demo(Profile):
    name = "threadhost-demo"
    settle = 0
