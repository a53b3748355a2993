"""The life of a thread's worktree: making it, setting it up, and clearing it away."""

import asyncio
import contextlib
import os
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

import anyio
from attrs import evolve, frozen

from threadhost.config.projects import project_at
from threadhost.errors import HostError
from threadhost.features.worktrees import cleanup, creation
from threadhost.features.worktrees.attachments import into_worktree
from threadhost.features.worktrees.commands import kill_leftovers
from threadhost.features.worktrees.creation import WorktreeRequest
from threadhost.features.worktrees.git import user_environment
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.features.worktrees.records import Records
from threadhost.features.worktrees.setup import run_setup
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Turn
from threadhost.model.worktree import Worktree
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver
from threadhost.runtime.registry import ThreadRegistry

Environment = Mapping[str, str] | None
MOST_SHARING = 500


@frozen(kw_only=True)
class Deleted:
    """The path of a worktree that stays after its thread, and a sentence on whatever was left."""

    kept_worktree: str | None = None
    kept_reason: str | None = None


class Worktrees(TurnObserver):
    """The worktrees in the host's state folder."""

    def __init__(self, threads: ThreadRegistry, state_dir: Path) -> None:
        self._threads = threads
        self._home = state_dir / "worktrees"
        self._registry = state_dir / "commands"
        self._listing = asyncio.Lock()  # git trips over a worktree that is half made or half gone
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by path; a turn waits for it to be free
        kill_leftovers(self._registry)

    def open(self, worktree: Worktree, env: Environment) -> OpenWorktree:
        return OpenWorktree(
            worktree=worktree,
            project=project_at(self._threads.config.usable().projects, worktree.repository),
            env=user_environment(env),
            registry=self._registry,
        )

    def publish(self, thread: ThreadActor, **changes: Any) -> None:
        """Change the `worktree` of this thread, and of every other thread in the same one."""
        worktree = thread.state.thread.worktree
        if not worktree or evolve(worktree, **changes) == worktree:
            return
        others, _ = self._threads.reader.threads(worktree.path, limit=MOST_SHARING)
        for one in {thread, *(self._threads.get(other.id) for other in others)}:
            if (own := one.state.thread.worktree) and own.path == worktree.path:
                one.state.update_thread(worktree=evolve(own, **changes))
                one.commit()

    # Making

    async def create_thread(
        self, agent: str | None, cwd: str, env: Environment, request: WorktreeRequest, draft: bool
    ) -> ThreadActor:
        """A stored thread in a new worktree of the repository that holds `cwd`."""
        self._threads.check_new(agent, cwd)
        thread_id = str(uuid.uuid4())
        async with self.new(thread_id, cwd, env=env, request=request) as (worktree, inside):
            # Only a draft's branch is renamed later: whoever made another thread may have noted its branch.
            Records(worktree.path).update(needs_name=draft and not (request.branch or request.task))
            thread = self._threads.create(agent, inside, thread_id, worktree=worktree)
            thread.commit()
        return thread

    @contextlib.asynccontextmanager
    async def new(
        self,
        thread_id: str,
        cwd: str,
        beside: Worktree | None = None,
        env: Environment = None,
        task: str | None = None,
        request: WorktreeRequest | None = None,
    ) -> AsyncIterator[tuple[Worktree, str]]:
        """A worktree, and the folder in it that stands for `cwd`. It is removed if the body fails.

        With no `request` it is for a fork, which brings its own files.
        """
        source = creation.checkout_around(cwd, user_environment(env))
        wanted = request or WorktreeRequest(task=task)
        async with self._listing:
            worktree = await creation.add(source, self._home, thread_id[:8], wanted, beside)
        try:
            worktree = await creation.populate(worktree, source, wanted, is_fork=request is None)
            inside = Path(worktree.path, os.path.relpath(os.path.realpath(cwd), source.folder))
            inside.mkdir(parents=True, exist_ok=True)
            yield worktree, str(inside)
        except BaseException:
            with anyio.CancelScope(shield=True), contextlib.suppress(HostError):
                await self.remove(self.open(worktree, env), with_branch=True)
            raise

    # Turns

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if not (worktree := thread.state.thread.worktree) or not thread.runner or turn.origin == "agent":
            return
        env = thread.runner.launch.env
        async with self.locks[worktree.path]:
            record = (records := Records(worktree.path)).read()
            self.publish(thread, landed=None)
            if not os.path.isdir(worktree.path):
                return  # the turn fails as in any other folder that is gone
            records.update(used=True)
            if record.needs_name:
                await self._name_branch(thread, self.open(worktree, env))
            if record.needs_setup:
                tree = self.open(thread.state.thread.worktree or worktree, env)
                if command := tree.project.setup:
                    await run_setup(tree, command, thread, turn)
                records.update(needs_setup=False)

    async def _name_branch(self, thread: ThreadActor, tree: OpenWorktree) -> None:
        old = tree.worktree.branch
        with anyio.CancelScope(shield=True), contextlib.suppress(HostError):  # the old name does as well
            async with self._listing:
                name = await creation.branch_for(tree.own, thread.state.thread.title, thread.id[:8])
                if not name.startswith(old):
                    await tree.own.git("branch", "--move", old, name)
                    self.publish(thread, branch=name)
        tree.records.update(needs_name=False)

    def point_attachments(self, thread: ThreadActor, prompt: list[ContentBlock]) -> list[ContentBlock]:
        worktree = thread.state.thread.worktree
        return into_worktree(worktree, prompt) if worktree else prompt

    # Clearing away

    async def release(self, worktree: Worktree, env: Environment, forced: bool) -> Deleted:
        """Remove a deleted thread's worktree, unless another thread uses it or, without `forced`, it holds work."""
        path = worktree.path
        if worktree.removed:
            return Deleted()
        if self._threads.reader.uses_folder(path):
            reason = f"The worktree {path} was kept, because another thread uses it."
            return Deleted(kept_worktree=path, kept_reason=reason) if os.path.exists(path) else Deleted()
        try:
            async with self.locks[path]:
                tree = self.open(worktree, env)
                if not forced and tree.exists and (work := await cleanup.unlanded_work(tree)):
                    reason = f"The worktree {path} was kept, because it has {work}."
                    return Deleted(kept_worktree=path, kept_reason=reason)
                commits = await cleanup.unlanded_commits(tree)
                said = [await self.remove(tree, with_branch=not commits)]
                said += [commits and f"The branch {worktree.branch} was kept, because it has {commits}."]
                return Deleted(kept_reason=" ".join(filter(None, said)) or None)
        except HostError as problem:
            reason = f"The worktree {path} could not be cleared away: {problem.message}"
            return Deleted(kept_worktree=path if os.path.exists(path) else None, kept_reason=reason)

    async def remove(self, tree: OpenWorktree, with_branch: bool) -> str | None:
        """Returns a sentence if the teardown failed, which does not keep the worktree."""
        failure = await cleanup.tear_down(tree)
        async with self._listing:
            await cleanup.remove(tree, with_branch)
        return failure
