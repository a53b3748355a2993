"""The agents and MCP servers in the settings file that Helix writes for Zed."""

import json
import os
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from threadhost.codec import Codec
from threadhost.config.file import MAX_BYTES
from threadhost.config.schema import AgentConfig, Config, McpServer
from threadhost.errors import HostError
from threadhost.jsonvalues import an_object

ZED_AGENT = "zed-agent"
_OUR_NAMES = {"claude-acp": "claude", "codex-acp": "codex"}
# For each provider: OpenCode's package, the key's variable, and what Zed adds to `api_url`.
_PROVIDERS = {
    "anthropic": ("@ai-sdk/anthropic", "ANTHROPIC_API_KEY", "/v1"),
    "openai": ("@ai-sdk/openai-compatible", "OPENAI_API_KEY", ""),
}
_JSON = Codec(key=str, forbid_extra_keys=False)


@frozen(kw_only=True)
class AgentServer:
    command: str | None = None
    args: list[str] = field(factory=list)
    env: dict[str, str] = field(factory=dict, repr=False)
    default_mode: str | None = None
    default_model: str | None = None


@frozen(kw_only=True)
class _ContextServer:
    enabled: bool = True
    command: str | None = None
    args: list[str] = field(factory=list)
    env: dict[str, str] = field(factory=dict, repr=False)
    url: str | None = None
    headers: dict[str, str] = field(factory=dict, repr=False)


@frozen(kw_only=True)
class _Model:
    provider: str
    model: str


@frozen(kw_only=True)
class _ZedAgent:
    default_model: _Model | None = None


@frozen(kw_only=True)
class _File:
    agent_servers: dict[str, AgentServer] = field(factory=dict)
    context_servers: dict[str, _ContextServer] = field(factory=dict)
    agent: _ZedAgent = field(factory=_ZedAgent)
    language_models: dict[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class ZedSettings:
    """The file in our terms. `default_model` is left on an agent only if it has to be chosen over ACP.

    `zed_agent` serves that name, and `no_zed_agent` says why none does.
    """

    agents: dict[str, AgentServer] = field(factory=dict)
    mcp_servers: dict[str, McpServer] = field(factory=dict)
    zed_agent: str | None = None
    no_zed_agent: str = "the settings name no model in agent.default_model"

    def agent_for(self, name: str) -> str:
        """Our name for one of Helix's."""
        if name != ZED_AGENT:
            return _OUR_NAMES.get(name, name)
        if not self.zed_agent:
            raise HostError("badConfig", f"{ZED_AGENT} cannot be served: {self.no_zed_agent}.")
        return self.zed_agent

    @property
    def current_agent(self) -> str | None:
        """The one that the task is set to. Helix lists no other."""
        return next(iter(self.agents), None)

    def laid_over(self, config: Config) -> Config:
        agents = dict(config.agents)
        for name, server in self.agents.items():
            own = agents.get(name, AgentConfig())
            command = [server.command, *server.args] if server.command else own.command
            agents[name] = evolve(own, command=command, env=own.env | server.env)
        sync = evolve(config.sync, questions=config.sync.questions is not False)
        return evolve(config, agents=agents, mcp_servers=config.mcp_servers | self.mcp_servers, sync=sync)


class ZedSettingsFile:
    """Looks at the file at each use, as the host does with config.toml."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._settings = ZedSettings()
        self._stamp: tuple[int, ...] | None = None

    def checked(self) -> ZedSettings:
        """For a new prompt: a broken file is an error. A missing one changes nothing."""
        try:
            found = os.stat(self._path)
            if (stamp := (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)) != self._stamp:
                if found.st_size > MAX_BYTES:
                    raise ValueError("the file is larger than the limit of 1 MiB")
                data = json.loads(Path(self._path).read_bytes(), object_hook=_without_nulls)
                self._settings, self._stamp = _translate(_JSON.load(data, _File, "badConfig", self._path)), stamp
        except FileNotFoundError:
            pass
        except (OSError, ValueError, RecursionError) as error:
            raise HostError("badConfig", f"{self._path}: {error}") from None
        return self._settings

    def latest(self) -> ZedSettings:
        """For work under way: a broken file leaves the last good one in force."""
        try:
            return self.checked()
        except HostError:
            return self._settings


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """Go writes an empty list or map as null."""
    return {key: value for key, value in fields.items() if value is not None}


def _translate(file: _File) -> ZedSettings:
    agents = {_OUR_NAMES.get(name, name): server for name, server in file.agent_servers.items()}
    agents = {name: _with_model_in_env(name, server) for name, server in agents.items()}
    servers = {name: _mcp_server(name, server) for name, server in file.context_servers.items() if server.enabled}
    settings = ZedSettings(agents=agents, mcp_servers=servers)
    settings.laid_over(Config())  # raises what the config would not take
    if "goose" in agents:  # Helix has no agent_name for it
        return evolve(settings, zed_agent="goose")
    if not (model := file.agent.default_model):
        return settings
    provider = an_object(file.language_models.get(model.provider))
    if model.provider not in _PROVIDERS:
        reason = f"the provider of {model.model} is {model.provider}, and only anthropic and openai are supported"
        return evolve(settings, no_zed_agent=reason)
    if not isinstance(provider.get("api_url"), str) or not provider["api_url"]:
        return evolve(settings, no_zed_agent=f"language_models.{model.provider}.api_url is not set, for {model.model}")
    return evolve(settings, agents=agents | {"opencode": _opencode(model, provider)}, zed_agent="opencode")


def _with_model_in_env(name: str, server: AgentServer) -> AgentServer:
    """Over ACP these two take only the models that they list, and Helix's proxy has others."""
    if (model := server.default_model) and name == "claude":
        return evolve(server, default_model=None, env=server.env | {"ANTHROPIC_MODEL": model})
    if model and name == "codex":
        config = an_object(json.loads(server.env.get("CODEX_CONFIG") or "{}")) | {"model": model}
        return evolve(server, default_model=None, env=server.env | {"CODEX_CONFIG": json.dumps(config)})
    return server


def _opencode(model: _Model, provider: dict[str, Any]) -> AgentServer:
    package, key, suffix = _PROVIDERS[model.provider]
    listed = provider.get("available_models")
    known = (an_object(it) for it in (listed if isinstance(listed, list) else []))
    details = next((it for it in known if it.get("name") == model.model), {})
    entry: dict[str, Any] = {}
    if context := details.get("max_tokens"):
        entry["limit"] = {"context": context, "output": details.get("max_output_tokens", 0)}
    if effort := details.get("reasoning_effort"):
        entry["options"] = {"reasoningEffort": effort}
    options = {"baseURL": provider["api_url"].rstrip("/") + suffix, "apiKey": f"{{env:{key}}}"}
    config = {
        "model": f"helix/{model.model}",
        "enabled_providers": ["helix"],
        "provider": {"helix": {"npm": package, "options": options, "models": {model.model: entry}}},
        "autoupdate": False,
        "share": "disabled",
    }
    return AgentServer(env={"OPENCODE_CONFIG_CONTENT": json.dumps(config)})


def _mcp_server(name: str, server: _ContextServer) -> McpServer:
    if server.command:
        return McpServer(command=[server.command, *server.args], env=server.env)
    if server.url:
        return McpServer(url=server.url, headers=server.headers)
    raise ValueError(f"context_servers.{name} has neither a command nor a url")
