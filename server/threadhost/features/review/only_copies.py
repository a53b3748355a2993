"""Keeping a revert away from files that may hold the only copy of something that the turn did not make."""

import contextlib
from collections import Counter
from collections.abc import Collection, Sequence

from threadhost.features.review.checkpoints import Difference
from threadhost.features.review.line_edits import lines_of
from threadhost.features.review.revert import RevertPlan, version_on_disk
from threadhost.features.review.shadow_repository import ShadowRepository, blob_id
from threadhost.features.review.uncovered import Unrestorable
from threadhost.features.review.versions import LINK, Change, by_path, is_binary, shown

_EMPTY = blob_id(b"")
_OLDER = "It may be the only copy: it is older than the turn, which moved or unpacked it here."


def keep_only_copies(
    shadow: ShadowRepository, plan: RevertPlan, found: Difference, older: Collection[str], reported: Collection[str]
) -> None:
    """Take such files out of the plan.

    `found` is all that the turns changed, whatever part is to be reverted. The files in `older` have content from
    before their turn, and the agent wrote those in `reported` with an edit tool.
    """
    history = by_path(found.changes)
    origins: dict[str, list[str]] = {}
    for path, changes in history.items():
        if changes[0].before:
            origins.setdefault(changes[0].before.id, []).append(path)
    lost = [item for item in found.unrestorable if item.lost and item.size != 0]
    lost += [Unrestorable(path, "") for path in older if history[path][1:]]
    steps = [step for step in plan.pending() if step.before and step.before.mode != LINK and step.before.id != _EMPTY]
    steps = [step for step in steps if not (step.before and step.after and step.before.id == step.after.id)]
    for step in steps:
        if step.path in older:
            plan.keep(step.path, _OLDER)
    # A file that is kept no longer comes back as it was, which may make another file the only copy of that.
    count = -1
    while count < (count := len(plan.conflicts)):
        stuck = [Unrestorable(path, "") for path in plan.conflicts if _was_deleted(history[path])]
        unknown = [step for step in steps if step.before and step.before.id not in origins]
        _keep_what_may_hold(shadow, plan, [step for step in unknown if step.path not in reported], [*lost, *stuck])
        _keep_moved(shadow, plan, steps, origins)


def _was_deleted(changes: list[Change]) -> bool:
    return changes[0].before is not None and any(change.after is None for change in changes)


def _keep_moved(shadow: ShadowRepository, plan: RevertPlan, steps: list[Change], origins: dict[str, list[str]]) -> None:
    restored = {step.path for step in plan.pending()}
    for step in steps:
        assert step.before
        id, sources = step.before.id, origins.get(step.before.id, [])
        if sources and restored.isdisjoint(sources) and not any(_holds(shadow, path, id) for path in sources):
            plan.keep(step.path, f"It holds what {shown(sources[0])} held, which this revert does not bring back.")


def _holds(shadow: ShadowRepository, path: str, id: str) -> bool:
    with RevertPlan().attempt(path):
        version = version_on_disk(shadow.root, path)[0]
        return version is not None and version.id == id
    return False


def _keep_what_may_hold(
    shadow: ShadowRepository, plan: RevertPlan, steps: Sequence[Change], lost: Sequence[Unrestorable]
) -> None:
    """Any new or binary file could be an archive of what is lost. An edited text has to have room for it."""
    if not lost:
        return
    steps = [step for step in steps if step.path not in plan.conflicts]
    contents = shadow.read(side.id for step in steps if step.after for side in (step.before, step.after) if side)
    with contextlib.closing(contents):
        for step in steps:
            fitting = lost
            if step.after:
                now, wanted = next(contents), next(contents)
                room = sum(map(len, (Counter(lines_of(now)) - Counter(lines_of(wanted))).elements()))
                fitting = [item for item in lost if is_binary(now) or (item.size or 1) <= room]
            if fitting:
                plan.keep(step.path, f"It may hold the only copy of {shown(fitting[0].path)}, which is gone.")
