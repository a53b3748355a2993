"""Stopping an agent's background jobs, and ending an idle agent."""

from threadhost.errors import HostError
from threadhost.runtime.registry import ThreadRegistry


class JobsApi:
    """What runs for a thread between its turns."""

    def __init__(self, threads: ThreadRegistry) -> None:
        self._threads = threads

    @property
    def any_running(self) -> bool:
        return any(thread.state.thread.background for thread in self._threads.all_loaded())

    async def stop(self, thread_id: str, job_id: str) -> bool:
        """False if the job had ended already."""
        thread = self._threads.get(thread_id)
        jobs, session = thread.translator.jobs, thread.agent.session
        if not session or not (job := next((job for job in jobs.all if job.id == job_id), None)):
            return False
        if await jobs.kill(job, session.connection):
            thread.prompts.add_note(f"(The user stopped your background job: {job.description})")
            thread.state.notice_on_last_turn("jobStopped", f"Stopped the background job: {job.description}")
            thread.commit()
            return True
        if job in jobs.all:
            advice = "`threadhost release` ends the agent with all its jobs."
            raise HostError("refused", f"This job has no process of its own to stop. {advice}")
        return False

    async def release(self, thread_id: str) -> bool:
        """End the agent, and wait until it has gone. False if there was none."""
        thread = self._threads.get(thread_id)
        if thread.runner:
            raise HostError("refused", "The thread is at work. Wait for its turn to end, or cancel it.")
        had_agent = thread.agent.in_use
        await thread.agent_released("it was released")
        thread.commit()
        return had_agent
