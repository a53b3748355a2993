"""Steering a turn, stopping jobs, and going on after a limit."""

from collections.abc import Awaitable

from attrs import frozen

from threadhost.api.steering import Steered
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.server import EditorServer
from threadhost.frontends.lsp.subscriptions import ThreadRef
from threadhost.model.content import ContentBlock

METHODS = Methods()


@frozen(kw_only=True)
class SteerParams(ThreadRef):
    turn_id: str
    prompt: list[ContentBlock]
    steer_id: str | None = None


@frozen(kw_only=True)
class ContinueParams(ThreadRef):
    at: float | None = None


@frozen(kw_only=True)
class Continued:
    turn_id: str | None = None


@frozen(kw_only=True)
class JobRef(ThreadRef):
    job_id: str


@frozen(kw_only=True)
class JobStopped:
    stopped: bool


@frozen(kw_only=True)
class Released:
    released: bool


@METHODS.request("threadhost/turn/steer")
def steer(ls: EditorServer, params: SteerParams) -> Awaitable[Steered]:
    return ls.api.steering.steer(ls.client, params.thread_id, params.turn_id, params.prompt, params.steer_id)


@METHODS.request("threadhost/thread/continue")
async def go_on(ls: EditorServer, params: ContinueParams) -> Continued:
    return Continued(turn_id=await ls.api.limits.go_on(ls.client, params.thread_id, params.at))


@METHODS.request("threadhost/job/stop")
async def stop_job(ls: EditorServer, params: JobRef) -> JobStopped:
    return JobStopped(stopped=await ls.api.jobs.stop(params.thread_id, params.job_id))


@METHODS.request("threadhost/thread/release")
async def release(ls: EditorServer, params: ThreadRef) -> Released:
    return Released(released=await ls.api.jobs.release(params.thread_id))
