"""The screens and the printer, with no host."""

import io
import re

import pyte
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadhost.cli import wording
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.screen import Screen
from threadhost.cli.live.terminal import TerminalScreen
from threadhost.cli.output import inert
from threadhost.cli.view import View

MESSAGE = {"id": "m", "kind": "message"}
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
OWN_CODES = re.compile(r"\x1b\[[0-9;]*m|\x1b\[A|\r\x1b\[J|\x1b\[\?7[hl]")
BLOCKS = [
    "# Title",
    "Some **bold** words, and enough more of them to wrap around the edge of a narrow screen.",
    "- one\n- two\n\n  with a second paragraph\n- three",
    "1. first\n\n2. second",
    "```python\ndef f():\n\n    return 1\n\n# not a title\n```",
    "```\n" + "a long block\n" * 30 + "```",
    "| a | b |\n|---|---|\n| 1 | a wider cell |",
    "> quoted\n> twice",
    "Setext\n======",
    "日本語のテキスト" * 4,
]


@pytest.fixture(autouse=True, scope="module")
def small_screen():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "40")
        patch.setenv("LINES", "12")
        patch.setenv("TERM", "xterm")
        yield


def drawn(pieces):
    stream = io.StringIO()
    screen = TerminalScreen(stream)
    for piece in pieces:
        screen.text(MESSAGE, piece)
        screen.refresh(["working on something with a title that is far too long for one row"])
    screen.end_text()
    screen.refresh([])
    return stream.getvalue()


def seen(pieces):
    screen = pyte.HistoryScreen(40, 12, history=10_000)
    pyte.Stream(screen).feed(drawn(pieces).replace("\n", "\r\n"))
    rows = [*screen.history.top, *(screen.buffer[row] for row in range(12))]
    return "\n".join("".join(row[column].data for column in range(40)).rstrip() for row in rows).rstrip()


@settings(max_examples=25)
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=4), st.lists(st.integers(0, 400), max_size=8))
def test_where_the_chunks_were_cut_leaves_no_trace_on_the_screen(blocks, cuts):
    text = "\n\n".join(blocks)
    edges = [0, *sorted(cuts), None]
    assert seen([text[edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]) == seen([text])


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("a List<T> and <div>\n\n<b>block</b>", "a List<T> and <div>\n\n<b>block</b>"),
        ("[bold]not markup[/bold] :smile:", "[bold]not markup[/bold] :smile:"),
        ("[here](https://example.com)", "here (https://example.com)"),
        ("see [1]\n\n[1]: https://example.com", "see [1]\n\n[1]: https://example.com"),
        ("one\ntwo", "one\ntwo"),
    ],
)
def test_markdown_hides_nothing(source, shown):
    assert seen([source]) == shown


def test_news_that_comes_in_mid_paragraph_is_put_after_it():
    stream = io.StringIO()
    screen = TerminalScreen(stream)
    screen.text(MESSAGE, "half a ")
    screen.lines(["✓ Build"])
    screen.text(MESSAGE, "sentence\n\nnext\n")
    screen.refresh([])
    assert stream.getvalue().startswith("half a sentence\n\n✓ Build\n")


@pytest.mark.parametrize("block", ["**word** " * 30_000, "> " * 30 + "text"], ids=["huge", "deep"])
def test_a_block_that_is_too_much_to_render_is_printed_as_it_is(block):
    assert drawn([block]).endswith(block + "\n")


def test_a_long_word_in_a_table_is_not_cut():
    assert "x" * 60 in re.sub(r"\s", "", seen([f"| a |\n|---|\n| {'x' * 60} |"]))


@pytest.mark.parametrize(
    "pieces",
    [
        ["\x1b]52;c;eA==\x07 \x9b2J \x08\r"],
        ["\x1b", "[2J"],
        ["&#27;[2J &#x9b;2J &#13; &#12; &#7;"],
        ["[x](http://a/%1b[2J) <http://a/%1b%5b2J%07> ![&#27;](%1b)"],
    ],
)
def test_no_escape_gets_through_markdown(pieces):
    assert not CONTROL.search(OWN_CODES.sub("", drawn(pieces)))


@given(st.text())
def test_inert_text_has_no_controls_and_is_otherwise_unchanged(text):
    assert not CONTROL.search(inert(text))
    ordinary = re.sub("[\u202d\u202e]", "", CONTROL.sub("", text))
    assert inert(ordinary) == ordinary


def test_an_approval_shows_all_of_a_long_command_and_diff():
    command = "echo fine\n" * 100 + "rm the-end"
    lines = wording.approval({"title": "Run"}, {"input": {"command": command}}, "/p")
    assert lines[-1] == "  rm the-end"
    edit = {"title": "Edit", "content": [{"type": "diff", "path": "/p/a", "newText": command}]}
    assert "+rm the-end" in wording.approval(edit, {}, "/p")[-1]


class Story:
    def __init__(self):
        self.out, self.rest = io.StringIO(), io.StringIO()
        self.turn = {"id": "t", "index": 0, "status": "running", "startedAt": 0}
        self.thread = {"id": "x", "agent": "a", "cwd": "/p", "status": "running", "lastActivityAt": 0}
        self.view = View({"seq": 0, "thread": self.thread, "turns": [self.turn], "entries": [], "hasMore": False})
        self.printer = ThreadPrinter(self.view, Screen(self.out, self.rest), lambda turn: True, prompts=False)

    def event(self, **event):
        self.view.apply({"seq": 1, "events": [event]})
        self.printer.tell()

    def entry(self, index, **fields):
        self.event(type="entry", entry={"id": str(index), "turnId": "t", "index": index, **fields})


def test_a_whole_entry_in_place_of_missed_events_repeats_nothing():
    story = Story()
    story.entry(0, kind="message", text="one ")
    story.event(type="append", entryId="0", text="two ")
    story.entry(0, kind="message", text="one two three")
    assert story.out.getvalue() == "one two three"


def test_a_call_that_ends_in_mid_sentence_does_not_break_the_answer():
    story = Story()
    story.entry(0, kind="toolCall", title="Build", status="running", content=[])
    story.entry(1, kind="message", text="half a ")
    story.entry(0, kind="toolCall", title="Build", status="completed", content=[])
    story.event(type="append", entryId="1", text="sentence")
    story.entry(2, kind="hologram", status="pending")
    assert (story.out.getvalue(), story.rest.getvalue()) == ("half a sentence\n", "✓ Build\n")


def test_an_install_is_told_once_and_silence_is_shown():
    story = Story()
    for _ in range(2):
        story.event(type="thread", thread=story.thread | {"activity": "installing"})
    assert story.rest.getvalue().count("Installing a") == 1
    story.event(type="thread", thread=story.thread)
    assert "silent for" in story.printer.busy()[-1]


def test_content_of_a_shape_that_no_agent_should_send_is_no_crash():
    story = Story()
    odd = [{"type": "diff", "oldText": 1, "newText": ["x"]}, {"type": "content", "content": "text"}, {}]
    odd += [{"type": "content", "content": {"type": "resource", "resource": 3}}]
    story.entry(0, kind="toolCall", title="Odd", status="failed", content=odd)
    story.entry(1, kind="plan", items=[{"status": None}])
    story.entry(2, kind="permission", title="Odd", status="answered", optionId="a", options=[{"optionId": "a"}])
    assert "✗ Odd" in story.rest.getvalue()
