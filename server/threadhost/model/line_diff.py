"""Unified diffs of texts that agents report, in close to linear time. difflib alone is quadratic, or worse."""

import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_MAX_COMPARED_LINES = 400


def hunk_lines(old: Sequence[str], new: Sequence[str], context: int = 3) -> Iterator[str]:
    """Each hunk's `@@` line, with no line end, and then its lines as they were given, each behind its mark."""
    for group in _Matcher(old, new).get_grouped_opcodes(context):
        yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
        for kind, old_start, old_end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-") + line for line in old[old_start:old_end])
            if kind != "equal":
                yield from ("+" + line for line in new[new_start:new_end])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """Splits long texts at the lines that each has once, as a patience diff does, and compares what lies between."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        pairs: list[tuple[int, int]] = []
        i = j = 0
        anchors = _unique_pairs(old, new) if max(len(old), len(new)) > _MAX_COMPARED_LINES else []
        for a, b in [*anchors, (len(old), len(new))]:
            pairs += [(i + x, j + y) for x, y in _equal_pairs(old[i:a], new[j:b])] + [(a, b)]
            i, j = a + 1, b + 1
        blocks: list[Match] = []
        for a, b in pairs[:-1]:
            if blocks and (last := blocks[-1]).a + last.size == a and last.b + last.size == b:
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(old), len(new), 0)]


def _equal_pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The indexes of matching lines. Past the common start and end, a long stretch counts as replaced."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    yield from ((n, n) for n in range(head))
    if head + tail < shorter and max(len(old), len(new)) - head - tail <= _MAX_COMPARED_LINES:
        middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
        yield from ((head + a + n, head + b + n) for a, b, size in middle.get_matching_blocks() for n in range(size))
    yield from ((len(old) - n, len(new) - n) for n in range(tail, 0, -1))


def _unique_pairs(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The indexes of the most lines that each text has once, and that both have in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: b for b, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[tuple[int, int]] = []  # the last pair of the best run of each length
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((a, places[line]) for a, line in enumerate(old) if line in places):
        length = bisect.bisect(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (before := previous[run[-1]]):
        run.append(before)
    return run[::-1]
