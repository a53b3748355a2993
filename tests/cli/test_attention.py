"""Calling the person at a terminal, and noticing whether they are there."""

import re

import pytest

from support.scripts import script
from support.waiting import until

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]
FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"


def attention(editor, view):
    return editor.ask("thread/get", view)["thread"].get("attention")


@pytest.mark.parametrize(("focus", "bells", "mark"), [(FOCUS_OUT, 1, "completed"), (FOCUS_IN, 0, None)])
def test_a_person_who_looked_away_is_rung_for_and_has_not_seen_it(host, editor, terminal, focus, bells, mark):
    view = editor.create()
    editor.ask("thread/configure", view, title="A \x1b]0;title\a")
    screen = terminal("run", "-t", view.id, script(["gate", "g"]))
    screen.shows("is working")
    screen.type("x\n" + focus)
    screen.shows("was not sent")
    host.open_gate("g")
    assert (screen.status(), screen.raw.count(b"\a")) == (0, bells)
    until(lambda: attention(editor, view) == mark, "the mark")
    titles = re.findall("\x1b]2;(.*?)\x1b", screen.raw.decode())
    assert {"Running: A ␛]0;title␇", "Done: A ␛]0;title␇"} <= set(titles) and titles[-1] == ""
    assert screen.raw.rindex(b"\x1b[?1004l") > screen.raw.rindex(b"\x1b[?1004h")


def test_typed_text_is_given_back_and_not_sent(host, terminal):
    screen = terminal("run", script(["gate", "g"]))
    screen.shows("is working")
    screen.type("use tabz\x7fs \x1b[Dplease")
    screen.shows("What you type here is not sent")
    host.open_gate("g")
    assert screen.status() == 0
    assert re.search(r"was not sent.\n.*run --thread \w+ 'use tabs please'", screen.text)
    assert len(host.prompts()) == 1


def test_list_puts_a_failure_first_and_show_marks_it_seen(editor, terminal):
    failed, running = editor.create(), editor.create()
    editor.play(failed, ["fail", -32603, "no credit"])
    editor.start(running, ["gate", "g"])
    listed = terminal("list")
    assert listed.status() == 0
    assert [line.split()[1] for line in listed.text.splitlines()] == ["STATUS", "failed", "running"]
    assert (terminal("show", failed.id).status(), attention(editor, failed)) == (0, None)
