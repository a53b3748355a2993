"""Every transition of one turn's client tool calls. It does no I/O and reads no clock: it emits effects."""

import itertools
from collections.abc import Callable, Mapping

from attrs import frozen

from threadhost.features.tools.calls import Approval, Calls, Job, Stage
from threadhost.features.tools.effects import Answer, AskPermission, Deadline, Effect, Record, Release, RunTool
from threadhost.features.tools.results import failure
from threadhost.jsonvalues import Json
from threadhost.model.approvals import Decision

_UNKNOWN_OUTCOME = "Its outcome is unknown: check what changed before you try again."


@frozen
class Offer:
    """One connection's tools, each with whether it is read-only."""

    client_id: str
    tools: Mapping[str, bool]


@frozen(kw_only=True)
class Policy:
    """`decision` is what the permission settings say of a call."""

    read_only: Callable[[str], bool]
    decision: Callable[[str, Json], Decision]
    eager: bool = True
    preferred_client: str | None = None


class Broker:
    """`emit` must not call back into the broker before it returns."""

    def __init__(self, id_prefix: str, policy: Policy, emit: Callable[[Effect], None]) -> None:
        self.calls = Calls()
        self.jobs: dict[str, Job] = {}  # until answered or dropped; invoked ones are in the order of invocation
        self._ids = (f"{id_prefix}{number}" for number in itertools.count(1))
        self._policy, self._emit = policy, emit
        self._offers: dict[str, Offer] = {}
        self._ending: str | None = None

    # From the agent, over ACP

    def announced(
        self, agent_id: str, tool: str | None, arguments: Json | None, may_write: bool | None = None, over: bool = False
    ) -> None:
        """`arguments` are given only when complete. None says nothing new, in any of the three."""
        if self._ending:
            return
        call = self.calls.for_announcement(agent_id, tool, arguments)
        call.tool = call.tool or tool
        if call.tool:
            call.may_write = not self._policy.read_only(call.tool)
        elif may_write is not None:
            call.may_write = may_write
        if arguments is not None and (call.approval is None or call.arguments is None):
            call.arguments = arguments
            if call.job and not call.invoked and not call.describes(call.job):
                self._drop(call.job)
            for job in self.calls.regroup(call):
                self._emit(Record(job))
        if over and not call.finished:
            self.calls.close(call)
            if call.job and not call.invoked:
                self._drop(call.job)
            if call.may_write and not call.tool:
                self._drop_early_results()
        self._advance()

    def agent_approval(self, agent_id: str, approval: Approval) -> None:
        """The agent's own permission request was made, or answered. It covers the arguments announced so far."""
        if call := self.calls.get(agent_id):
            call.approval = approval
            if approval == "denied" and call.job and not call.invoked:
                self._drop(call.job)
            self._advance()

    # From the agent, over MCP

    def invoked(self, invocation: int, agent_id: str | None, tool: str, arguments: Json) -> None:
        if self._ending:
            self._emit(Answer(invocation, failure(f"{self._ending}, so {tool} was not run.")))
            return
        call = self.calls.for_invocation(agent_id, tool, arguments)
        if call.job and not call.job.serves(tool, arguments):
            self._drop(call.job)
        job = call.job or Job(next(self._ids), tool, arguments, self._policy.read_only(tool), call)
        job.invocation = invocation
        self.calls.attach(call, job, by_id=agent_id is not None)
        self.jobs[job.id] = self.jobs.pop(job.id, job)
        if not job.read_only:
            self._drop_early_results()
        if job.result is None:
            self._emit(Record(job))
        else:
            self._finish(job, job.result)
        self._advance()

    def withdrawn(self, invocation: int) -> None:
        if job := next((job for job in self.jobs.values() if job.invocation == invocation), None):
            self._abandon(job, "The agent withdrew the call")
            self._advance()

    # From people, editors and the clock

    def decided(self, job_id: str, allowed: bool) -> None:
        if (job := self.jobs.get(job_id)) and job.stage == "asking":
            self._approve(job, allowed)
            self._advance()

    def result(self, job_id: str, client_id: str, result: Json) -> bool:
        """Only the first result counts, and only from a client that was asked."""
        job = self.jobs.get(job_id)
        if job is None or job.stage == "done" or client_id not in job.client_ids:
            return False
        self._finish(job, result)
        self._advance()
        return True

    def editor_arrived(self, editor: str, offer: Offer) -> None:
        self._offers.pop(editor, None)
        self._offers[editor] = offer
        self._advance()

    def editor_left(self, editor: str, may_answer: bool = False) -> None:
        """One that `may_answer` has only fallen silent. It keeps the writes that it has, and their full time."""
        self._offers.pop(editor, None)
        for job in [job for job in self.jobs.values() if job.stage == "running" and job.editor == editor]:
            if job.invocation is None:
                self._drop(job)
            elif job.read_only:
                self._move(job, "ready")
            elif not may_answer:
                self._move(job, "orphaned")
                self._emit(Deadline(job, "editor"))
        self._advance()

    def expired(self, job_id: str, seconds: float) -> None:
        job = self.jobs.get(job_id)
        if job is None or job.stage not in ("seeking", "running", "orphaned"):
            return
        if job.stage == "seeking":
            text = f"No editor with the tool {job.tool} connected within {seconds:g} s."
        elif job.stage == "orphaned":
            text = f"The editor left while running {job.tool}, and gave no result within {seconds:g} s."
        else:
            text = f"The editor did not answer {job.tool} within {seconds:g} s."
        self._fail(job, text)
        self._advance()

    def end(self, cancelled: bool = False) -> None:
        self._ending = self._ending or ("The turn was cancelled" if cancelled else "The turn has ended")
        for job in list(self.jobs.values()):
            if job.invocation is None:
                self._drop(job)
            else:
                self._abandon(job, self._ending)
        self.calls = Calls()

    # Transitions

    def _advance(self) -> None:
        writing = False
        for job in list(self.jobs.values()):
            if job.stage == "new":
                self._seek_approval(job)
            if job.stage == "seeking" or (job.stage == "ready" and not writing):
                self._dispatch(job)
            writing |= not job.read_only and job.stage != "done"
        if self._policy.eager and not writing:
            self._start_early()

    def _start_early(self) -> None:
        for call in self.calls.open:
            if call.invoked or call.approval == "denied":
                continue
            if call.may_write:
                return
            tool, arguments = call.tool, call.arguments
            if call.job or not tool or arguments is None or not self._editor_for(tool, read_only=True):
                continue
            if self._policy.read_only(tool) and self._policy.decision(tool, arguments) == "allow":
                job = call.job = Job(next(self._ids), tool, arguments, True, call, "ready", eager=True)
                self.jobs[job.id] = job
                self._dispatch(job)

    def _seek_approval(self, job: Job) -> None:
        decision = self._policy.decision(job.tool, job.arguments)
        # An agent's request may have hidden the argument that a rule forbids, so the host then has the last word.
        approval = job.call.approval if job.call.describes(job) and decision != "deny" else None
        if approval in ("allowed", "denied"):
            job.call.approval = None  # One approval is good for one run.
            self._approve(job, approval == "allowed")
        elif approval is None and decision == "allow":
            self._move(job, "ready")
        elif approval is None:
            self._move(job, "asking")
            self._emit(AskPermission(job))

    def _approve(self, job: Job, allowed: bool) -> None:
        if allowed:
            self._move(job, "ready")
        else:
            self._fail(job, f"Permission to run {job.tool} was denied.")

    def _dispatch(self, job: Job) -> None:
        if editor := self._editor_for(job.tool, job.read_only):
            self._move(job, "running")
            job.editor = editor
            job.client_ids.add(self._offers[editor].client_id)
            self._emit(RunTool(job, editor))
            self._emit(Deadline(job, "tool"))
            self._emit(Record(job))
        elif job.stage != "seeking":
            self._move(job, "seeking")
            self._emit(Deadline(job, "editor"))

    def _editor_for(self, tool: str, read_only: bool) -> str | None:
        """The editor that began the turn, else the newest. A call let through as a read runs only as a read."""
        able = [
            (offer.client_id == self._policy.preferred_client, age, editor)
            for age, (editor, offer) in enumerate(self._offers.items())
            if tool in offer.tools and (offer.tools[tool] or not read_only)
        ]
        return max(able)[2] if able else None

    def _move(self, job: Job, stage: Stage) -> None:
        if job.stage in ("asking", "seeking", "running", "orphaned"):
            self._emit(Release(job))
        job.stage = stage

    def _finish(self, job: Job, result: Json) -> None:
        self._move(job, "done")
        job.result = result
        if job.invocation is not None:
            del self.jobs[job.id]
            self._emit(Answer(job.invocation, result))
        self._emit(Record(job))

    def _fail(self, job: Job, text: str) -> None:
        may_have_run = job.client_ids and not job.read_only
        self._finish(job, failure(f"{text} {_UNKNOWN_OUTCOME}" if may_have_run else text))

    def _abandon(self, job: Job, reason: str) -> None:
        self._fail(job, f"{reason} before {job.tool} finished.")

    def _drop(self, job: Job) -> None:
        """Forget an eager job that nobody is waiting for."""
        self._move(job, "done")
        del self.jobs[job.id]
        job.call.job = None

    def _drop_early_results(self) -> None:
        """A write has come between these and their invocations, so they may describe what is no longer so."""
        for job in [job for job in self.jobs.values() if job.invocation is None]:
            self._drop(job)
