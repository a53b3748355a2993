"""Changes as unified diffs, in hunks that can be taken back one by one."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from attrs import field, frozen

from threadhost.features.review.line_edits import LineEdit, lines_of, parse_edits, without_edits
from threadhost.features.review.shadow_repository import ShadowRepository, blob_id
from threadhost.features.review.versions import Change, Version

MAX_DIFF_BYTES = 2**20
MAX_TOTAL_BYTES = 8 * 2**20
_FILE = re.compile(rb"diff --git a/(\d+) ")
_FIRST_NUMBER = 10**8  # so that all have one length, and git keeps their order


@frozen
class Hunk:
    id: str
    header: str
    reverted: bool | None = None


@frozen(kw_only=True)
class FileDiff:
    path: str
    status: str
    diff: str
    binary: bool = False
    hunks: list[Hunk] = field(factory=list)
    too_long: bool | None = None
    reverted: Literal["all", "part"] | None = None


@frozen
class Patch:
    """One file's change, with its hunks."""

    change: Change
    hunks: dict[str, bytes]  # by id
    binary: bool = False
    too_long: bool = False

    def shown(self) -> FileDiff:
        change = self.change
        old, new = labels(change.name, change.status)
        lines = [f"diff --git {' '.join(labels(change.name))}", *_mode_lines(change)]
        if self.binary:
            lines.append(f"Binary files {old} and {new} differ")
        elif self.hunks:
            lines += [f"--- {old}", f"+++ {new}"]
        return FileDiff(
            path=change.name,
            status=change.status,
            diff="\n".join([*lines, b"".join(self.hunks.values()).decode(errors="replace")]),
            binary=self.binary,
            too_long=self.too_long or None,
            hunks=[Hunk(id, hunk[: hunk.index(b"\n")].decode(errors="replace")) for id, hunk in self.hunks.items()],
        )

    def edits(self) -> list[tuple[str, LineEdit]]:
        """Each run of changed lines, in order, with its hunk's id."""
        return [(id, edit) for id, hunk in self.hunks.items() for edit in parse_edits(lines_of(hunk))]

    def only(self, shadow: ShadowRepository, edits: Sequence[LineEdit]) -> Change:
        """The part of the change that these edits make."""
        change = self.change
        if not change.before or not change.after or change.before.mode >> 12 != change.after.mode >> 12:
            return change
        (content,) = shadow.read([change.after.id])
        shadow.write([content := without_edits(content, edits)])
        return Change(change.path, Version(change.after.mode, blob_id(content)), change.after)


def labels(name: str, status: str = "modified") -> tuple[str, str]:
    """Quoted as git does, so that no name can pass for a line of the diff."""
    old, new = f"a/{name}", f"b/{name}"
    if re.search(r'[\x00-\x1f"\\]', name):
        old, new = json.dumps(old, ensure_ascii=False), json.dumps(new, ensure_ascii=False)
    return "/dev/null" if status == "added" else old, "/dev/null" if status == "deleted" else new


def patches(
    shadow: ShadowRepository, changes: Sequence[Change], total_bytes: int | None = MAX_TOTAL_BYTES
) -> list[Patch]:
    """A patch for each change. Edited files get their share of `total_bytes` first, ahead of an installed package.

    Git sees the files under numbers, so neither their names nor their attributes reach it.
    """
    if not changes:
        return []
    order = sorted(range(len(changes)), key=lambda at: (changes[at].status != "modified", changes[at].path.count("/")))
    numbered = [(number, changes[index]) for number, index in enumerate(order, _FIRST_NUMBER)]
    old = shadow.tree((number, change.before.id) for number, change in numbered if change.before)
    new = shadow.tree((number, change.after.id) for number, change in numbered if change.after)
    result = [Patch(change, {}) for change in changes]
    room = total_bytes or math.inf
    with shadow.git.start("diff-tree", "--patch", "--histogram", old, new) as output:
        for number, text in _by_file(output()):
            change = changes[index := order[number - _FIRST_NUMBER]]
            if len(text) > min(room, MAX_DIFF_BYTES):
                result[index] = Patch(change, {}, too_long=True)
                continue
            room -= len(text)
            heading, *hunks = re.split(rb"(?m)^(?=@@ )", text)
            by_id = {hashlib.sha256(change.name.encode() + hunk).hexdigest()[:10]: hunk for hunk in hunks}
            result[index] = Patch(change, by_id, binary=b"\nBinary files " in heading)
    return result


def _by_file(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each file's part of the output, cut off once it is over the limit."""
    number, text = None, bytearray()
    for line in lines:
        if found := _FILE.match(line):
            if number is not None:
                yield number, bytes(text)
            number, text = int(found[1]), bytearray()
        elif len(text) <= MAX_DIFF_BYTES:
            text += line
    if number is not None:
        yield number, bytes(text)


def _mode_lines(change: Change) -> list[str]:
    match change.before, change.after:
        case None, Version(mode):
            return [f"new file mode {mode:o}"]
        case Version(mode), None:
            return [f"deleted file mode {mode:o}"]
        case Version(old), Version(new) if old != new:
            return [f"old mode {old:o}", f"new mode {new:o}"]
    return []
