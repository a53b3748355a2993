"""The parts of ACP's requests that the host reads. The rest is ignored."""

from typing import Any

from attrs import field, frozen

from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock


@frozen(kw_only=True)
class Initialize:
    protocol_version: int
    client_capabilities: Json | None = None
    client_info: Json | None = None


@frozen(kw_only=True)
class Authenticate:
    method_id: str


def _servers(_: object, __: object, servers: list[Json]) -> None:
    for number, server in enumerate(servers):
        needed = ("name", "command") if server.get("type", "stdio") == "stdio" else ("name", "type", "url")
        if missing := [key for key in needed if not isinstance(server.get(key), str)]:
            raise ValueError(f"mcpServers[{number}].{missing[0]} must be a string")


@frozen(kw_only=True)
class Setup:
    """What a session's agent is started with."""

    mcp_servers: list[Json] = field(factory=list, validator=_servers)
    additional_directories: list[str] = field(factory=list)


@frozen(kw_only=True)
class NewSession(Setup):
    cwd: str


@frozen(kw_only=True)
class ListSessions:
    cwd: str | None = None
    cursor: str | None = None


@frozen(kw_only=True)
class SessionRef:
    session_id: str


@frozen(kw_only=True)
class OpenSession(Setup):
    session_id: str
    cwd: str | None = None


@frozen(kw_only=True)
class CarryOn(OpenSession):
    """A session that was open when the last host ended."""

    thread_id: str
    last_turn: int


@frozen(kw_only=True)
class Prompt(SessionRef):
    prompt: list[ContentBlock]


@frozen(kw_only=True)
class SetMode(SessionRef):
    mode_id: str


def _option_value(_: object, __: object, value: object) -> None:
    if not isinstance(value, str | bool):
        raise ValueError("value must be a string, true or false")


@frozen(kw_only=True)
class SetOption(SessionRef):
    config_id: str
    value: Any = field(validator=_option_value)
