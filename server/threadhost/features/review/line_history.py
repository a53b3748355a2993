"""Following a file's lines through the checkpoints of one work tree, to the turns that wrote them."""

import re
from collections.abc import Sequence

from attrs import frozen

from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.git import split
from threadhost.features.review.line_edits import LineEdit, edits_between, lines_of, parse_edits

_COMMIT_LINE = re.compile(rb"^[0-9a-f]{40}\n", re.MULTILINE)
_CREATED = b"\nnew file mode "
_MOST_RENAMES = 20
_TRIVIAL = 4  # a line this short says nothing about where it came from


@frozen(kw_only=True, eq=False)
class RecordedTurn:
    """An ended turn and its checkpoints."""

    thread_id: str
    index: int
    before: str
    after: str
    started: float
    ended: float


Authors = list[RecordedTurn | None]


@frozen
class _Step:
    """From one checkpoint to another. With a `turn` that is its work, and otherwise anyone's."""

    old: str
    new: str
    turn: RecordedTurn | None = None
    overlaps: bool = False  # the step before has led to `new` already, and this one only says what is the turn's


class _Lines:
    """The author of each line of a file as it is edited. Lines past the end of the list have none."""

    def __init__(self) -> None:
        self.authors: Authors = []
        self.was_edited = False
        self._removed: dict[bytes, Authors] = {}  # by their text, for when a revert or a switch brings them back

    def apply(self, edits: Sequence[LineEdit], turn: RecordedTurn | None) -> None:
        self.was_edited = True
        for edit in edits:
            self._extend(end := edit.old_start + len(edit.old))
            old = self._removed[b"".join(edit.old)] = self.authors[edit.old_start : end]
            if old[1:]:
                self._removed |= {line: [by] for line, by in zip(edit.old, old, strict=True) if line.strip()[_TRIVIAL:]}
        for edit in reversed(edits):
            new: Authors = [turn] * len(edit.new) if turn else self._returning(edit.new)
            self.authors[edit.old_start : edit.old_start + len(edit.old)] = new

    def claim(self, edits: Sequence[LineEdit], turn: RecordedTurn) -> None:
        """Of turns that ran at once, the first to end with a line is taken to have written it."""
        for edit in edits:
            self._extend(end := edit.new_start + len(edit.new))
            for index in range(edit.new_start, end):
                if not (author := self.authors[index]) or author.ended <= turn.started:
                    self.authors[index] = turn

    def _returning(self, lines: list[bytes]) -> Authors:
        if (block := self._removed.get(b"".join(lines))) is not None:
            return block
        return [self._removed.get(line, [None])[0] if line.strip()[_TRIVIAL:] else None for line in lines]

    def _extend(self, length: int) -> None:
        self.authors += [None] * (length - len(self.authors))


def authors_of(checkpoints: Checkpoints, turns: Sequence[RecordedTurn], path: str, content: bytes) -> Authors:
    """The turn that wrote each line of `content`, the file's present text. The turns are in the order of their ends."""
    steps: list[_Step] = []
    for previous, turn in zip([None, *turns], turns, strict=False):
        if previous and turn.started < previous.ended:
            steps += [_Step(previous.after, turn.after), _Step(turn.before, turn.after, turn, overlaps=True)]
        else:
            steps += [_Step(previous.after, turn.before)] if previous else []
            steps.append(_Step(turn.before, turn.after, turn))
    steps = [step for step in steps if step.old != step.new]
    if not steps:
        return []
    last, shadow = turns[-1].after, checkpoints.shadow
    lines = _follow(checkpoints, steps, path, _MOST_RENAMES)
    if not lines.was_edited:
        return []
    lines.apply(edits_between(shadow, _content(checkpoints, last, path), content), None)
    return lines.authors[: len(lines_of(content))]


def _follow(checkpoints: Checkpoints, steps: Sequence[_Step], path: str, renames: int) -> _Lines:
    """One git process compares every pair of checkpoints."""
    options = ("--stdin", "--always", "--patch", "--unified=0", "--text", "--ignore-cr-at-eol", "--histogram")
    pairs = (f"{step.new} {step.old}\n".encode() for step in steps)
    output = checkpoints.shadow.git("--literal-pathspecs", "diff-tree", *options, "--", path, feed=pairs)
    diffs = _COMMIT_LINE.split(output)[1:]
    lines = _Lines()
    created = [at for at, diff in enumerate(diffs) if _CREATED in diff and not steps[at].overlaps]
    for at, (step, diff) in enumerate(zip(steps, diffs, strict=True)):
        if not diff:
            continue
        edits, turn = parse_edits(lines_of(diff)), step.turn
        if created and at == created[-1]:
            if renames and (source := _renamed_from(checkpoints, step, path)):
                lines = _follow(checkpoints, steps[:at], source, renames - 1)
                old, new = _content(checkpoints, step.old, source), _content(checkpoints, step.new, path)
                edits = edits_between(checkpoints.shadow, old, new)
            elif not checkpoints.load(step.old)[0].covers(path):
                turn = None
        if turn and step.overlaps:
            lines.claim(edits, turn)
        else:
            lines.apply(edits, turn)
    return lines


def _renamed_from(checkpoints: Checkpoints, step: _Step, path: str) -> str | None:
    fields = split(checkpoints.shadow.git("diff-tree", "-r", "-z", "-M", "--diff-filter=R", step.old, step.new))
    return next((old for old, new in zip(fields[1::3], fields[2::3], strict=True) if new == path), None)


def _content(checkpoints: Checkpoints, checkpoint: str, path: str) -> bytes:
    """Empty if there is no such file."""
    return checkpoints.shadow.git("cat-file", "blob", f"{checkpoint}:{path}", allow=[128])
