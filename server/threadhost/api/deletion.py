"""Deleting a thread, with all that the features keep for it."""

import os.path

import anyio

from threadhost.features.review.feature import Review
from threadhost.features.transcripts.feature import Transcripts
from threadhost.features.worktrees.feature import Worktrees
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry


class Deletion:
    """Runs each delete to its end, even if its client leaves or the host stops."""

    def __init__(self, threads: ThreadRegistry, transcripts: Transcripts, review: Review, worktrees: Worktrees) -> None:
        self._threads = threads
        self._transcripts = transcripts
        self._review = review
        self._worktrees = worktrees

    async def delete(self, thread_id: str, remove_worktree: bool = False) -> str | None:
        """Returns the path of the thread's worktree, if that was left."""
        return await self._threads.context.tasks.submit(self._delete(self._threads.get(thread_id), remove_worktree))

    async def _delete(self, thread: ThreadActor, remove_worktree: bool) -> str | None:
        with anyio.CancelScope(shield=True):
            await self._threads.delete(thread)
            self._transcripts.stop_following(thread.id)
            await self._review.free_checkpoints(thread)
            if worktree := thread.state.thread.worktree:
                await self._worktrees.release(worktree, remove_worktree)
        return worktree.path if worktree and os.path.exists(worktree.path) else None
