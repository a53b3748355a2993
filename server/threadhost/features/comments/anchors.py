"""Finding a comment's lines again after the file has changed. No I/O."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from attrs import evolve, frozen

_CONTEXT = 5


@frozen(kw_only=True)
class Anchor:
    """Some lines, and those around them. Indentation is ignored when they are looked for.

    `rival` is how many lines of that context the best other copy of the lines had, so that it is not mistaken for them.
    """

    lines: list[str]
    above: list[str]  # nearest first
    below: list[str]
    rival: int = -1


def anchor_at(lines: Sequence[str], first: int, last: int) -> Anchor:
    """Lines count from 1, and include `last`."""
    anchor = Anchor(
        lines=list(lines[first - 1 : last]),
        above=[line.strip() for line in reversed(lines[max(0, first - 1 - _CONTEXT) : first - 1])],
        below=[line.strip() for line in lines[last : last + _CONTEXT]],
    )
    return evolve(anchor, rival=max((score for line, score in _copies(anchor, lines) if line != first), default=-1))


def locate(anchor: Anchor, lines: Sequence[str], near: int) -> int | None:
    """The line at which the anchor's lines begin now, or None if they are gone."""
    whole = len(anchor.above) + len(anchor.below)
    copies = [(line, score) for line, score in _copies(anchor, lines) if score > anchor.rival or score == whole]
    return max(copies, key=lambda copy: (copy[1], -abs(copy[0] - near)))[0] if copies else None


def _copies(anchor: Anchor, lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where each copy of the lines begins, and how many lines of the context it has."""
    text, wanted = [line.strip() for line in lines], [line.strip() for line in anchor.lines]
    for start, line in enumerate(text):
        if line == wanted[0] and text[start : (end := start + len(wanted))] == wanted:
            above = text[max(0, start - _CONTEXT) : start][::-1]
            yield start + 1, _in_common(anchor.above, above) + _in_common(anchor.below, text[end : end + _CONTEXT])


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
