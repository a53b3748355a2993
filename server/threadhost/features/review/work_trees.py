"""The work trees that threads are checkpointed in, as the host's loop sees them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

from attrs import evolve

from threadhost.features.review import records
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.git import run_in_worker
from threadhost.features.review.records import TurnCheckpoints
from threadhost.runtime.actor import ThreadActor

T = TypeVar("T")


class WorkTree:
    def __init__(self, home: Path, root: str) -> None:
        self.root = root
        self.working: dict[str, set[str]] = {}  # each thread with a turn here, and the others that it has met
        self._checkpoints = Checkpoints(home, root)
        self._lock = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[Checkpoints]:
        async with self._lock:
            yield self._checkpoints

    async def do(self, work: Callable[[Checkpoints], T]) -> T:
        async with self.held() as checkpoints:
            return await run_in_worker(lambda: work(checkpoints))

    async def take(self, thread: ThreadActor) -> str:
        records.note_root(thread.state, self.root)
        thread.commit()
        return await self.do(lambda checkpoints: checkpoints.take(thread.id))

    def leaves_out(self, folder: str) -> bool:
        return self._checkpoints.leaves_out(folder)

    def note_writer(self, thread_id: str) -> set[str]:
        """The thread is about to write here. Returns the others that are at work."""
        others = self.working.keys() - {thread_id}
        for other in others:
            self.working[other].add(thread_id)
        return others


class WorkTrees(dict[str, WorkTree]):
    """By the top of the work tree."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def __missing__(self, root: str) -> WorkTree:
        work_tree = self[root] = WorkTree(self._home, root)
        return work_tree

    async def spans(self, thread: ThreadActor, first: int, onward: bool) -> list[TurnCheckpoints]:
        """The closed span of the turn with that index, if it has one, and with `onward` those of the later turns."""
        if not onward:
            span = records.span_of(thread.state, first)
            return [await self.closed(thread, first, span)] if span else []
        spans = {index: span for index, span in records.spans_of(thread.state).items() if index >= first}
        # Only those in the work tree of the newest: a `git init` can move a folder to another.
        root = spans[max(spans)].root if spans else None
        return [await self.closed(thread, index, span) for index, span in spans.items() if span.root == root]

    async def closed(self, thread: ThreadActor, index: int, span: TurnCheckpoints) -> TurnCheckpoints:
        """The span with an `after`: a passing one for a turn that runs, and a lasting one for a turn cut short."""
        if span.after:
            return span
        work_tree = self[span.root]
        if thread.runner and thread.runner.turn.index == index:
            return evolve(span, after=await work_tree.take(thread), others=sorted(work_tree.working.get(thread.id, ())))
        return close_late(thread, index, await work_tree.take(thread)) or span


def close_late(thread: ThreadActor, index: int, checkpoint: str) -> TurnCheckpoints | None:
    span = records.span_of(thread.state, index)
    if span and not span.after:
        records.put_span(thread.state, index, span := evolve(span, after=checkpoint, late=True))
    return span
