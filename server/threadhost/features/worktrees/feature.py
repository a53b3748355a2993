"""Making a thread's worktree, and clearing it away."""

import asyncio
import contextlib
import logging
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

from threadhost.errors import HostError
from threadhost.features.review.git import run_in_worker
from threadhost.features.worktrees import git
from threadhost.model.worktree import Worktree
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry

log = logging.getLogger(__name__)


class Worktrees:
    """The worktrees in the host's state folder."""

    def __init__(self, threads: ThreadRegistry, state_dir: Path) -> None:
        self._threads = threads
        self._home = state_dir
        self._one_at_a_time = asyncio.Lock()  # git trips over a worktree that is half made or half gone

    async def create_thread(self, agent: str | None, cwd: str) -> ThreadActor:
        """A stored thread in a new worktree of the repository that holds `cwd`."""
        self._threads.check_new(agent, cwd)
        thread_id = str(uuid.uuid4())
        async with self.new(thread_id, cwd) as (worktree, inside):
            thread = self._threads.create(agent, inside, thread_id, worktree=worktree)
            thread.commit()
        return thread

    @contextlib.asynccontextmanager
    async def new(
        self, thread_id: str, cwd: str, beside: Worktree | None = None
    ) -> AsyncIterator[tuple[Worktree, str]]:
        """A worktree, and the folder in it that stands for `cwd`. It is removed if the body fails."""
        repository = beside.repository if beside else None
        async with self._one_at_a_time:
            worktree, inside = await run_in_worker(lambda: git.create(self._home, thread_id[:8], cwd, repository))
        try:
            yield worktree, inside
        except Exception:
            await self._remove(worktree, forced=True)
            raise

    async def release(self, worktree: Worktree, forced: bool) -> None:
        """Remove a deleted thread's worktree, unless another thread uses it or, without `forced`, it holds work."""
        if not self._threads.reader.uses_folder(worktree.path):
            await self._remove(worktree, forced)

    async def _remove(self, worktree: Worktree, forced: bool) -> None:
        try:
            async with self._one_at_a_time:
                if forced or not await run_in_worker(lambda: git.holds_work(worktree)):
                    await run_in_worker(lambda: git.remove(worktree))
        except HostError as problem:
            log.warning("The worktree %s was left: %s", worktree.path, problem)
