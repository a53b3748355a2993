"""Taking checkpoints around each turn, and noting what others write meanwhile."""

import logging
import os
import stat
import time
import weakref
from pathlib import Path

from attrs import evolve

from threadhost.errors import HostError, as_host_error
from threadhost.features.review import records, sentences
from threadhost.features.review.attribution import HEAD_START, start_of_unannounced_turn
from threadhost.features.review.blame import Blame
from threadhost.features.review.changes import ChangeViewer
from threadhost.features.review.outside_edits import OutsideEdits
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.reported import reported_edits
from threadhost.features.review.reverter import Reverter
from threadhost.features.review.roots import require_few_repositories, require_present
from threadhost.features.review.work_trees import WorkTree, WorkTrees
from threadhost.features.workspace.documents import Buffers, Save
from threadhost.model.thread import ToolCall, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver
from threadhost.runtime.registry import ThreadRegistry

log = logging.getLogger(__name__)


class Review(TurnObserver):
    """Takes a checkpoint before and after each turn. `viewer` shows the difference, and `reverter` takes it back."""

    def __init__(self, threads: ThreadRegistry, buffers: Buffers, state_dir: Path) -> None:
        self.work_trees = WorkTrees(state_dir)
        self.viewer = ChangeViewer(threads, self.work_trees)
        self.reverter = Reverter(threads, self.work_trees, buffers)
        self.blame = Blame(threads, self.work_trees, buffers)
        self._reader = threads.reader
        self._stored_roots: set[str] | None = None
        self._at_work: dict[str, WorkTree] = {}
        self._folder_inodes: weakref.WeakKeyDictionary[ThreadActor, int] = weakref.WeakKeyDictionary()
        buffers.on_save.append(self._saved)

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        began_by_agent = turn.origin == "agent"
        if not began_by_agent:
            self._check_folder(thread)
        if not (root := self.work_trees.root_for(thread)):
            return
        work_tree = self._at_work[thread.id] = self.work_trees[root]
        work_tree.working[thread.id] = self.work_trees.note_writer(root, thread.id)
        if not began_by_agent or thread not in work_tree.outside_edits:
            work_tree.outside_edits[thread] = OutsideEdits()
        try:
            require_few_repositories(root)
            record = TurnCheckpoints(root=root, started=time.time(), before=await work_tree.take(thread))
            if work_tree.leaves_out(thread.state.thread.cwd):
                return
            previous = await self._close_previous(thread, turn, record)
            if began_by_agent and previous:
                record = await self._reach_back(thread, previous, record)
        except Exception as error:
            text = f"No checkpoint was taken, so this turn cannot be reverted: {as_host_error(error).message}"
            thread.state.notice(turn.id, "checkpointFailed", text)
            return
        records.put_checkpoints(thread.state, turn.index, record)

    def _check_folder(self, thread: ThreadActor) -> None:
        """An agent's process follows its folder when that is moved, and would edit files that nobody records."""
        cwd = thread.state.thread.cwd
        require_present(thread.state.thread, cwd)
        inode = os.stat(cwd).st_ino
        if self._folder_inodes.get(thread, inode) != inode:
            thread.mark_agent_outdated()
        self._folder_inodes[thread] = inode

    async def _close_previous(self, thread: ThreadActor, turn: Turn, own: TurnCheckpoints) -> TurnCheckpoints | None:
        """The record of the turn before, if it is in the same work tree."""
        for index in reversed(range(turn.index)):
            if record := records.checkpoints_of(thread.state, index):
                if record.root != own.root:
                    return None
                if record.after:
                    return record
                return await self.work_trees[own.root].close_late(thread, index, record, own.before)
        return None

    async def _reach_back(
        self, thread: ThreadActor, previous: TurnCheckpoints, own: TurnCheckpoints
    ) -> TurnCheckpoints:
        """The checkpoint just taken may hold the first edits of a turn that the agent began by itself."""
        work_tree, since = self.work_trees[own.root], time.time() - HEAD_START
        edits = work_tree.outside_edits[thread]
        earlier = edits.copy().by_path
        before, recent = await work_tree.do(
            lambda checkpoints: start_of_unannounced_turn(checkpoints, thread.id, previous.ids[1], own.before, since)
        )
        for path in earlier.keys() - recent:
            edits.forget(earlier[path])  # `before` holds those already
        started = max(since, previous.ended or 0)
        return evolve(own, before=before, started=started, early=bool(recent - earlier.keys()))

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        state = thread.state
        record = records.checkpoints_of(state, turn.index)
        if record is None:
            _count_reported_edits(thread, turn)
            return
        try:
            record, found = await self.work_trees[record.root].close(thread, record, ending=True)
        except HostError as problem:
            state.notice(turn.id, "checkpointFailed", f"The checkpoint after this turn failed: {problem.message}")
            return
        records.put_checkpoints(state, turn.index, record)
        state.update_turn(turn.id, changed_files=len(found.changes))
        if record.others and found.changes:
            state.notice(turn.id, "sharedFolder", sentences.overlap(self._reader, record.others))
        for moved in record.moved_heads:
            state.notice(turn.id, "headMoved", sentences.head_moved(moved))

    def turn_ended(self, thread: ThreadActor, turn: Turn) -> None:
        if work_tree := self._at_work.pop(thread.id, None):
            work_tree.working.pop(thread.id, None)
            thread.context.tasks.start(work_tree.pack_if_needed())

    def _saved(self, save: Save) -> None:
        for work_tree in self.work_trees.values():
            threads = [thread for thread in work_tree.outside_edits if thread.runner or thread.agent.in_use]
            if threads and save.path.is_relative_to(root := os.path.realpath(work_tree.root)):
                path = str(save.path.relative_to(root))
                for thread in (thread for thread in threads if not _is_editing_through_an_editor(thread)):
                    work_tree.outside_edits[thread].add_save(path, stat.S_IMODE(save.mode), save.before, save.after)

    def former_paths(self, folder: str) -> list[str]:
        """The paths that threads know this folder by, from before its project was moved and linked to."""
        if self._stored_roots is None:
            self._stored_roots = {root for own in records.roots_by_thread(self._reader).values() for root in own}
        found = []
        for root in {*self._stored_roots, *self.work_trees}:
            if (real := os.path.realpath(root)) != root and not Path(root).is_relative_to(folder):
                if Path(real).is_relative_to(folder):
                    found.append(root)
                elif Path(folder).is_relative_to(real):
                    found.append(root + folder.removeprefix(real))
        return found

    async def free_checkpoints(self, *threads: ThreadActor) -> None:
        """Drop the checkpoints of threads that have been deleted."""
        by_root: dict[str, list[str]] = {}
        for thread in threads:
            for root in records.roots_of(thread.state):
                by_root.setdefault(root, []).append(thread.id)
        for root, thread_ids in by_root.items():
            try:
                await self.work_trees[root].release(thread_ids)
            except HostError as problem:
                log.warning("Cannot free the checkpoints of %s in %s: %s", ", ".join(thread_ids), root, problem)


def _count_reported_edits(thread: ThreadActor, turn: Turn) -> None:
    """Set `changed_files` on a turn that has no checkpoints."""
    state = thread.state
    if turn.id in state.turns_without_calls:
        return
    own = {it.index: it for it in thread.reader.entries_with_diffs(thread.id, turn.id)}
    own |= {it.index: it for it in state.entries.values() if it.turn_id == turn.id}  # not stored yet
    if edits := reported_edits(map(own.__getitem__, sorted(own)), state.thread.cwd):
        state.update_turn(turn.id, changed_files=len(edits))


def _is_editing_through_an_editor(thread: ThreadActor) -> bool:
    """An editor's tool, such as a rename, saves the files that it changes for the agent."""
    calls = (entry for entry in thread.state.entries.values() if isinstance(entry, ToolCall))
    return any(call.editor and call.status == "running" and call.tool_kind != "read" for call in calls)
