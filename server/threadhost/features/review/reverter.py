"""Reverts and undos of a thread: planned, recorded so that they can be undone, carried out, and announced."""

import os
import secrets
import time
from collections.abc import Callable, Sequence

from attrs import evolve, frozen

from threadhost.errors import HostError
from threadhost.features.review import records, sentences
from threadhost.features.review.changes import difference
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.only_copies import keep_only_copies
from threadhost.features.review.outcome import Reverted, announce, outcome_of
from threadhost.features.review.records import Revert, TurnCheckpoints
from threadhost.features.review.reported import reported_paths
from threadhost.features.review.revert import RevertPlan, carry_out, load_steps, plan_revert, save_steps
from threadhost.features.review.roots import require_present
from threadhost.features.review.selection import Selection, select
from threadhost.features.review.versions import Change
from threadhost.features.review.work_trees import WorkTrees
from threadhost.features.workspace.documents import Buffers
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.committer import notify_all
from threadhost.runtime.registry import ThreadRegistry


@frozen(kw_only=True)
class LastRevert:
    revert_id: str
    thread_id: str
    title: str
    turn_id: str
    at: float | None = None
    paths: list[str]


class Reverter:
    """Takes turns' changes back. `on_written` hears the id of each thread that has changed files in that way."""

    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees, buffers: Buffers) -> None:
        self.on_written: list[Callable[[str], None]] = []
        self._threads = threads
        self._work_trees = work_trees
        self._buffers = buffers

    async def revert(
        self, thread_id: str, turn_id: str, selection: Selection, onward: bool = False, preview: bool = False
    ) -> Reverted:
        """Take back one turn, or with `onward` the later ones too. A `preview` writes nothing."""
        if onward and selection.hunks is not None:
            raise HostError("invalidParams", "hunks belong to one turn, and cannot be combined with onward")
        thread = self._idle(thread_id)
        async with thread.between_turns():
            by_index = await self._checkpoints(thread, turn_id, onward)
            turns = list(by_index.values())
            root, cwd = turns[0].root, thread.state.thread.cwd
            reported = await self._threads.read(lambda reader: reported_paths(reader, thread_id, by_index, cwd, root))

            def choose(checkpoints: Checkpoints) -> tuple[Difference, list[Change]]:
                found = difference(checkpoints, turns)
                return found, select(checkpoints.shadow, found.changes, selection)

            found, chosen = await self._work_trees[root].do(choose)
            plan = await self._plan(root, chosen)
            if not selection.force:
                older = {path for turn in turns for path in turn.older}
                await self._work_trees[root].do(lambda it: keep_only_copies(it.shadow, plan, found, older, reported))
            warnings = sentences.about_authorship(thread.reader, turns)
            if preview:
                result = outcome_of(thread_id, plan)
                warnings += sentences.unreported([step.path for step in plan.pending() if step.path not in reported])
            else:
                revert = Revert(id="", root=root, turn_id=turn_id, steps="", last_index=max(by_index))
                result = await self._carry_out(thread, revert, plan, found.folders)
            only_lines = bool(selection.hunks or selection.lines) and not selection.paths
            unrestorable = sentences.reasons(() if only_lines else found.unrestorable)
            return evolve(result, warnings=warnings, unrestorable=unrestorable)

    async def undo(self, thread_id: str, revert_id: str | None) -> Reverted:
        thread = self._idle(thread_id)
        async with thread.between_turns():
            reverts = records.reverts_of(thread.state)
            fitting = [r for r in reverts if (r.id == revert_id if revert_id else r.in_effect)]
            if not fitting:
                what = f"revert {revert_id!r}" if revert_id else "revert to undo"
                raise HostError("notFound", f"Thread {thread_id} has no {what}")
            undoing = fitting[-1]
            require_present(thread.state.thread, undoing.root)
            written = await self._steps_of(undoing)
            plan = await self._plan(undoing.root, written.changes)
            undo = evolve(undoing, is_undo=not undoing.is_undo, undone=False)
            return await self._carry_out(thread, undo, plan, written.folders, undoing)

    async def last(self, wanted: Callable[[str], bool]) -> LastRevert | None:
        """The newest revert that is in effect, among the threads whose ids are `wanted`."""
        reader = self._threads.reader
        own = ((id, [r for r in reverts if r.in_effect]) for id, reverts in records.reverts_by_thread(reader).items())
        newest = [(id, reverts[-1]) for id, reverts in own if reverts and wanted(id)]
        if not newest:
            return None
        thread_id, revert = max(newest, key=lambda pair: pair[1].at or 0)
        title, paths = reader.thread(thread_id).title, [step.name for step in (await self._steps_of(revert)).changes]
        return LastRevert(
            revert_id=revert.id, thread_id=thread_id, title=title, turn_id=revert.turn_id, at=revert.at, paths=paths
        )

    async def require_revertible(self, thread_id: str, turn_id: str) -> None:
        """Raise whatever would refuse a revert from this turn onward."""
        await self._checkpoints(self._idle(thread_id), turn_id, onward=True)

    async def _steps_of(self, revert: Revert) -> Difference:
        return (await self._work_trees[revert.root].do(lambda it: load_steps(it.shadow, [revert.steps])))[0]

    async def _checkpoints(self, thread: ThreadActor, turn_id: str, onward: bool) -> dict[int, TurnCheckpoints]:
        turns = await self._work_trees.of_turns(thread, thread.reader.existing_turn(thread.id, turn_id).index, onward)
        if not turns:
            raise HostError("refused", sentences.NO_CHECKPOINT)
        require_present(thread.state.thread, turns[min(turns)].root)
        return turns

    def _idle(self, thread_id: str) -> ThreadActor:
        thread = self._threads.get(thread_id)
        thread.commit()
        if thread.state.thread.status != "idle":
            raise HostError("refused", "The thread is at work. Wait for its turn to end, or cancel it.")
        return thread

    async def _plan(self, root: str, changes: Sequence[Change]) -> RevertPlan:
        plan = await self._work_trees[root].do(lambda checkpoints: plan_revert(checkpoints.shadow, changes))
        self._spare_unsaved(root, plan)
        return plan

    def _spare_unsaved(self, root: str, plan: RevertPlan) -> None:
        unsaved = self._buffers.unsaved_in(root)
        for step in plan.steps:
            if step.path in unsaved:
                plan.refuse(step.path, "It has unsaved changes in an editor.")

    async def _carry_out(
        self, thread: ThreadActor, revert: Revert, plan: RevertPlan, folders: list[str], undoing: Revert | None = None
    ) -> Reverted:
        """`folders` stay even if the revert empties them."""
        work_tree, state = self._work_trees[revert.root], thread.state
        own_folder = os.path.relpath(os.path.realpath(state.thread.cwd), os.path.realpath(revert.root))
        keep = {*folders, *folders_above(own_folder + "/.")}
        earlier = records.reverts_of(state)
        if plan.pending():
            steps = await work_tree.do(lambda checkpoints: save_steps(checkpoints.shadow, thread.id, plan.pending()))
            revert = evolve(revert, id=secrets.token_hex(4), steps=steps, at=time.time())
            # Stored first, so that even a revert that the host dies in can be undone.
            records.put_reverts(state, [*earlier, revert])
            thread.commit()
            self._work_trees.note_writer(revert.root, thread.id)
            self._spare_unsaved(revert.root, plan)
            await work_tree.do(lambda checkpoints: carry_out(checkpoints.shadow, plan, keep))
        done = plan.pending()
        # An undo that met a conflict stays the default, to be tried again.
        earlier = [evolve(r, undone=True) if r == undoing and not plan.conflicts else r for r in earlier]
        records.put_reverts(state, [*earlier, revert] if done else earlier)
        if done:
            announce(thread, revert, done)
            for edits in work_tree.outside_edits.values():
                edits.add_revert(done)
        thread.commit()
        notify_all(self.on_written, thread.id)
        return evolve(outcome_of(thread.id, plan), revert_id=revert.id if done else None)
