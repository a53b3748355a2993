"""Logging in from an ACP client. The agent's own program does it, in a terminal; the host never sees a credential."""

import sys

from threadhost.errors import HostError
from threadhost.frontends.acp.client import AcpClient
from threadhost.jsonvalues import Json
from threadhost.rpc.errors import AUTH_REQUIRED, INTERNAL_ERROR, RpcError

METHOD = "login"


class Login:
    """The login button of one client."""

    def __init__(self, client: AcpClient) -> None:
        self._client = client
        self._has_button = False
        self._offered_for: str | None = None

    def methods(self, agent_name: str, has_login: bool) -> list[Json]:
        """ACP's authMethods. A remote client's terminal is on the wrong machine, so it is offered none."""
        client, env = self._client, self._client.identity.env
        standard, zeds = client.can("auth", "terminal"), client.can("_meta", "terminal-auth")
        self._has_button = standard or zeds
        if env is None or not self._has_button or not has_login:
            return []
        self._offered_for = agent_name
        method: Json = {"id": METHOD, "name": f"Log in to {agent_name}"}
        if standard:
            method |= {"type": "terminal", "args": ["--login"]}
        if zeds:
            task = {
                "label": method["name"],
                "command": sys.executable,
                "args": ["-P", "-m", "threadhost", "acp", "--agent", agent_name, "--login"],
                "env": {name: env[name] for name in ("THREADHOST_HOME", "XDG_CONFIG_HOME") if name in env},
            }
            method["_meta"] = {"terminal-auth": task}
        return [method]

    def failure(self, problem: HostError, agent_name: str) -> RpcError:
        """For ACP's own code Zed shows its login button, and hides our message with the command that would work."""
        error = RpcError.of(problem)
        if error.code == AUTH_REQUIRED and self._has_button and agent_name != self._offered_for:
            error.code = INTERNAL_ERROR
        return error
