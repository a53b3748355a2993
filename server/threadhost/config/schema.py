"""What config.toml may hold. docs/configuration.md describes each key."""

import math
from typing import Any

from attrs import Attribute, field, frozen, validators

from threadhost.config.notify import NotifyConfig
from threadhost.config.projects import Project, absolute_paths, names_a_program
from threadhost.config.sync import SyncConfig
from threadhost.model.approvals import Decision, Rule


def _seconds(_: object, key: "Attribute[Any]", value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise ValueError(f"{key.name} must be a number of seconds, 0 or more")


@frozen(kw_only=True)
class AgentConfig:
    command: list[str] | None = field(default=None, validator=names_a_program)
    env: dict[str, str] = field(factory=dict, repr=False)
    settle: float | None = field(default=None, validator=_seconds)


@frozen(kw_only=True)
class McpServer:
    command: list[str] | None = field(default=None, validator=names_a_program)
    env: dict[str, str] = field(factory=dict, repr=False)
    url: str | None = None
    headers: dict[str, str] = field(factory=dict, repr=False)

    def __attrs_post_init__(self) -> None:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")


@frozen(kw_only=True)
class Timeouts:
    start: float = field(default=60, validator=_seconds)
    cancel: float = field(default=5, validator=_seconds)
    editor: float = field(default=30, validator=_seconds)
    tool: float = field(default=120, validator=_seconds)
    idle: float = field(default=600, validator=_seconds)
    background: float = field(default=4 * 3600, validator=_seconds)


@frozen(kw_only=True)
class Limits:
    live_agents: int = field(default=8, validator=validators.ge(1))


@frozen(kw_only=True)
class Permissions:
    default: Decision = "ask"
    rules: list[Rule] = field(factory=list)


@frozen(kw_only=True)
class Tools:
    eager: bool = True


@frozen(kw_only=True)
class BlameConfig:
    hover: bool = False


@frozen(kw_only=True)
class Config:
    default_agent: str = "claude"
    continue_interrupted: bool = False
    agents: dict[str, AgentConfig] = field(factory=dict)
    mcp_servers: dict[str, McpServer] = field(factory=dict)
    timeouts: Timeouts = field(factory=Timeouts)
    limits: Limits = field(factory=Limits)
    permissions: Permissions = field(factory=Permissions)
    notify: NotifyConfig = field(factory=NotifyConfig)
    tools: Tools = field(factory=Tools)
    blame: BlameConfig = field(factory=BlameConfig)
    projects: dict[str, Project] = field(factory=dict, validator=absolute_paths)
    sync: SyncConfig = field(factory=SyncConfig)

    def __attrs_post_init__(self) -> None:
        if "editor" in self.mcp_servers:
            raise ValueError("mcp_servers.editor: that name is taken by the editor's tools")
