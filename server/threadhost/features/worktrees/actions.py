"""What a user does with a thread's worktree, one action at a time."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from attrs import evolve, frozen

from threadhost.errors import HostError
from threadhost.features.worktrees import branch, cleanup, fixing, landing, publishing
from threadhost.features.worktrees.branch import Work
from threadhost.features.worktrees.feature import Worktrees
from threadhost.features.worktrees.landing import LandRequest
from threadhost.features.worktrees.opened import OpenWorktree, Progress, Stopped
from threadhost.features.worktrees.wording import commit_message
from threadhost.model.worktree import WorktreeOutcome
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

FIX_PREFIX = "fix-"  # of the id of a turn that hands a problem over
MOST_REQUESTS = 20
MAX_MESSAGE_BYTES = 100_000  # it is one argument of a command


@frozen(kw_only=True)
class Discarded:
    removed: bool
    text: str


class WorktreeActions:
    """Each action is refused during a turn, and a turn that comes meanwhile waits for it."""

    def __init__(self, threads: ThreadRegistry, worktrees: Worktrees) -> None:
        self._threads = threads
        self._worktrees = worktrees
        self._landing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by repository

    def open(self, client: Client, thread: ThreadActor) -> OpenWorktree:
        if not (worktree := thread.state.thread.worktree):
            raise HostError("refused", f"Thread {thread.id[:8]} has no worktree: it works in the folder itself.")
        self._threads.config.checked()  # or a mistake in the file would land work with an outdated check
        return self._worktrees.open(worktree, client.env)

    def work(self, thread: ThreadActor, tree: OpenWorktree, message: str | None = None) -> Work:
        """The proposed message comes from the prompts since the last landing."""
        if message is not None and (not message.strip() or "\0" in message):
            raise HostError("invalidParams", "The commit message is empty, or has a NUL character in it")
        if message and len(message.encode(errors="replace")) > MAX_MESSAGE_BYTES:
            raise HostError("invalidParams", f"The commit message is over the limit of {MAX_MESSAGE_BYTES:,} bytes")
        thread.commit()
        last, total = tree.records.landing(), thread.state.turn_count
        first = last.turn_count if last and last.mode != "apply" and last.turn_count < total else 0
        indexes = range(first, min(total, first + MOST_REQUESTS))
        turns = filter(None, (thread.reader.turn_at(thread.id, index) for index in indexes))
        requests = [
            next((block["text"] for block in turn.prompt if block["type"] == "text"), "")
            for turn in turns
            if not turn.id.startswith(FIX_PREFIX)
        ]
        newest = thread.newest_stored_turn()
        return Work(
            proposed=commit_message("" if first else thread.state.thread.title, requests),
            message=message and message.strip(),
            turn_count=total,
            agent_finished=bool(newest and newest.status == "completed"),
        )

    @contextlib.asynccontextmanager
    async def held(
        self, client: Client, thread: ThreadActor, progress: Progress | None = None
    ) -> AsyncIterator[OpenWorktree]:
        path = self.open(client, thread).worktree.path
        self._refuse_during_turn(path)
        async with self._worktrees.locks[path]:
            self._refuse_during_turn(path)
            tree = self.open(client, thread)
            yield evolve(tree, progress=progress) if progress else tree

    def _refuse_during_turn(self, path: str) -> None:
        for other in self._threads.busy:
            if other.worktree and other.worktree.path == path:
                raise HostError("refused", f"Thread {other.id[:8]} is at work in this worktree. Wait, or cancel it.")

    @contextlib.asynccontextmanager
    async def _turn_to_land(self, tree: OpenWorktree) -> AsyncIterator[None]:
        lock = self._landing[await tree.source.git("rev-parse", "--path-format=absolute", "--git-common-dir")]
        if lock.locked():
            tree.progress("Waiting for another landing", None)
        async with lock:
            yield

    async def _attempt(
        self, tree: OpenWorktree, steps: Callable[[], Awaitable[WorktreeOutcome]], into: str | None = None
    ) -> WorktreeOutcome:
        """Take the steps, and remember a problem that the agent could fix."""
        tree.require_folder()
        try:
            outcome = await steps()
        except Stopped as stopped:
            outcome = stopped.outcome
        tree.records.update(problem=outcome if outcome.fixable else None, problem_base=into)
        return outcome

    async def land(
        self, client: Client, thread: ThreadActor, request: LandRequest, message: str | None, progress: Progress
    ) -> WorktreeOutcome:
        async with self.held(client, thread, progress) as tree, self._turn_to_land(tree):
            work = self.work(thread, tree, message)
            outcome = await self._attempt(tree, lambda: landing.land(tree, work, request), request.into)
            if outcome.outcome == "landed":
                self._record(thread, "landed", outcome.text, landed=True)
            return outcome

    async def undo(self, client: Client, thread: ThreadActor, progress: Progress) -> WorktreeOutcome:
        async with self.held(client, thread, progress) as tree, self._turn_to_land(tree):
            try:
                outcome = await landing.undo(tree)
            except Stopped as stopped:
                return stopped.outcome
            self._record(thread, "landingUndone", outcome.text, landed=None)
            return outcome

    def _record(self, thread: ThreadActor, code: str, text: str, landed: bool | None) -> None:
        # The checkout has changed, and the user must hear that, even if the thread is gone or the store is full.
        with contextlib.suppress(HostError):
            thread.commit()
            if turn := thread.newest_stored_turn():
                thread.state.notice(turn.id, code, text)
            self._worktrees.publish(thread, landed=landed)
            thread.commit()

    async def update(
        self, client: Client, thread: ThreadActor, message: str | None, progress: Progress
    ) -> WorktreeOutcome:
        async def steps() -> WorktreeOutcome:
            base, tip = await tree.base()
            if not await tree.own.contains("HEAD", tip):
                behind = await tree.own.commits(f"HEAD..{tip}")
                await branch.commit(tree, self.work(thread, tree, message))
                await branch.update(tree, base, tip)
                text = f"{tree.worktree.branch} is up to date with {base} now. It was {len(behind)} behind."
                return WorktreeOutcome(outcome="updated", text=text, commit=await tree.own.commit_of("HEAD"))
            return WorktreeOutcome(outcome="nothing", text=f"{tree.worktree.branch} has all that is on {base} already.")

        async with self.held(client, thread, progress) as tree:
            return await self._attempt(tree, steps)

    async def push(
        self, client: Client, thread: ThreadActor, message: str | None, pull_request: bool, progress: Progress
    ) -> WorktreeOutcome:
        async with self.held(client, thread, progress) as tree:
            work = self.work(thread, tree, message)
            return await self._attempt(tree, lambda: publishing.push(tree, work, pull_request))

    async def fix_prompt(self, tree: OpenWorktree, thread: ThreadActor) -> str:
        tree.require_folder()
        try:
            return await fixing.prepare(tree, self.work(thread, tree))
        except Stopped as stopped:  # something else is wrong by now, and comes first
            tree.records.update(problem=stopped.outcome)
            if stopped.outcome.outcome == "conflict":
                raise HostError("refused", stopped.outcome.text) from None
            return await fixing.prepare(tree, self.work(thread, tree))

    async def discard(self, client: Client, thread: ThreadActor, force: bool) -> Discarded:
        async with self.held(client, thread) as tree:
            name = tree.worktree.branch
            if tree.worktree.removed:
                return Discarded(removed=True, text="The worktree was discarded already.")
            if (work := await cleanup.unlanded_work(tree)) and not force:
                return Discarded(removed=False, text=f"The worktree on {name} has {work}.")
            said = [f"Removed the worktree and its branch {name}."]
            if work:
                said.append(f"Until git prunes it, `git branch NAME {await cleanup.last_state(tree)}` has the work.")
            with anyio.CancelScope(shield=True):
                said += filter(None, [await self._worktrees.remove(tree, with_branch=True)])
                thread.mark_agent_outdated()
                self._worktrees.publish(thread, removed=True, port=None)
            return Discarded(removed=True, text=" ".join(said))
