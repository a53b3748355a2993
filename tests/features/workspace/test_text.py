"""Sync and edits, checked against an editor that counts code units in a flat buffer."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadhost.features.workspace.text import apply_change, keep_line_ends, minimal_edits, split_lines, with_lf

texts = st.lists(st.sampled_from(["a", "b", "é", "😀", "\n", "\r\n", "\r", "\f", "\u2028", "\x85"])).map("".join)
encodings = st.sampled_from(["utf-8", "utf-16", "utf-32"])


def positions(text, encoding):
    """Each offset at which a cursor can be, with its LSP position."""
    found = {}
    for offset in range(len(text) + 1):
        if text[max(offset - 1, 0) : offset + 1] != "\r\n" or not offset:
            *above, line = re.split("\r\n|\r|\n", text[:offset])
            units = {"utf-8": len(line.encode()), "utf-16": len(line) + line.count("😀"), "utf-32": len(line)}
            found[offset] = {"line": len(above), "character": units[encoding]}
    return found


def span(first_line, first, last_line, last):
    return {"start": {"line": first_line, "character": first}, "end": {"line": last_line, "character": last}}


@given(texts, encodings, st.data())
def test_the_copy_follows_any_edits(text, encoding, data):
    lines = split_lines(text)
    for added in data.draw(st.lists(texts, min_size=1, max_size=6)):
        places = positions(text, encoding)
        start, end = sorted(data.draw(st.sampled_from(list(places))) for _ in range(2))
        apply_change(lines, {"range": {"start": places[start], "end": places[end]}, "text": added}, encoding)
        text = text[:start] + added + text[end:]
        assert lines == split_lines(text)


@given(texts, texts, texts, texts, encodings)
def test_minimal_edits_give_the_new_text(head, old, new, tail, encoding):
    text, after = head + old + tail, head + new + tail
    offsets = {tuple(position.values()): offset for offset, position in positions(text, encoding).items()}
    for edit in reversed(minimal_edits(text, after, encoding)):
        start, end = (offsets[tuple(edit["range"][side].values())] for side in ("start", "end"))
        text = text[:start] + edit["newText"] + text[end:]
    assert text == after


def test_edits_touch_only_what_changed():
    assert minimal_edits("😀 one\nsame\nthree\n", "😀 1\nsame\nthree!\n", "utf-16") == [
        {"range": span(0, 3, 0, 6), "newText": "1"},
        {"range": span(2, 5, 2, 5), "newText": "!"},
    ]


def test_a_long_run_of_changes_is_one_edit():
    before, after = ("".join(f"{n}{mark * (n % 2)}\n" for n in range(6000)) for mark in "ab")
    assert len(minimal_edits(before, after, "utf-16")) == 1


@pytest.mark.parametrize(
    ("where", "expected"),
    [(span(0, 99, 0, 99), "ab!\r\ncd"), (span(1, 1, 99, 0), "ab\r\nc!"), (span(1, 1, 0, 1), "a!d"), (None, "!")],
)
def test_ranges_past_the_end_backwards_or_absent(where, expected):
    lines = split_lines("ab\r\ncd")
    apply_change(lines, {"range": where, "text": "!"}, "utf-16")
    assert "".join(lines) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a\r\nb\r\n", "a\nc\r\nd", "a\r\nc\r\nd"),
        ("a\nb\n", "a\r\nc\r\n", "a\nc\n"),
        ("a\r\nb\nc\r\n", "a\nnew\nb\nc\n", "a\r\nnew\r\nb\nc\r\n"),
        ("no line end", "a\r\nb\n", "a\r\nb\n"),
    ],
)
def test_line_ends_are_kept(before, after, expected):
    assert keep_line_ends(before, after) == expected


@given(texts, texts)
def test_keeping_line_ends_changes_nothing_else(before, after):
    assert keep_line_ends(before, after).replace("\r", "") == after.replace("\r", "")
    if "\r\r" not in before:
        assert keep_line_ends(before, with_lf(before)) == before
