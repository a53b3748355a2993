"""What `serve --helix` adds to the bridge: Helix's choice of agent, and the sessions that Zed began."""

import hashlib
import logging

from threadhost import jsontext
from threadhost.api import Api, Client
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.helix.zed_settings import ZED_AGENT, AgentServer, ZedSettingsFile
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Thread

log = logging.getLogger(__name__)

_LISTED_WHILE_IN_USE = ("claude", "codex", "qwen", "goose")
# A digest, since the settings hold keys.
_APPLIED = PrivateKey("helixSettings", str)


class Sandbox:
    """Applies Helix's settings to threads. `shown` is the thread that Zed would have on its screen."""

    def __init__(self, api: Api, settings_file: str) -> None:
        self.settings = ZedSettingsFile(settings_file)
        self.shown: str | None = None
        self._api = api

    def still_uses(self, thread: Thread) -> bool:
        """False once the task has been switched to another agent, which works in a new thread."""
        settings = self.settings.latest()
        if thread.agent in _LISTED_WHILE_IN_USE:
            return not settings.agents or thread.agent in settings.agents
        return thread.agent != "opencode" or settings.current_agent in (None, "opencode")

    async def apply_settings(self, thread: Thread) -> None:
        """Before a prompt: if the settings have changed, a new agent takes it. Raises what cannot be honoured."""
        settings, threads = self.settings.checked(), self._api.threads
        if thread.agent == "opencode" and "opencode" not in settings.agents and self._was_configured(thread):
            settings.agent_for(ZED_AGENT)  # or OpenCode would fall back on a model of its own
        server = settings.agents.get(thread.agent, AgentServer())
        digest = hashlib.sha256(jsontext.dumps(WIRE.dump([server, settings.mcp_servers]))).hexdigest()
        changed = digest != self._api.reader.private(thread.id, _APPLIED)
        if changed:
            threads.renew_agent(thread.id, "Helix changed its settings", forget_options=server != AgentServer())
        # A choice that the agent has refused is made again, so that no later turn runs without it.
        last = self._api.reader.turn_at(thread.id, self._api.reader.turn_count(thread.id) - 1)
        if changed or (last and last.status == "failed"):
            model = {"model": server.default_model} if server.default_model else None
            await threads.configure(thread.id, mode=server.default_mode, options=model)
        # An agent that is at work may show its old model again, so the next prompt repeats this.
        if changed and thread.status == "idle":
            threads.write_private(_APPLIED, {thread.id: digest})

    def _was_configured(self, thread: Thread) -> bool:
        return any(str(option.get("currentValue")).startswith("helix/") for option in thread.options)

    async def take_up(self, client: Client, folder: str, session_id: str, agent: str | None) -> None:
        """Make a thread of a session that Zed began, if its agent has it. Zed names a thread after its session."""
        settings = self.settings.latest()
        try:
            if name := settings.agent_for(agent) if agent else settings.current_agent:
                await self._api.sessions.adopt_under_its_id(client, folder, name, session_id)
        except HostError as error:
            log.warning("Session %s was not taken up, so Helix will begin another: %s", session_id, error.message)
