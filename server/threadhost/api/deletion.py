"""Deleting a thread, with all that the features keep for it."""

import anyio

from threadhost.features.review.feature import Review
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.worktrees.feature import Deleted, Worktrees
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry


class Deletion:
    """Runs each delete to its end, even if its client leaves or the host stops."""

    def __init__(self, threads: ThreadRegistry, transcripts: Transcripts, review: Review, worktrees: Worktrees) -> None:
        self._threads = threads
        self._transcripts = transcripts
        self._review = review
        self._worktrees = worktrees

    async def delete(
        self, thread_id: str, remove_worktree: bool = False, client: Client | None = None, free_checkpoints: bool = True
    ) -> Deleted:
        """The worktree's teardown and the user's git filters get the environment of the `client`."""
        thread = self._threads.get(thread_id)
        return await self._threads.context.tasks.submit(self._delete(thread, remove_worktree, client, free_checkpoints))

    async def _delete(
        self, thread: ThreadActor, remove_worktree: bool, client: Client | None, free_checkpoints: bool
    ) -> Deleted:
        with anyio.CancelScope(shield=True):
            await self._threads.delete(thread)
            self._transcripts.stop_following(thread.id)
            if free_checkpoints:
                await self._review.free_checkpoints(thread)
            if worktree := thread.state.thread.worktree:
                return await self._worktrees.release(worktree, client.env if client else None, remove_worktree)
        return Deleted()
