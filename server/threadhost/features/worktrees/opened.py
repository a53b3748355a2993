"""One worktree, as one client works with it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import evolve, frozen

from threadhost.config.projects import Project
from threadhost.errors import HostError
from threadhost.features.worktrees.commands import Finished, run_command
from threadhost.features.worktrees.git import Checkout
from threadhost.features.worktrees.records import Records
from threadhost.model.worktree import Worktree, WorktreeOutcome

Progress = Callable[[str, str | None], None]  # the step, and the next piece of its output


class Stopped(Exception):
    """Ends a landing, an update or a push with an outcome other than success."""

    def __init__(self, outcome: WorktreeOutcome) -> None:
        self.outcome = outcome


@frozen(kw_only=True)
class OpenWorktree:
    """A worktree with its project's commands, and the environment of the client that asks."""

    worktree: Worktree
    project: Project
    env: dict[str, str]
    registry: Path
    progress: Progress = lambda step, output: None

    @property
    def own(self) -> Checkout:
        return Checkout(self.worktree.path, self.env)

    @property
    def source(self) -> Checkout:
        return Checkout(self.worktree.repository, self.env)

    @property
    def records(self) -> Records:
        return Records(self.worktree.path)

    @property
    def exists(self) -> bool:
        return os.path.exists(os.path.join(self.worktree.path, ".git"))

    def quietly(self) -> "OpenWorktree":
        return evolve(self, progress=lambda step, output: None)

    def require_folder(self) -> None:
        if not self.exists:
            how = "was discarded" if self.worktree.removed else f"is gone from {self.worktree.path}"
            raise HostError("refused", f"This thread's worktree {how}. Fork the thread to go on somewhere else.")

    async def base(self, into: str | None = None) -> tuple[str, str]:
        """The branch to land on, and its commit. A worktree that names none lands where the user's checkout is."""
        name = into or self.worktree.base or await self.source.branch()
        if not name:
            raise HostError("refused", f"{self.worktree.repository} is on no branch. Name the branch to land on.")
        if not (commit := await self.source.commit_of(f"refs/heads/{name}")):
            raise HostError("notFound", f"There is no branch {name} in {self.worktree.repository}. Name another.")
        return name, commit

    async def run(self, step: str, command: Sequence[str]) -> Finished:
        """Run git with the user's hooks, or another of their programs."""
        self.progress(step, None)
        return await run_command(command, self.worktree.path, self.env, lambda piece: self.progress(step, piece))

    async def run_project_command(self, step: str, command: Sequence[str]) -> Finished:
        variables = {
            "THREADHOST_SOURCE": self.worktree.repository,
            "THREADHOST_WORKTREE": self.worktree.path,
            "THREADHOST_BRANCH": self.worktree.branch,
            "THREADHOST_PORT": str(self.records.take_port()),
        }
        self.progress(step, None)
        env = self.env | variables
        return await run_command(command, self.worktree.path, env, lambda it: self.progress(step, it), self.registry)
