"""Shrinking the store's file after a delete, and its rows after an upgrade."""

import asyncio
import logging

import anyio

from threadhost.errors import HostError
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store import old_rows, space
from threadhost.store.database import DiskFull

log = logging.getLogger(__name__)

WORTHWHILE_BYTES = 1024 * 1024
QUICK_REWRITE_BYTES = 32 * 1024 * 1024
_PAUSE_SECONDS = 0.002


class Shrinker:
    """Gives unused pages back in small steps, between which the turns go on."""

    def __init__(self, threads: ThreadRegistry) -> None:
        self._threads = threads
        self._database = threads.context.committer.database
        self._one_at_a_time = asyncio.Lock()
        threads.on_deleted.append(lambda _: self.shrink_soon())

    def shrink_soon(self) -> None:
        if not self._one_at_a_time.locked():
            self._threads.context.tasks.start(self._shrink_if_worthwhile())

    async def move_old_rows(self) -> None:
        """If this fails or is cut short, the rows are read as they are, and the next host goes on."""
        try:
            while old_rows.move_next(self._database):
                await anyio.sleep(_PAUSE_SECONDS)
        except HostError as problem:
            log.warning("Rows of an earlier format stay as they are for now: %s", problem.message)
        self.shrink_soon()

    async def _shrink_if_worthwhile(self) -> None:
        if space.unused_bytes(self._database) >= WORTHWHILE_BYTES and (problem := await self.shrink(asked=False)):
            log.info("%s", problem)

    async def shrink(self, asked: bool) -> str | None:
        """Returns why the file could not shrink, if so. Only when `asked` may this pause the host for long."""
        database = self._database
        async with self._one_at_a_time:
            try:
                if not space.can_shrink(database):
                    return self._rewrite(asked)
                while space.shrink(database):
                    await anyio.sleep(_PAUSE_SECONDS)
            except DiskFull:
                space.shrink_on_full_disk(database)
            except HostError as problem:
                return problem.message
            database.checkpoint(truncate=True)
        return None

    def _rewrite(self, asked: bool) -> str | None:
        used = space.used_bytes(self._database)
        if self._threads.busy:
            obstacle = "no turn is running"
        elif self._database.free_bytes() < 2 * used:
            obstacle = f"the disk has {2 * used / 1e6:.0f} MB free"
        elif asked or used <= QUICK_REWRITE_BYTES:
            space.rewrite(self._database)
            return None
        else:
            obstacle = "the host may pause"
        return (
            "The store is from an earlier version, and must be rewritten once before it can shrink. "
            f"Run `threadhost storage compact` when {obstacle}."
        )
