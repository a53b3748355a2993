"""Choosing a part of some changes: by file, by hunk or by line."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from attrs import field, frozen, validators

from threadhost.errors import HostError
from threadhost.features.review.diffs import Patch, patches
from threadhost.features.review.line_edits import LineEdit, beside, edits_between, old_line, touched
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.features.review.versions import Change, combined

Side = Literal["after", "before", "current"]


@frozen(kw_only=True)
class LineRange:
    """Lines of a file before or after the changes, or as it is now. They count from 1, and include `end_line`."""

    path: str
    line: int = field(validator=validators.ge(1))
    end_line: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    side: Side = "after"

    @property
    def bounds(self) -> tuple[int, int]:
        return min(self.line, self.end_line or self.line), max(self.line, self.end_line or self.line)


@frozen(kw_only=True)
class Selection:
    """What to revert; with nothing named, all of it. `force` takes in files that may be the only copy of something."""

    paths: list[str] | None = None
    hunks: list[str] | None = None
    lines: list[LineRange] | None = None
    force: bool = False


def below(paths: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a file is one of these paths, or lies in one."""
    wanted = {os.path.normpath(path) for path in paths}

    def test(name: str) -> bool:
        name = name.rstrip("/")
        while name and name != "/":
            if name in wanted:
                return True
            name = os.path.dirname(name)
        return "." in wanted

    return test


def select(shadow: ShadowRepository, changes: list[Change], selection: Selection) -> list[Change]:
    """The chosen part of the changes, which are oldest first."""
    if (selection.paths, selection.hunks, selection.lines) == (None, None, None):
        return changes
    root = shadow.root + "/"
    whole = {path.removeprefix(root) for path in selection.paths or ()}
    ranges = [(place.path.removeprefix(root), place) for place in selection.lines or ()]
    pointed_at, hunks = {name for name, _ in ranges}, set(selection.hunks or ())
    if unknown := (whole | pointed_at) - {change.name for change in changes}:
        raise HostError("notFound", f"{min(unknown)!r} is not among the changes")
    chosen = [change for change in changes if change.name in whole]
    candidates = combined(shadow, (change for change in changes if hunks or change.name in pointed_at))
    for patch in patches(shadow, candidates, total_bytes=None):
        name, edits = patch.change.name, patch.edits()
        numbers = {number for number, (hunk, _) in enumerate(edits) if hunk in hunks}
        hunks -= patch.hunks.keys()
        for place in (place for path, place in ranges if path == name):
            numbers |= _pointed_at(shadow, patch, [edit for _, edit in edits], place)
        if numbers and name not in whole:
            chosen.append(patch.only(shadow, [edits[number][1] for number in sorted(numbers)]))
    if hunks:
        raise HostError("notFound", f"The turn has no hunk {min(hunks)!r}")
    return chosen


def _pointed_at(shadow: ShadowRepository, patch: Patch, edits: Sequence[LineEdit], place: LineRange) -> set[int]:
    name, (first, last) = patch.change.name, place.bounds
    if patch.binary or patch.too_long:
        raise HostError("refused", f"{name} is binary or its diff is too long, so it can only be reverted whole.")
    if place.side == "before":
        edits = [edit.reversed() for edit in edits]
    bounds = _in_text_after(shadow, patch.change, first, last) if place.side == "current" else (first, last)
    if bounds and (numbers := set(touched(edits, *bounds)) or set(beside(edits, *bounds))):
        return numbers
    raise HostError("notFound", f"There is no change to revert at {name}:{first}.")


def _in_text_after(shadow: ShadowRepository, change: Change, first: int, last: int) -> tuple[int, int] | None:
    """Where these lines of the file as it is now were after the change, if any of them was there."""
    if not change.after:
        return None
    (after,) = shadow.read([change.after.id])
    with open(os.path.join(shadow.root, change.path), "rb") as file:
        since = edits_between(shadow, after, now := file.read())
    lines = [old for line in range(first, min(last, now.count(b"\n") + 1) + 1) if (old := old_line(since, line))]
    return (lines[0], lines[-1]) if lines else None
