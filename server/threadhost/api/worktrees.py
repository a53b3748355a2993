"""A thread's worktree: its state, its setup, and landing, pushing or discarding its work."""

import uuid

from threadhost.api.turns import TurnsApi
from threadhost.features.review.changes import Changes, FileVersions
from threadhost.features.worktrees import creation, status
from threadhost.features.worktrees.actions import FIX_PREFIX, Discarded, WorktreeActions
from threadhost.features.worktrees.creation import WorktreeRequest
from threadhost.features.worktrees.feature import Deleted, Worktrees
from threadhost.features.worktrees.git import user_environment
from threadhost.features.worktrees.landing import LandRequest
from threadhost.features.worktrees.opened import Progress
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Turn
from threadhost.model.worktree import WorktreeOptions, WorktreeOutcome, WorktreeStatus
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry, require_folder

__all__ = ["Deleted", "Discarded", "LandRequest", "Progress", "WorktreeRequest", "WorktreesApi"]


class WorktreesApi:
    """Git runs with the client's environment. A cancel stops an action at a point where nothing is half done."""

    def __init__(self, threads: ThreadRegistry, worktrees: Worktrees, turns: TurnsApi) -> None:
        self._threads = threads
        self._actions = WorktreeActions(threads, worktrees)
        self._turns = turns

    async def options(self, client: Client, cwd: str) -> WorktreeOptions:
        require_folder(cwd)
        return await creation.options(creation.checkout_around(cwd, user_environment(client.env)))

    async def status(self, client: Client, thread_id: str) -> WorktreeStatus:
        tree = self._actions.open(client, thread := self._threads.get(thread_id))
        return await status.status(tree, self._actions.work(thread, tree).proposed)

    async def changes(self, client: Client, thread_id: str) -> Changes:
        return await status.changes(self._actions.open(client, self._threads.get(thread_id)))

    async def file(self, client: Client, thread_id: str, path: str) -> FileVersions:
        return await status.file(self._actions.open(client, self._threads.get(thread_id)), path)

    async def land(
        self, client: Client, thread_id: str, request: LandRequest, message: str | None, progress: Progress
    ) -> WorktreeOutcome:
        return await self._actions.land(client, self._threads.get(thread_id), request, message, progress)

    async def undo(self, client: Client, thread_id: str, progress: Progress) -> WorktreeOutcome:
        return await self._actions.undo(client, self._threads.get(thread_id), progress)

    async def update(self, client: Client, thread_id: str, message: str | None, progress: Progress) -> WorktreeOutcome:
        return await self._actions.update(client, self._threads.get(thread_id), message, progress)

    async def push(
        self, client: Client, thread_id: str, message: str | None, pull_request: bool, progress: Progress
    ) -> WorktreeOutcome:
        return await self._actions.push(client, self._threads.get(thread_id), message, pull_request, progress)

    async def discard(self, client: Client, thread_id: str, force: bool) -> Discarded:
        return await self._actions.discard(client, self._threads.get(thread_id), force)

    async def fix(self, client: Client, thread_id: str) -> Turn:
        """Start a turn that asks the agent to fix what stopped the last landing or update."""
        thread = self._threads.get(thread_id)
        async with self._actions.held(client, thread) as tree:
            prompt: list[ContentBlock] = [{"type": "text", "text": await self._actions.fix_prompt(tree, thread)}]
            turn = await self._send(client, thread, prompt, f"{FIX_PREFIX}{uuid.uuid4()}")
            tree.records.update(problem=None)
            return turn

    async def setup(self, client: Client, thread_id: str, skip: bool) -> Turn | None:
        """Have the setup run again before the next turn, or not at all. A prompt that it failed is sent again."""
        thread = self._threads.get(thread_id)
        async with self._actions.held(client, thread) as tree:
            tree.require_folder()
            tree.records.update(needs_setup=not skip)
            last = self._newest_turn(thread)
            if last and last.error and last.error.code == "setupFailed":
                return await self._send(client, thread, last.prompt)
            return None

    async def _send(
        self, client: Client, thread: ThreadActor, prompt: list[ContentBlock], turn_id: str | None = None
    ) -> Turn:
        """The turn continues the one before, so it may do without asking what that one might."""
        last = self._newest_turn(thread)
        return await self._turns.start(client, thread.id, prompt, turn_id, approve=last.approve if last else None)

    def _newest_turn(self, thread: ThreadActor) -> Turn | None:
        thread.commit()
        return thread.newest_stored_turn()
