"""Which tools an agent process has been shown, and waiting for it to catch up."""

import asyncio
import time
from collections.abc import Callable

from attrs import define, field

from threadhost.acp.profiles import Profile
from threadhost.features.tools.catalog import Tool

RELIST_SECONDS = 5.0
# An agent goes on working for a while between reading a new list and offering it to its model.
ABSORB_SECONDS = 2.0


@define
class Listing:
    profile: Profile = field(factory=Profile)
    started_at: float = field(factory=time.monotonic)
    _shown: dict[str, Tool] | None = None
    _absorbed_at: float = 0.0
    _next_shown: asyncio.Future[None] | None = None

    def show(self, tools: dict[str, Tool]) -> None:
        if self._lacks(tools):
            self._absorbed_at = time.monotonic() + ABSORB_SECONDS
        self._shown = tools
        if self._next_shown and not self._next_shown.done():
            self._next_shown.set_result(None)

    async def catches_up(self, tools: Callable[[], dict[str, Tool]], stop: asyncio.Future[None]) -> bool:
        """False if the agent will not have these tools unless it is started again."""
        deadline = time.monotonic() + (RELIST_SECONDS if self.profile.relists_tools else 0)
        while self._lacks(tools()) and not stop.done():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._next_shown = asyncio.get_running_loop().create_future()
            await asyncio.wait([self._next_shown, stop], timeout=left, return_when=asyncio.FIRST_COMPLETED)
        if (left := self._absorbed_at - time.monotonic()) > 0:
            await asyncio.wait([stop], timeout=left)
        return True

    def _lacks(self, tools: dict[str, Tool]) -> bool:
        return self._shown is not None and any(self._shown.get(name) != tool for name, tool in tools.items())
