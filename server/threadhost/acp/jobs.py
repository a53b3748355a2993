"""What an agent has running in the background."""

import asyncio

from threadhost.acp.connection import AgentConnection
from threadhost.jsonvalues import a_string, an_object
from threadhost.model.state import ThreadState
from threadhost.model.thread import Job, ToolCall
from threadhost.tasks import loop_time

# How soon an agent that wakes is taken to have been woken by the job that has just ended.
WAKE_SECONDS = 5.0


class Jobs:
    """A thread's background jobs: those that its agent lists, and the commands that it leaves running after a turn."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._begun_in: dict[str, str | None] = {}  # the turn of each job
        self._stopping: set[str] = set()
        self._ended: tuple[float, str | None, bool] | None = None

    @property
    def all(self) -> list[Job]:
        return self._state.thread.background or []

    def replace(self, jobs: list[Job], turn_id: str | None) -> None:
        """These are the jobs from now on. New ones began in that turn."""
        for job_id in self._begun_in.keys() - {job.id for job in jobs}:
            self._ended = loop_time(), self._begun_in.pop(job_id), job_id in self._stopping
            self._stopping.discard(job_id)
        for job in jobs:
            self._begun_in.setdefault(job.id, turn_id)
        self._state.update_thread(background=jobs or None)

    def adopt_running_commands(self, turn_id: str) -> list[Job]:
        """Make jobs of the commands that are still running as their turn ends. Such a job's id is its entry's."""
        calls = [it for it in self._state.entries.values() if isinstance(it, ToolCall) and it.turn_id == turn_id]
        commands = (
            (call, a_string(an_object(call.input).get("command"))) for call in calls if call.status == "running"
        )
        jobs = [Job(id=call.id, description=command) for call, command in commands if command]
        self._state.outliving |= {job.id for job in jobs}
        self.replace([*self.all, *jobs], turn_id)
        return jobs

    def remove(self, job_id: str) -> Job | None:
        """The job, if there was one by that id."""
        if job := next((job for job in self.all if job.id == job_id), None):
            self.replace([other for other in self.all if other != job], None)
        return job

    def take_wake_cause(self) -> tuple[str | None, bool]:
        """The turn that began the job which has just ended, if any, and whether the user stopped that job."""
        ended, self._ended = self._ended, None
        return ended[1:] if ended and loop_time() - ended[0] < WAKE_SECONDS else (None, False)

    async def kill(self, job: Job, connection: AgentConnection) -> bool:
        """End a job's processes, since ACP has no request for that. False if none were found."""
        self._stopping.add(job.id)
        profile, process = connection.profile, connection.process
        if not (killed := await asyncio.to_thread(process.kill_descendants, lambda it: profile.runs_job(job, it))):
            self._stopping.discard(job.id)
        return killed
