"""The limit on live agents, each of which takes hundreds of megabytes."""

import asyncio

from threadhost.runtime.registry import ThreadRegistry

_AFTER_SECONDS = 0.02  # so that a turn's end reaches its clients first


class AgentLimit:
    """Above `limits.live_agents`, has the least recently used idle agents released. No turn is refused or delayed."""

    def __init__(self, threads: ThreadRegistry) -> None:
        self._threads = threads
        self._due = False
        threads.context.on_resting.append(self._check_soon)
        threads.on_changed.append(lambda _: self._check_soon())  # an agent starts, or its last job ends

    def _check_soon(self) -> None:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(_AFTER_SECONDS, self._check)

    def _check(self) -> None:
        self._due = False
        live = [thread for thread in self._threads.all_loaded() if thread.agent.in_use]
        if (excess := len(live) - self._threads.config.latest().limits.live_agents) > 0:
            idle = sorted((thread for thread in live if thread.agent_is_idle), key=lambda thread: thread.agent_used_at)
            for thread in idle[:excess]:
                thread.offer_to_release_agent()
