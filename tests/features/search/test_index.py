"""What is found, and that the index follows the store."""

import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.scripts import words
from threadhost.errors import HostError
from threadhost.features.search.passages import PASSAGE_CHARACTERS, cut
from threadhost.model.events import Append, EntryEvent
from threadhost.model.thread import ToolCall


@pytest.mark.parametrize(
    ("text", "typed", "found"),
    [
        ("The Quick brown fox", "FOX quick", True),
        ("The quick brown fox", "quick wolf", False),
        ("three checkpoints", "checkp", True),
        ("three checkpoints", "checkp ", False),
        ("error 4040", "404", False),
        ("call parse_config() in src/app.py", "parse_config( app.py", True),
        ("Café crème", "cafe CRÈME", True),
        ("cafe\u0301s", "cafés", True),
        ("ΟΔΟΣ Привет", "οδος привет", True),
        ("ＡＢＣ", "abc", True),  # noqa: RUF001
        ("हिन्दी भाषा", "हिन्दी", True),
        ("データベースの接続を修正", "接続", True),
        ("データベースの接続を修正", "正", True),
        ("データベースの接続を修正", "続接", False),
        ("修复login错误", "login错误", True),
        ("데이터베이스를 고쳤다", "데이터베이스", True),
        ("this AND that", "AND", True),
        ("this that", "this OR other", False),
        ("this NOT that", "this NOT that", True),
        ("text: NEAR(a b) ^c", 'text: NEAR(a b) ^c "', True),
        ("anything", "*", False),
        ("anything", "\0'); DROP TABLE words; --", False),
    ],
)
def test_typed_text_is_only_ever_words(library, text, typed, found):
    library.add("a", [text])
    assert bool(library.find(typed)) == found


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8"), max_size=12))
def test_any_text_finds_itself(library, text):
    library.add("a", [f"marker {text}"])
    assert len(library.find(f"marker {text}")) == 1


@pytest.mark.parametrize("count", [3, 60])
def test_every_ending_of_the_last_word_is_found(library, count):
    for number in range(count):
        library.add(str(number), [f"both stem{number or ''}"])
    library.add("other", ["both stel sten"])
    assert len(library.find("both stem")) == count


def test_a_match_says_where_it_is(library):
    long = "filler " * 50 + "the\n\x1b[31m Néedle sits here " + "filler " * 50
    library.add("answer", ["needle early", long])
    library.add("prompt", [], prompt="a needle")
    library.add("title", [], title="Needles")
    answer, prompt, title = library.find("needle")
    assert [(m.turn_id, m.entry_id) for m in (answer, prompt, title)] == [("t", "e1"), ("t", None), (None, None)]
    assert answer.snippet.startswith("…filler ")
    assert "the [31m Néedle sits here" in answer.snippet
    assert (prompt.snippet, len(answer.snippet) < 170) == ("a needle", True)


def test_tool_calls_are_found_by_their_present_text(library):
    library.add("a", [])
    image = {"type": "content", "content": {"type": "image", "data": "pixels"}}
    for output in ("compiling", "finished"):
        content = [{"type": "content", "content": {"type": "text", "text": output}}, image]
        call = ToolCall(id="e0", turn_id="t", title="Run", input={"command": "make all"}, content=content)
        library.change("a", EntryEvent(call))
        assert library.find(f"run make {output}")
    assert library.find("compiling") == library.find("pixels") == []


def test_a_growing_text_is_followed_and_a_deleted_one_leaves_no_word(library):
    library.add("a", ["sta"])
    library.add("b", ["other"])
    assert library.find("sta ")
    text = "rt " + words(20_000)
    for start in range(0, len(text), 30_001):
        library.change("a", Append("e0", text[start : start + 30_001]))
        assert library.find("start")
    assert library.find("sta ") == []
    assert all(library.find(f"w{number}") for number in range(0, 20_000, 499))
    library.delete("a")
    assert library.find("start") == []
    with closing(sqlite3.connect(library.folder / "search.db")) as db:
        db.execute("CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, words, row)")
        assert db.execute("SELECT term FROM terms").fetchall() == [("other",)]


def test_a_store_that_went_back_in_time_is_indexed_again(library):
    library.add("a", ["old"])
    library.change("a", Append("e0", " future"))
    assert library.find("future")
    library.delete("a")
    library.add("a", ["old"])
    assert library.find("future") == []
    assert library.find("old")


@given(st.lists(st.integers(0, 100_000), max_size=5), st.sampled_from([words(15_000), "x" * 100_000]))
def test_cuts_do_not_depend_on_how_the_text_arrives(places, text):
    ends = [0, *sorted(places), len(text)]
    passages = list(cut(text[start:end] for start, end in pairwise(ends)))
    assert passages == list(cut([text]))
    assert "".join(passages) == text
    assert max(map(len, passages)) <= PASSAGE_CHARACTERS


def test_store_and_index_stay_under_three_times_the_text(library):
    text = words(300_000)
    library.add("a", [""])
    library.change("a", *(Append("e0", text[start : start + 4000]) for start in range(0, len(text), 4000)))
    assert library.find("w299999")
    library.database.query("PRAGMA wal_checkpoint(TRUNCATE)")
    assert sum(path.stat().st_size for path in library.folder.glob("*.db*")) < 3 * len(text)


def test_an_endless_query_is_refused(library):
    with pytest.raises(HostError, match="longer than"):
        library.find("a " * 10_000)
