"""Which tools an agent process has been shown, and waiting for it to catch up."""

import asyncio
from collections.abc import Callable

import anyio
from attrs import define, field

from threadhost.acp.profiles import Profile
from threadhost.features.tools.catalog import Tool
from threadhost.tasks import loop_time

RELIST_SECONDS = 5.0
# An agent goes on working for a while between reading a new list and offering it to its model.
ABSORB_SECONDS = 2.0


@define
class Listing:
    profile: Profile = field(factory=Profile)
    started_at: float = field(factory=loop_time)
    _shown: dict[str, Tool] | None = None
    _absorbed_at: float = 0.0
    _next_shown: asyncio.Event = field(factory=asyncio.Event)

    def show(self, tools: dict[str, Tool]) -> None:
        if self._lacks(tools):
            self._absorbed_at = loop_time() + ABSORB_SECONDS
        self._shown = tools
        self._next_shown.set()

    async def catches_up(self, tools: Callable[[], dict[str, Tool]]) -> bool:
        """Wait until the agent has these tools. False if it will not, unless it is started again."""
        if self._lacks(tools()):
            with anyio.move_on_after(RELIST_SECONDS if self.profile.relists_tools else 0):
                while self._lacks(tools()):
                    self._next_shown.clear()
                    await self._next_shown.wait()
            if self._lacks(tools()):
                return False
        if (left := self._absorbed_at - loop_time()) > 0:
            await anyio.sleep(left)
        return True

    def _lacks(self, tools: dict[str, Tool]) -> bool:
        return self._shown is not None and any(self._shown.get(name) != tool for name, tool in tools.items())
