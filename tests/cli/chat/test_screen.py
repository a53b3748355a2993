"""What the terminal shows: widths, hostile text, and the signs for someone who is away."""

import json

from prompt_toolkit.utils import get_cwidth

from support.scripts import script, words
from threadhost.cli.chat.presence import FOCUS_UNKNOWN, WITH_FOCUS, Presence
from threadhost.cli.chat.status import status_line
from threadhost.cli.output import uncoloured

FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"


def test_an_answer_longer_than_the_screen_is_printed_once(host, chat):
    paragraphs = [["say", f"Paragraph {number}.\n\n"] for number in range(30)]
    window = chat(rows=12)
    window.enter(script(["stream", 400], ["say", "\n\n"], ["gate", "g"], *paragraphs, ["say", "ab", 3]))
    window.shows("w399")
    host.open_gate("g")
    window.shows("ababab")
    window.leave()
    answer = window.text[window.text.index("w0 ") :]
    assert answer.split()[:400] == words(400).split()
    assert answer.count("Paragraph") == 30


def test_the_prompt_wraps_between_words_after_a_resize(host, chat):
    window = chat()
    window.type("漢字 " * 7 + "straddling end")
    window.holds("straddling end")
    assert window.terminal.screen.cursor.x == 2 + 7 * 5 + 14
    window.resize(20, 42)
    window.wait(lambda: window.prompt == "  straddling end", "the second row")
    assert window.terminal.screen.cursor.x == 16
    assert window.text.count("漢") == 7
    window.enter("\x03" + script(["say", "漢", 30]))
    window.shows("漢" * 21 + "\n" + "漢" * 9 + "\n")


def test_an_agents_escape_sequences_stay_inert(host, editor, chat):
    bad = "\x1b]52;c;eA==\x07\x1b[2J\x9b2J\x01\x1b[5m\x02"
    view = editor.create()
    steps = [
        ["update", "session_info_update", {"title": f"title{bad}"}],
        ["update", "available_commands_update", {"availableCommands": [{"name": "zap", "description": f"does{bad}"}]}],
        ["update", "tool_call", {"toolCallId": "c", "title": f"call{bad}"}],
        ["say", f"text{bad}"],
        ["gate", "g"],
        ["ask", "c"],
    ]
    window = chat("-t", view.id, script(*steps))
    window.shows("text␛]52")
    window.shows("call␛]52")
    window.type("/za")
    window.shows("does␛]52")
    window.type("\x03\x14")
    window.shows("title␛]52")
    host.open_gate("g")
    window.shows("? call␛]52")
    assert not [part for part in (b"\x1b]52", b"\x1b[2J", "\x9b".encode(), b"\x1b[5m") if part in window.terminal.raw]


def test_a_turn_that_ends_unseen_rings_and_stays_marked_until_the_person_is_back(host, chat):
    def attention():
        return json.loads(host.cli("list", "--json").stdout)["threads"][0].get("attention")

    window = chat(script(["gate", "g"], ["fail", -32603, "no credit"]))
    window.type("x" + FOCUS_OUT)
    window.holds("> x")
    window.wait(lambda: window.terminal.screen.title.startswith("Running: "), "the title")
    host.open_gate("g")
    window.wait(lambda: window.terminal.screen.title.startswith("Failed: "), "the title")
    assert (attention(), window.rings) == ("failed", 1)
    window.type(FOCUS_IN)
    window.wait(lambda: attention() is None, "the thread to be seen")
    assert window.prompt == "> x"


def test_a_person_is_there_only_for_a_while_after_a_sign_of_them():
    now = [0.0]
    presence = Presence(lambda: now[0])

    def after(seconds):
        now[0] += seconds
        return presence.looking, presence.surely_looking

    assert [after(1), after(FOCUS_UNKNOWN)] == [(True, False), (False, False)]
    presence.focus_changed(True)
    assert [after(FOCUS_UNKNOWN), after(WITH_FOCUS)] == [(True, True), (False, False)]
    presence.focus_changed(False)
    assert after(0) == (False, False)


def test_the_status_line_drops_what_matters_least():
    model = {"id": "m", "category": "model", "currentValue": "o", "options": [{"value": "o", "name": "Opus 大"}]}
    usage = {"used": 50, "size": 200, "cost": {"amount": 1.5, "currency": "USD"}}
    thread = {"agent": "claude", "status": "idle", "mode": "plan", "modes": [], "options": [model], "usage": usage}
    lines = {width: uncoloured(status_line(thread | {"background": [{}]}, 2, width)) for width in range(20, 90)}
    assert lines[89] == "claude · plan mode · Opus 大 · 25% context · $1.50 · 1 job · 2 need you: Ctrl-T"
    assert lines[40] == "claude · plan mode · 2 need you: Ctrl-T"
    assert all(get_cwidth(line) <= width for width, line in lines.items())
