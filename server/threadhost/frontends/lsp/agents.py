"""Which agents can run."""

from attrs import frozen

from threadhost.api.agents import AgentCheck, AgentInfo
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer

METHODS = Methods()


@frozen
class NoParams:
    pass


@frozen(kw_only=True)
class AgentList:
    agents: list[AgentInfo]


@frozen(kw_only=True)
class CheckParams:
    agent: str
    cwd: str | None = None


@METHODS.request("threadhost/agent/list")
async def list_agents(ls: EditorServer, params: NoParams) -> AgentList:
    return AgentList(agents=await ls.api.agents.available(ls.client))


@METHODS.request("threadhost/agent/check")
async def check(ls: EditorServer, params: CheckParams) -> AgentCheck:
    return await ls.api.agents.check(ls.client, params.agent, ls.folder(params.cwd))
