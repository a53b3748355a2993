"""Lines, positions and edits as LSP defines them. No I/O."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from threadhost.jsonvalues import Json

# str.splitlines also breaks at form feeds and U+2028, which editors do not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
# Matching lines is quadratic at worst, so a longer run of changes counts as one.
_MOST_LINES_MATCHED = 5000


def split_lines(text: str) -> list[str]:
    """Each line with its ending. The last has none, and may be empty."""
    lines: list[str] = _LINE.findall(text)
    return lines if text and text[-1] not in "\r\n" else [*lines, ""]


def body(line: str) -> str:
    return line.rstrip("\r\n")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _width(text: str, encoding: str) -> int:
    codec, unit = _CODECS[encoding]
    return len(text.encode(codec, "surrogatepass")) // unit


def _locate(lines: list[str], position: Json, encoding: str) -> tuple[int, int]:
    """The line, and the index in it. A position past the end means the end."""
    number, units = position["line"], position["character"]
    if min(number, units) < 0:
        raise ValueError("a position is negative")
    if number >= len(lines):
        return len(lines) - 1, len(lines[-1])
    before = body(lines[number])[:units]
    index, excess = len(before), _width(before, encoding) - units
    while excess > 0:
        index -= 1
        excess -= _width(before[index], encoding)
    return number, index


def apply_change(lines: list[str], change: Json, encoding: str) -> None:
    """Apply one of `didChange`'s content changes in place."""
    if change.get("range") is None:
        lines[:] = split_lines(change["text"])
        return
    (first, start), (last, end) = sorted(_locate(lines, change["range"][side], encoding) for side in ("start", "end"))
    # The line above takes part because its CR may be joined by a new LF.
    above = max(first - 1, 0)
    changed = split_lines("".join(lines[above:first]) + lines[first][:start] + change["text"] + lines[last][end:])
    lines[above : last + 1] = changed if last == len(lines) - 1 else changed[:-1]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many items both begin with."""
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """The runs of lines that differ, on each side."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_LINES_MATCHED:
        yield slice(head, head + len(old)), slice(head, head + len(new))
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield slice(head + old_start, head + old_end), slice(head + new_start, head + new_end)


def minimal_edits(before: str, after: str, encoding: str) -> list[Json]:
    """LSP text edits that turn one text into the other, and leave alone what they share."""
    old, new = split_lines(before), split_lines(after)
    edits = []
    for old_run, new_run in _differences(old, new):
        removed, added = "".join(old[old_run]), "".join(new[new_run])
        # No position lies between a CR and its LF, so neither cut may.
        head = len(removed[: _shared(removed, added)].removesuffix("\r"))
        tail = _shared(removed[head:][::-1], added[head:][::-1])
        if tail and removed[: len(removed) - tail].endswith("\r"):
            tail -= 1
        start, end = (_position(old_run.start, removed[:cut], encoding) for cut in (head, len(removed) - tail))
        edits.append({"range": {"start": start, "end": end}, "newText": added[head : len(added) - tail]})
    return edits


def _position(first_line: int, passed: str, encoding: str) -> Json:
    lines = split_lines(passed)
    return {"line": first_line + len(lines) - 1, "character": _width(lines[-1], encoding)}


def keep_line_ends(before: str, after: str) -> str:
    """`after` with the line ends of `before`: a kept line keeps its own, and a new one gets the commonest."""
    total, crlf = before.count("\n"), before.count("\r\n")
    if not total:
        return after
    usual = "\r\n" if crlf * 2 > total else "\n"
    if crlf in (0, total):
        return with_lf(after).replace("\n", usual)
    endings: list[str] = re.findall(r"\r?\n", before)
    *old, _ = with_lf(before).split("\n")
    *new, last = with_lf(after).split("\n")
    for old_run, new_run in reversed(list(_differences(old, new))):
        endings[old_run] = [usual] * len(new[new_run])
    return "".join(line + ending for line, ending in zip(new, endings, strict=True)) + last
