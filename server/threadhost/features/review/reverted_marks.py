"""Marking the files and hunks of a diff that have been reverted."""

import contextlib
from collections.abc import Sequence

from attrs import evolve

from threadhost.features.review.diffs import FileDiff, Patch
from threadhost.features.review.line_edits import lines_of
from threadhost.features.review.records import Revert
from threadhost.features.review.revert import load_steps
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.features.review.versions import Conflict, Version, without


class RevertedMarks:
    """Goes by what the reverts and undos wrote, and not by the disk, so that later edits change no mark."""

    def __init__(self, shadow: ShadowRepository, oldest_first: Sequence[Revert]) -> None:
        self._shadow = shadow
        self._written: dict[str, Version | None] = {}
        in_effect = set()
        for revert, steps in zip(oldest_first, load_steps(shadow, [r.steps for r in oldest_first]), strict=True):
            self._written |= {step.path: step.after for step in steps.changes}
            in_effect |= {step.path for step in steps.changes if revert.in_effect}
        self._written = {path: self._written[path] for path in in_effect}

    def shown(self, patch: Patch) -> FileDiff:
        change, file = patch.change, patch.shown()
        written = self._written.get(change.path, change.after)
        if written == change.after:
            return file
        with contextlib.suppress(Conflict):
            if without(self._shadow, written, change) == written:
                return evolve(file, reverted="all", hunks=[evolve(hunk, reverted=True) for hunk in file.hunks])
        if not (written and change.after and patch.hunks):
            return evolve(file, reverted="part")
        after, now = self._shadow.read([change.after.id, written.id])

        def is_reverted(hunk: bytes) -> bool:
            new = _side(hunk, b" +")
            return now.count(new) < after.count(new) and _side(hunk, b" -") in now

        hunks = [evolve(hunk, reverted=is_reverted(patch.hunks[hunk.id]) or None) for hunk in file.hunks]
        return evolve(file, reverted="part", hunks=hunks)


def _side(hunk: bytes, marks: bytes) -> bytes:
    return b"".join(line[1:] for line in lines_of(hunk) if line[:1] in marks).removesuffix(b"\n")
