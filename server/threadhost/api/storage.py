"""What takes the space in the state folder, and freeing it."""

import asyncio
import functools
from collections.abc import Collection

import anyio
from attrs import field, frozen

from threadhost.api.deletion import Deletion
from threadhost.errors import HostError
from threadhost.features.review import records
from threadhost.features.review.feature import Review
from threadhost.features.storage.shrinker import Shrinker
from threadhost.features.storage.usage import StorageUsage, ThreadSize, disk_bytes, measure, thread_sizes
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

__all__ = ["Freed", "StorageApi", "StorageUsage"]


@frozen(kw_only=True)
class Freed:
    """`threads` were deleted, or would be. `warnings` says what was kept, and why."""

    freed_bytes: int = 0
    threads: list[ThreadSize] = field(factory=list)
    warnings: list[str] = field(factory=list)


class StorageApi:
    """Nothing here deletes what a user stored, except `prune`."""

    def __init__(self, threads: ThreadRegistry, deletion: Deletion, review: Review, shrinker: Shrinker) -> None:
        self._threads = threads
        self._deletion = deletion
        self._review = review
        self._folder = threads.context.committer.database.path.parent
        self._shrinker = shrinker

    async def usage(self, limit: int) -> StorageUsage:
        return await self._threads.read(lambda reader: measure(self._folder, reader, limit))

    async def compact(self) -> Freed:
        before = await self._size()
        warnings = [problem] if (problem := await self._shrinker.shrink(asked=True)) else []
        for root in sorted({root for own in records.roots_by_thread(self._threads.reader).values() for root in own}):
            try:
                await self._review.work_trees[root].repack(afresh=True)
            except HostError as failure:
                warnings.append(f"The checkpoints of {root} were not packed: {failure.message}")
        return Freed(freed_bytes=max(0, before - await self._size()), warnings=warnings)

    async def prune(self, client: Client, before: float, among: Collection[str] | None, dry_run: bool) -> Freed:
        """Delete the threads that have not changed since `before`, unless they are in use."""
        ids = [id for id in self._threads.reader.thread_ids(updated_before=before) if among is None or id in among]
        old = await self._threads.read(functools.partial(thread_sizes, thread_ids=ids))
        size = 0 if dry_run else await self._size()
        chosen, warnings = [], []
        deleted: list[ThreadActor] = []
        try:
            for it in old:
                if not (stored := self._threads.reader.find(it.thread_id)) or stored.updated_at >= before:
                    continue
                if use := _use_of(thread := self._threads.get(it.thread_id)):
                    warnings.append(f"Thread {it.thread_id[:8]} is kept, because {use}.")
                    continue
                chosen.append(it)
                if not dry_run:
                    deleted.append(thread)
                    outcome = await self._deletion.delete(thread.id, client=client, free_checkpoints=False)
                    warnings += filter(None, [outcome.kept_reason])
        finally:
            with anyio.CancelScope(shield=True):  # together, since each round packs a whole repository again
                await self._review.free_checkpoints(*(it for it in deleted if it.buffer.closed))
        if dry_run:
            return Freed(threads=chosen, warnings=warnings)
        warnings += filter(None, [await self._shrinker.shrink(asked=True)])
        return Freed(freed_bytes=max(0, size - await self._size()), threads=chosen, warnings=warnings)

    async def _size(self) -> int:
        return await asyncio.to_thread(disk_bytes, self._folder)


def _use_of(thread: ThreadActor) -> str | None:
    if thread.state.turns or thread.state.thread.hold:
        return "it has a turn that runs or waits"
    if thread.state.thread.background:
        return "it has background jobs"
    return "a client has it open" if thread.subscriptions else None
