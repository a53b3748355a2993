"""The work trees that threads are checkpointed in, as the host's loop sees them."""

import asyncio
import contextlib
import os
import weakref
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

from attrs import evolve

from threadhost.errors import HostError
from threadhost.features.review import records
from threadhost.features.review.attribution import attribute
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.git import run_in_worker
from threadhost.features.review.outside_edits import OutsideEdits
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.roots import require_present, root_of
from threadhost.runtime.actor import ThreadActor

T = TypeVar("T")


class WorkTree:
    """One checkpointed folder: its checkpoints, which one worker uses at a time, and who is writing in it."""

    def __init__(self, home: Path, root: str) -> None:
        self.root = root
        self.working: dict[str, set[str]] = {}  # each thread with a turn here, and the others that it has met
        # Since each thread's last turn began or ended.
        self.outside_edits: weakref.WeakKeyDictionary[ThreadActor, OutsideEdits] = weakref.WeakKeyDictionary()
        self._checkpoints = Checkpoints(home, root)
        self._lock = asyncio.Lock()
        self._packing = asyncio.Lock()  # taken first, and held for longer: no turn waits for it
        self._pruning = asyncio.Lock()
        self._reads: set[asyncio.Future[None]] = set()
        self._home = home

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[Checkpoints]:
        async with self._lock:
            yield self._checkpoints

    async def do(self, work: Callable[[Checkpoints], T]) -> T:
        async with self.held() as checkpoints:
            return await run_in_worker(lambda: work(checkpoints))

    async def read(self, work: Callable[[Checkpoints], T]) -> T:
        """For work on checkpoints that a thread holds. No turn waits for it, and what it writes lasts until it ends."""
        async with self._pruning:
            self._reads.add(ended := asyncio.get_running_loop().create_future())
        try:
            return await run_in_worker(lambda: work(Checkpoints(self._home, self.root)))
        finally:
            self._reads.remove(ended)
            ended.set_result(None)

    async def take(self, thread: ThreadActor) -> str:
        require_present(thread.state.thread, self.root)
        records.note_root(thread.state, self.root)
        thread.commit()
        return await self.do(lambda checkpoints: checkpoints.take(thread.id))

    async def close(
        self, thread: ThreadActor, record: TurnCheckpoints, ending: bool
    ) -> tuple[TurnCheckpoints, Difference]:
        """A running turn's record as of now, and its changes. Unless it is `ending`, it can be closed again later."""
        edits = self.outside_edits.get(thread, OutsideEdits()).copy()
        if ending:
            self.outside_edits[thread] = OutsideEdits()
        after = await self.take(thread)
        late = self.outside_edits[thread].copy() if ending else OutsideEdits()
        record = evolve(record, others=sorted(self.working.get(thread.id, ())))
        return await self.do(lambda checkpoints: attribute(checkpoints, thread.id, record, after, edits, late))

    async def close_late(self, thread: ThreadActor, index: int, record: TurnCheckpoints, after: str) -> TurnCheckpoints:
        """Store the last checkpoint of a turn that was cut short, unless someone else has done so meanwhile."""
        late, none = evolve(record, late=True), OutsideEdits()
        closed, _ = await self.do(lambda checkpoints: attribute(checkpoints, thread.id, late, after, none, none))
        if (stored := records.checkpoints_of(thread.state, index)) and stored.after:
            return stored
        records.put_checkpoints(thread.state, index, closed)
        return closed

    async def pack_if_needed(self) -> None:
        checkpoints = self._checkpoints
        if self._packing.locked():
            return
        async with self._packing_alone():
            grown, checkpoints.has_grown = checkpoints.has_grown, False
            if grown and await asyncio.to_thread(checkpoints.shadow.needs_repacking):
                await run_in_worker(checkpoints.shadow.repack)
            elif checkpoints.shadow.needs_packing():
                await self.do(lambda checkpoints: checkpoints.shadow.pack())

    async def repack(self, afresh: bool) -> None:
        async with self._packing_alone():
            await run_in_worker(lambda: self._checkpoints.shadow.repack(afresh))

    async def release(self, thread_ids: list[str]) -> None:
        async with self._packing_alone(), self._pruning:
            if self._reads:
                await asyncio.wait(self._reads)
            await self.do(lambda checkpoints: checkpoints.release(*thread_ids))

    @contextlib.asynccontextmanager
    async def _packing_alone(self) -> AsyncIterator[None]:
        async with self._packing:
            try:
                yield
            except HostError:
                await self.do(lambda checkpoints: checkpoints.shadow.remove_partial_packs())
                raise

    def leaves_out(self, folder: str) -> bool:
        return self._checkpoints.leaves_out(folder)


class WorkTrees(dict[str, WorkTree]):
    """Every work tree in use, by its top. A folder that was moved and linked to is here under both paths."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def __missing__(self, root: str) -> WorkTree:
        work_tree = self[root] = WorkTree(self._home, root)
        return work_tree

    def root_for(self, thread: ThreadActor) -> str | None:
        """Where the thread's next checkpoint belongs. Behind a link it stays with the earlier ones."""
        root = root_of(thread.state.thread.cwd)
        return next((known for known in records.roots_of(thread.state) if os.path.realpath(known) == root), root)

    def note_writer(self, root: str, thread_id: str) -> set[str]:
        """The thread is about to write in `root`. Returns the others that are at work there, or above or below it."""
        others, own = set(), Path(os.path.realpath(root))
        for work_tree in (work_tree for work_tree in self.values() if work_tree.working):
            theirs = Path(os.path.realpath(work_tree.root))
            inner, outer = (own, theirs) if own.is_relative_to(theirs) else (theirs, own)
            if inner.is_relative_to(outer) and not (inner != outer and self._leaves_out(outer, inner)):
                for other in work_tree.working.keys() - {thread_id}:
                    work_tree.working[other].add(thread_id)
                    others.add(other)
        return others

    def _leaves_out(self, outer: Path, inner: Path) -> bool:
        return str(outer) in self and self[str(outer)].leaves_out(str(inner))

    async def of_turns(self, thread: ThreadActor, first: int, onward: bool) -> dict[int, TurnCheckpoints]:
        """The closed record of the turn with that index, if it has one, and with `onward` those of the later turns."""
        if not onward:
            record = records.checkpoints_of(thread.state, first)
            return {first: await self.closed(thread, first, record)} if record else {}
        known = {index: record for index, record in records.all_checkpoints(thread.state).items() if index >= first}
        # Only those in the work tree of the newest: a `git init` can move a folder to another.
        root = known[max(known)].root if known else None
        return {i: await self.closed(thread, i, record) for i, record in known.items() if record.root == root}

    async def closed(self, thread: ThreadActor, index: int, record: TurnCheckpoints) -> TurnCheckpoints:
        """The record with an `after`: a passing one for a turn that runs, and a lasting one for a turn cut short."""
        if record.after:
            return record
        work_tree = self[record.root]
        if not os.path.isdir(record.root):
            return evolve(record, after=record.before, late=True)
        if thread.runner and thread.runner.turn.index == index:
            passing, _ = await work_tree.close(thread, record, ending=False)
            stored = records.checkpoints_of(thread.state, index)
            return stored if stored and stored.after else passing
        return await work_tree.close_late(thread, index, record, await work_tree.take(thread))
