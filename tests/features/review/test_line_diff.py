"""Diffs of reported texts."""

import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from threadhost.model.line_diff import hunk_lines


def applied(old, diff):
    result, at = [], 0
    for line in diff:
        if header := re.match(r"@@ -(\d+)(,0 )?", line):
            start = int(header[1]) - (not header[2])
            result, at = result + old[at:start], start
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + old[at:]


@given(*[st.lists(st.sampled_from("abcdefghijkl"), max_size=16)] * 2, st.sampled_from([0, 400]))
def test_the_hunks_turn_the_old_text_into_the_new(old, new, padding):
    same = [str(number) for number in range(padding)]
    old, new = old[:8] + same + old[8:], new[:8] + same + new[8:]
    assert applied(old, hunk_lines(old, new)) == new


def test_a_small_diff_reads_as_difflibs():
    old, new = list("abcdefghijklmnop"), list("aXcdefghijklmnopq")
    assert list(hunk_lines(old, new)) == list(difflib.unified_diff(old, new, lineterm=""))[2:]


def test_a_long_text_is_compared_exactly_without_difflib_searching_it(monkeypatch):
    old = [f"line {number}" for number in range(4000)]
    new = [line + "!" * (number % 2) for number, line in enumerate(old)]
    searched, search = [], difflib.SequenceMatcher.find_longest_match
    monkeypatch.setattr(
        difflib.SequenceMatcher, "find_longest_match", lambda it, *span: searched.append(len(it.a)) or search(it, *span)
    )
    assert [line[1:] for line in hunk_lines(old, new) if line[0] == "+"] == new[1::2]
    assert max(searched) == 1
