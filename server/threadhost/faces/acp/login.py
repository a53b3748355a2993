"""Logging in from an ACP client. The agent's own program does it, in a terminal; the host never sees a credential."""

import shlex

from threadhost.agents.catalog import agent_named
from threadhost.config import Config
from threadhost.faces.acp.client import AcpClient
from threadhost.problems import Problem
from threadhost.rpc.errors import INTERNAL_ERROR, RpcError
from threadhost.threads.model import Json

METHOD = "login"


def auth_methods(client: AcpClient, agent_name: str, config: Config) -> list[Json]:
    """A remote client's terminal is on the wrong machine, so it is offered nothing."""
    standard, zeds = client.can("auth", "terminal"), client.can("_meta", "terminal-auth")
    if client.identity.env is None or not (standard or zeds):
        return []
    try:
        agent = agent_named(agent_name, config)
    except Problem:
        return []  # session/new reports it, where the user will see it
    if not (command := agent.login_command(agent.environment(client.identity.env))):
        return []
    method: Json = {"id": METHOD, "name": f"Log in to {agent.name}", "description": f"Runs `{shlex.join(command)}`"}
    if standard:
        method |= {"type": "terminal", "args": ["--login"]}
    if zeds:
        task = {"label": method["name"], "command": command[0], "args": command[1:], "env": agent.config.env}
        method["_meta"] = {"terminal-auth": task}
    return [method]


def failure(problem: Problem, offered: bool) -> RpcError:
    """ACP's code for a missing login brings up the client's login button, which is `offered` for one agent only."""
    error = RpcError.of(problem)
    if problem.login and (command := shlex.join(problem.login)) not in error.message:
        error.message += f" To log in, run: {command}"
    if problem.code == "authRequired" and not offered:
        error.code = INTERNAL_ERROR
    return error
