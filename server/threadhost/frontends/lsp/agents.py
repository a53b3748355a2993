"""Which agents can run."""

import os

from attrs import frozen

from threadhost.acp import startup
from threadhost.acp.catalog import agent_named, agent_names
from threadhost.errors import HostError
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer

METHODS = Methods()


@frozen
class NoParams:
    pass


@frozen(kw_only=True)
class AgentInfo:
    name: str
    default: bool
    available: bool
    reason: str | None = None


@frozen(kw_only=True)
class AgentList:
    agents: list[AgentInfo]


@frozen(kw_only=True)
class CheckParams:
    agent: str
    cwd: str | None = None


@METHODS.request("threadhost/agent/list")
async def list_agents(ls: EditorServer, params: NoParams) -> AgentList:
    config = ls.threads.config.checked()
    agents = []
    for name in agent_names(config):
        try:
            reason = await ls.threads.context.launcher.why_unavailable(
                agent_named(name, config), ls.client.env or os.environ
            )
        except HostError as problem:
            reason = problem.message
        agents.append(AgentInfo(name=name, default=name == config.default_agent, available=not reason, reason=reason))
    return AgentList(agents=agents)


@METHODS.request("threadhost/agent/check")
async def check(ls: EditorServer, params: CheckParams) -> startup.AgentCheck:
    config = ls.threads.config.checked()
    agent, env = agent_named(params.agent, config), ls.client.env or os.environ
    return await startup.check(ls.threads.context.launcher, agent, ls.folder(params.cwd), env, config.timeouts.start)
