"""The pause after an agent has crashed at several starts in a row.

It is kept by thread id, because a thread that no client has open is dropped from memory between prompts.
"""

from attrs import frozen

from threadhost.acp.catalog import Agent
from threadhost.errors import HostError
from threadhost.tasks import loop_time

CRASHES_BEFORE_PAUSE = 3
PAUSE_SECONDS = 30.0


@frozen
class _Streak:
    agent: Agent  # as it was configured: a change to that ends the streak
    count: int
    last_at: float
    last_problem: str


class Crashes:
    def __init__(self) -> None:
        self._streaks: dict[str, _Streak] = {}

    def note(self, thread_id: str, agent: Agent, problem: HostError) -> None:
        streak = self._streak(thread_id, agent)
        self._streaks[thread_id] = _Streak(agent, streak.count + 1 if streak else 1, loop_time(), str(problem))

    def forget(self, thread_id: str) -> None:
        self._streaks.pop(thread_id, None)

    def refuse_loop(self, thread_id: str, agent: Agent) -> None:
        streak = self._streak(thread_id, agent)
        if streak and streak.count >= CRASHES_BEFORE_PAUSE and loop_time() - streak.last_at < PAUSE_SECONDS:
            raise HostError(
                "agentCrashLoop",
                f"{agent.name} crashed at each of its last {CRASHES_BEFORE_PAUSE} starts, and is left alone for "
                f"{PAUSE_SECONDS:.0f} s. {streak.last_problem}",
            )

    def _streak(self, thread_id: str, agent: Agent) -> _Streak | None:
        streak = self._streaks.get(thread_id)
        return streak if streak and streak.agent == agent else None
