"""The host's status, its projects, usage totals, a thread's resume command, and a test of the notifications."""

from attrs import frozen

from threadhost.api.overview import ResumeCommand, UsageTotal
from threadhost.api.status import host_status
from threadhost.frontends.lsp.agents import NoParams
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.jsonvalues import Json

METHODS = Methods()


@frozen(kw_only=True)
class TotalsParams:
    cwd: str | None = None
    since: float = 0


@frozen(kw_only=True)
class UsageTotals:
    totals: list[UsageTotal]


@frozen(kw_only=True)
class NotifyTested:
    problem: str | None = None


@frozen(kw_only=True)
class HostStatus:
    status: Json


@frozen(kw_only=True)
class ProjectList:
    projects: list[str]


@METHODS.request("threadhost/project/list")
async def list_projects(ls: EditorServer, params: NoParams) -> ProjectList:
    return ProjectList(projects=await ls.api.overview.projects(ls.folder(None)))


@METHODS.request("threadhost/host/status")
def status(ls: EditorServer, params: NoParams) -> HostStatus:
    return HostStatus(status=host_status(ls.api, ls.client))


@METHODS.request("threadhost/usage/totals")
async def totals(ls: EditorServer, params: TotalsParams) -> UsageTotals:
    return UsageTotals(totals=await ls.api.overview.usage_totals(params.cwd, params.since))


@METHODS.request("threadhost/thread/resumeCommand")
def resume_command(ls: EditorServer, params: ThreadRef) -> ResumeCommand:
    return ls.api.overview.resume_command(params.thread_id)


@METHODS.request("threadhost/notify/test")
async def send_test(ls: EditorServer, params: NoParams) -> NotifyTested:
    return NotifyTested(problem=await ls.api.overview.test_notification())
