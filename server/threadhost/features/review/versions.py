"""One file at one moment, and the three-way merge that takes a change out of it."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from attrs import frozen

from threadhost.features.review.git import GitFailed
from threadhost.features.review.shadow_repository import ShadowRepository, blob_id

LINK = stat.S_IFLNK


@frozen
class Version:
    """One file at one moment."""

    mode: int  # as in st_mode; a link has no permissions
    id: str  # of its content in the shadow repository


@frozen
class Change:
    """One file before and after something. None is no file."""

    path: str
    before: Version | None
    after: Version | None

    @property
    def name(self) -> str:
        return shown(self.path)

    @property
    def status(self) -> str:
        return "added" if self.before is None else "deleted" if self.after is None else "modified"


class Conflict(Exception):
    """A change cannot be taken out of a file. The message is a sentence about the file."""


def shown(path: str) -> str:
    """The path as clients know it: a byte that is not UTF-8 is written as \\xNN."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_binary(content: bytes) -> bool:
    """As git decides it."""
    return b"\0" in content[:8000]


def without(shadow: ShadowRepository, current: Version | None, change: Change) -> Version | None:
    """`current` as it would be had `change` never been made. Raises Conflict."""
    before, after = change.before, change.after
    if current in (before, after):
        return before
    if current is None:
        raise Conflict("It was deleted since.")
    if after is None:
        raise Conflict("It was created again since.")
    if before is None:
        raise Conflict("It was changed after it was created.")
    if LINK in (current.mode, before.mode, after.mode):
        raise Conflict("It is or was a symbolic link, and was changed again since.")
    mode = before.mode if current.mode == after.mode else current.mode
    if current.mode not in (before.mode, after.mode) and before.mode != after.mode:
        raise Conflict("Its mode was changed again since.")
    if current.id in (before.id, after.id):
        return Version(mode, before.id)
    if before.id == after.id:
        return Version(mode, current.id)
    ours, base, theirs = shadow.read([current.id, after.id, before.id])
    merged = _merge(shadow, ours, base, theirs)
    shadow.write([merged])
    return Version(mode, blob_id(merged))


def with_change(
    shadow: ShadowRepository, current: Version | None, change: Change, winner: Literal["ours", "theirs"] | None = None
) -> Version | None:
    """`current` with `change` made to it. Raises Conflict, unless a `winner` says whose lines stay where they clash."""
    try:
        return without(shadow, current, Change(change.path, change.after, change.before))
    except Conflict:
        if not winner:
            raise
    if current and change.before and change.after and LINK not in (current.mode, change.before.mode, change.after.mode):
        with contextlib.suppress(Conflict):
            ours, base, theirs = shadow.read([current.id, change.before.id, change.after.id])
            merged = _merge(shadow, ours, base, theirs, f"--{winner}")
            shadow.write([merged])
            return Version(current.mode, blob_id(merged))
    return current if winner == "ours" else change.after


def _merge(shadow: ShadowRepository, current: bytes, base: bytes, wanted: bytes, *options: str) -> bytes:
    if any(map(is_binary, (current, base, wanted))):
        raise Conflict("It is binary, and was changed again since.")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("current", "base", "wanted")]
        for file, content in zip(files, (current, base, wanted), strict=True):
            file.write_bytes(content)
        try:
            return shadow.git("merge-file", "--stdout", "--quiet", *options, *map(str, files))
        except GitFailed:
            raise Conflict("The same lines, or those next to them, were changed again since.") from None


def by_path(changes: Iterable[Change]) -> dict[str, list[Change]]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.path, []).append(change)
    return dict(sorted(grouped.items()))


def combined(shadow: ShadowRepository, oldest_first: Iterable[Change]) -> list[Change]:
    """One change for each file. What others did between the changes is left out wherever it can be told apart."""
    result = []
    for path, changes in by_path(oldest_first).items():
        before = after = changes[-1].after
        for change in reversed(changes):
            try:
                before = without(shadow, before, change)
            except Conflict:
                before = change.before
        if before != after:
            result.append(Change(path, before, after))
    return result
