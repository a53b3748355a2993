"""Turns that the user took back in the agent's own program."""

import json

import pytest

from support.transcripts import ClaudeFile, CodexFile, adopt, conversation, new_id, shows, turns


def rewound(view):
    marked = [notice["turnId"] for notice in view.of("notice") if notice["code"] == "rewound"]
    assert len(marked) == len(set(marked))
    return [said[0] for turn, said in zip(turns(view), conversation(view), strict=True) if turn["id"] in marked]


@pytest.fixture
def claude(host):
    """The turns `wrong` and `worse` were taken back."""
    file = ClaudeFile(host.root, host.workspace).turn("first", "1")
    file.place = file.last
    file.turn("wrong", "2").turn("worse", "3").last = file.place
    return file.turn("right", "4")


def test_each_turn_that_claude_took_back_is_marked_once(editor, claude):
    view = adopt(editor, "claude", claude.id)
    assert rewound(view) == ["wrong", "worse"]
    claude.last = None
    claude.turn("anew", "5")
    shows(view, ["first", "1"], ["wrong", "2"], ["worse", "3"], ["right", "4"], ["anew", "5"])
    assert rewound(view) == ["first", "wrong", "worse", "right"]


def test_a_command_can_be_the_first_thing_after_a_rewind(editor, claude):
    claude.last = claude.place
    claude.prompt("<local-command-caveat>x</local-command-caveat>", isMeta=True)
    claude.prompt("<command-name>/model</command-name>")
    assert rewound(adopt(editor, "claude", claude.id)) == ["wrong", "worse", "right"]


def test_a_resume_from_before_a_command_is_no_rewind(host, editor):
    file = ClaudeFile(host.root, host.workspace).turn("first", "1")
    place = file.last
    file.prompt("<local-command-caveat>x</local-command-caveat>", isMeta=True)
    file.prompt("<command-name>/exit</command-name>")
    file.last = place
    assert rewound(adopt(editor, "claude", file.turn("back", "2").id)) == []


@pytest.mark.parametrize("compressed", [False, True])
def test_a_new_codex_file_takes_back_all_after_its_base(host, editor, compressed):
    old = CodexFile(host.root, host.workspace).turn("first", "1")
    base = old.base()
    old.turn("wrong", "2").turn("worse", "3")
    CodexFile(host.root, host.workspace, old.id, "_next", history_base=base).turn("right", "4")
    if compressed:
        old.compress()
    assert rewound(adopt(editor, "codex", old.id)) == ["wrong", "worse"]


def test_an_older_codex_counts_back_over_the_turns_that_it_still_has(host, editor):
    file = CodexFile(host.root, host.workspace, history_mode="legacy")
    for step in ("a", "b", "c", 1, "d", 2, "e"):
        if isinstance(step, int):
            file.record("event_msg", type="thread_rolled_back", num_turns=step)
        else:
            file.record("event_msg", type="user_message", message=step)
            file.record("event_msg", type="task_complete", turn_id=new_id())
    assert rewound(adopt(editor, "codex", file.id)) == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("point", "index", "expected"),
    [
        (None, 0, ["first", "right"]),
        ("beforeTurnId", 3, ["first"]),
        ("beforeTurnId", 2, ["first", "wrong"]),
        ("turnId", 2, ["first", "wrong", "worse"]),
    ],
)
def test_a_fork_hands_on_rewound_turns_only_if_it_is_made_among_them(host, editor, claude, point, index, expected):
    view = adopt(editor, "claude", claude.id)
    where = {point: turns(view)[index]["id"]} if point else {}
    fork = editor.call("threadhost/thread/fork", {"threadId": view.id, "agent": "codex", **where})["thread"]
    fork = editor.watch(fork["id"])
    fork.ended(editor.start(fork, ["say", "ok"]))
    sent = json.dumps(host.prompts()[-1])
    assert [word for word in ("first", "wrong", "worse", "right") if f"User: {word}" in sent] == expected
