"""A revert as a thread lives it: chosen, recorded so that it can be undone, carried out, and told to the agent."""

import json
import os
import secrets
from collections.abc import Callable, Sequence

from attrs import evolve, frozen

from threadhost.errors import HostError
from threadhost.features.review import records
from threadhost.features.review.changes import NO_CHECKPOINT, difference
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.diffs import patches
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.records import Revert, TurnCheckpoints
from threadhost.features.review.revert import RevertPlan, carry_out, load_steps, plan_revert, save_steps
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.features.review.versions import Change, shown
from threadhost.features.review.work_trees import WorkTrees
from threadhost.features.workspace.documents import Buffers
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry

_NAMED = 30


@frozen(kw_only=True)
class Reverted:
    reverted: list[str]
    conflicts: list[str]
    reasons: dict[str, str]
    revert_id: str | None = None
    turn_id: str | None = None
    turn_index: int | None = None


class Reverter:
    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees, buffers: Buffers) -> None:
        self._threads = threads
        self._work_trees = work_trees
        self._buffers = buffers

    async def revert(
        self, thread_id: str, turn_id: str, paths: list[str] | None, hunks: list[str] | None, onward: bool
    ) -> Reverted:
        if onward and hunks is not None:
            raise HostError("invalidParams", "hunks belong to one turn, and cannot be combined with onward")
        thread = self._idle(thread_id)
        async with thread.between_turns():
            spans = await self._spans(thread, turn_id, onward)

            def choose(checkpoints: Checkpoints) -> Difference:
                found = difference(checkpoints, spans)
                return evolve(found, changes=_chosen(checkpoints.shadow, found.changes, paths, hunks))

            return await self._take_back(thread, spans[0].root, turn_id, choose)

    async def undo(self, thread_id: str, revert_id: str | None) -> Reverted:
        thread = self._idle(thread_id)
        async with thread.between_turns():
            reverts = records.reverts_of(thread.state)
            fitting = [r for r in reverts if (r.id == revert_id if revert_id else not r.undone and not r.is_undo)]
            if not fitting:
                what = f"revert {revert_id!r}" if revert_id else "revert to undo"
                raise HostError("notFound", f"Thread {thread_id} has no {what}")
            revert = fitting[-1]

            def choose(checkpoints: Checkpoints) -> Difference:
                return load_steps(checkpoints.shadow, revert.steps)

            return await self._take_back(thread, revert.root, revert.turn_id, choose, revert)

    async def require_revertible(self, thread_id: str, turn_id: str) -> None:
        await self._spans(self._idle(thread_id), turn_id, onward=True)

    async def _spans(self, thread: ThreadActor, turn_id: str, onward: bool) -> list[TurnCheckpoints]:
        if spans := await self._work_trees.spans(thread, thread.reader.existing_turn(thread.id, turn_id).index, onward):
            return spans
        raise HostError("refused", NO_CHECKPOINT)

    def _idle(self, thread_id: str) -> ThreadActor:
        thread = self._threads.get(thread_id)
        thread.commit()
        if thread.state.thread.status != "idle":
            raise HostError("refused", "The thread is at work. Wait for its turn to end, or cancel it.")
        return thread

    async def _take_back(
        self,
        thread: ThreadActor,
        root: str,
        turn_id: str,
        choose: Callable[[Checkpoints], Difference],
        undoing: Revert | None = None,
    ) -> Reverted:
        work_tree, state = self._work_trees[root], thread.state
        own_folders = folders_above(os.path.relpath(state.thread.cwd, root) + "/.")

        def prepare(checkpoints: Checkpoints) -> tuple[RevertPlan, set[str], str]:
            found = choose(checkpoints)
            plan = plan_revert(checkpoints.shadow, found.changes)
            return plan, {*found.folders, *own_folders}, save_steps(checkpoints.shadow, thread.id, plan.steps)

        plan, keep, steps = await work_tree.do(prepare)
        for step in plan.steps:
            if self._buffers.has_unsaved(os.path.join(root, step.path)):
                plan.refuse(step.path, "It has unsaved changes in an editor.")
        earlier = records.reverts_of(state)
        is_undo = undoing is not None and not undoing.is_undo
        revert = Revert(id=secrets.token_hex(4), root=root, turn_id=turn_id, steps=steps, is_undo=is_undo)
        if plan.pending():
            # Stored first, so that even a revert that the host dies in can be undone.
            records.put_reverts(state, [*earlier, revert])
            thread.commit()
            work_tree.note_writer(thread.id)
            await work_tree.do(lambda checkpoints: carry_out(checkpoints.shadow, plan, keep))
        done = plan.pending()
        # An undo that met a conflict stays the default, to be tried again.
        earlier = [evolve(r, undone=True) if r == undoing and not plan.conflicts else r for r in earlier]
        records.put_reverts(state, [*earlier, revert] if done else earlier)
        if done:
            _announce(thread, revert, done)
        thread.commit()
        reasons = {shown(path): reason for path, reason in sorted(plan.conflicts.items())}
        names = [step.name for step in done]
        return Reverted(reverted=names, conflicts=list(reasons), reasons=reasons, revert_id=revert.id if done else None)


def _chosen(
    shadow: ShadowRepository, changes: list[Change], paths: list[str] | None, hunks: list[str] | None
) -> list[Change]:
    if paths is None and hunks is None:
        return changes
    whole = {path.removeprefix(shadow.root + "/") for path in paths or ()}
    if unknown := whole - {change.name for change in changes}:
        raise HostError("notFound", f"{min(unknown)!r} is not among the changes")
    with_hunks = (
        [patch for patch in patches(shadow, changes) if not patch.hunks.keys().isdisjoint(hunks)] if hunks else []
    )
    if unknown := set(hunks or ()) - {id for patch in with_hunks for id in patch.hunks}:
        raise HostError("notFound", f"The turn has no hunk {min(unknown)!r}")
    parts = [patch.only(shadow, hunks or ()) for patch in with_hunks if patch.change.name not in whole]
    return [change for change in changes if change.name in whole] + parts


def _announce(thread: ThreadActor, revert: Revert, done: Sequence[Change]) -> None:
    more = f" and {len(done) - _NAMED} more" if done[_NAMED:] else ""
    names = ", ".join(step.name for step in done[:_NAMED]) + more
    verb = "Undid the revert of" if revert.is_undo else "Reverted changes to"
    thread.state.notice(revert.turn_id, "revertUndone" if revert.is_undo else "reverted", f"{verb} {names}.")
    fates = {"added": "restored", "deleted": "removed", "modified": "changed back"}
    files = ", ".join(f"{json.dumps(step.name, ensure_ascii=False)} ({fates[step.status]})" for step in done[:_NAMED])
    what = "undid their revert of your changes" if revert.is_undo else "reverted changes that you made earlier"
    thread.prompts.add_note(
        f"(The user {what}. In {revert.root}: {files}{more}. Read these files again before you edit them.)"
    )
