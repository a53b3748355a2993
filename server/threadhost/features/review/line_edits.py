"""Runs of changed lines, which are finer than the hunks of a diff."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attrs import define

from threadhost.features.review.shadow_repository import ShadowRepository

_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@define
class LineEdit:
    """The lines `old`, at the index `old_start`, became the lines `new`, at `new_start`. Indexes count from 0."""

    old_start: int
    new_start: int
    old: list[bytes]
    new: list[bytes]

    def reversed(self) -> "LineEdit":
        return LineEdit(self.new_start, self.old_start, self.new, self.old)


def lines_of(content: bytes) -> list[bytes]:
    """As git splits them."""
    return io.BytesIO(content).readlines()


def parse_edits(diff: Iterable[bytes]) -> list[LineEdit]:
    """The edits in the lines of one file's unified diff."""
    edits: list[LineEdit] = []
    old = new = -1
    last: list[bytes] = []
    edit = None
    for line in diff:
        mark = line[:1]
        if mark == b"@" and (found := _HEADER.match(line)):
            old, new, edit = int(found[1]) - (found[2] != b"0"), int(found[3]) - (found[4] != b"0"), None
        elif old < 0 or mark == b"d":  # a heading
            old = -1
        elif mark == b" ":
            old, new, edit = old + 1, new + 1, None
        elif mark in b"-+":
            if edit is None:
                edits.append(edit := LineEdit(old, new, [], []))
            (last := edit.old if mark == b"-" else edit.new).append(line[1:])
            old, new = old + (mark == b"-"), new + (mark == b"+")
        elif mark == b"\\" and edit:
            last[-1] = last[-1][:-1]
    return edits


def edits_between(shadow: ShadowRepository, old: bytes, new: bytes) -> list[LineEdit]:
    """A change of line ends alone is no edit."""
    if old == new:
        return []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_bytes(old)
        Path(folder, "new").write_bytes(new)
        options = ("--no-index", "--histogram", "--text", "--ignore-cr-at-eol")
        return parse_edits(lines_of(shadow.git("diff", *options, f"{folder}/old", f"{folder}/new", allow=[1])))


def without_edits(content: bytes, edits: Sequence[LineEdit]) -> bytes:
    """`content` is the new text, and the edits are in order."""
    lines = lines_of(content)
    for edit in reversed(edits):
        lines[edit.new_start : edit.new_start + len(edit.new)] = edit.old
    return b"".join(lines)


def touched(edits: Sequence[LineEdit], first: int, last: int) -> Iterator[int]:
    """Which of the edits the new text's lines `first` to `last` point at. These count from 1."""
    for number, edit in enumerate(edits):
        if edit.new_start < last and first <= edit.new_start + len(edit.new):
            yield number


def beside(edits: Sequence[LineEdit], first: int, last: int) -> list[int]:
    """The removal just above these lines, or else the one just below: removed lines have no line to point at."""
    return [n for at in (first - 1, last) for n, edit in enumerate(edits) if not edit.new and edit.new_start == at][:1]


def old_line(edits: Sequence[LineEdit], line: int) -> int | None:
    """Where a line of the new text was in the old one, or None if an edit wrote it. Both count from 1."""
    shift = 0
    for edit in edits:
        if line <= edit.new_start:
            break
        if line <= edit.new_start + len(edit.new):
            return None
        shift += len(edit.old) - len(edit.new)
    return line + shift
