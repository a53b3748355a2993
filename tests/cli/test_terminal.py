"""`run`, `watch` and `demo` on a pseudo-terminal."""

import json
import signal

import pytest

from support.scripts import script
from support.waiting import until

CTRL_C, CTRL_D = "\x03", "\x04"
DIFF = {"type": "diff", "path": "a.py", "oldText": "same\nold line\n", "newText": "same\nnew line\n"}
EDIT = ["update", "tool_call", {"toolCallId": "c", "title": "Edit a.py", "kind": "edit", "content": [DIFF]}]
DONE = ["update", "tool_call_update", {"toolCallId": "c", "status": "completed"}]


def outcome(host, call="c"):
    return until(lambda: host.log(permission=call), "the agent to get its answer")[0]["outcome"].get("optionId")


def turn_status(host):
    return json.loads(host.cli("show", "--json").stdout)["turns"][-1]["status"]


def test_markdown_calls_and_diffs_are_rendered_and_the_spinner_leaves_no_trace(host, terminal):
    screen = terminal("run", script(["say", "Some **strong** words"], EDIT, ["gate", "g"], DONE, ["say", "- item"]))
    screen.shows("Edit a.py\n")
    screen.shows("plain is working")
    host.open_gate("g")
    assert screen.status() == 0
    story = "Some strong words\n\n✓ Edit a.py\n  a.py\n   same\n  -old line\n  +new line\n\n • item\n\nThread "
    assert screen.text.startswith(story)
    assert screen.text.count("\n") == story.count("\n")
    assert screen.style_of("strong").bold
    assert (screen.style_of("-old").fg, screen.style_of("+new").fg) == ("red", "green")
    assert screen.echoes


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(terminal, env):
    screen = terminal("run", script(["say", "`code`"], EDIT, DONE), env=env)
    assert screen.status() == 0
    assert (screen.style_of("code").fg, screen.style_of("+new").fg) == ("default", "default")


@pytest.mark.parametrize(("typed", "option"), [("y", "yes"), ("2", "no")])
def test_an_approval_is_asked_inline_with_its_diff(host, terminal, typed, option):
    screen = terminal("run", script(EDIT, ["ask", "c"], DONE))
    screen.answer("Your choice:", typed)
    assert (screen.status(), outcome(host)) == (0, option)
    assert screen.text.count("+new line") == 1


def test_what_was_typed_before_the_question_approves_nothing(host, terminal):
    screen = terminal("run", script(["say", "begun"], ["gate", "g"], EDIT, ["ask", "c"]))
    screen.shows("begun")
    screen.type("y\ny")
    host.open_gate("g")
    screen.shows("Your choice:")
    screen.type("\n")
    screen.answer("from 1 to 2:", "n")
    assert outcome(host) == "no"


def test_approvals_that_come_together_are_asked_in_turn(host, terminal):
    second = ["update", "tool_call", {"toolCallId": "d", "title": "Run", "rawInput": {"command": "make all"}}]
    screen = terminal("run", script(EDIT, second, ["ask", "c", "d"]))
    screen.answer("Your choice:", "y")
    screen.shows("command: make all")
    screen.answer("Your choice:", "n")
    assert (screen.status(), outcome(host), outcome(host, "d")) == (0, "yes", "no")


def test_an_answer_from_an_editor_takes_the_question_away(editor, terminal):
    view = editor.create()
    screen = terminal("run", "--thread", view.id, script(EDIT, ["ask", "c"], ["say", "went on"]))
    screen.shows("Your choice:")
    editor.respond(view, view.asking()[0], "yes")
    assert screen.status() == 0
    assert "settled elsewhere" in screen.text
    assert "went on" in screen.text


def test_a_person_is_asked_even_when_stdin_and_stdout_are_pipes(host, terminal):
    screen = terminal("run", script(EDIT, ["ask", "c"], ["say", "**raw**"]), shell='echo context | "$@" >answer.md')
    screen.answer("Your choice:", "y")
    assert (screen.status(), outcome(host)) == (0, "yes")
    assert (host.workspace / "answer.md").read_text() == "**raw**\n"


@pytest.mark.parametrize("shell", ['"$@" </dev/null', 'set -m; "$@" & wait $!'])
def test_a_script_or_a_background_job_is_not_asked(host, terminal, shell):
    screen = terminal("run", script(EDIT, ["ask", "c"]), shell=shell)
    assert (screen.status(), outcome(host)) == (0, "no")


def test_a_question_is_answered_inline(terminal):
    screen = terminal("run", "--agent", "demo", "/question")
    screen.answer("Your choice:", "2")
    screen.answer("(Enter for none):", "Ada")
    assert screen.status() == 0
    assert "You answered: Neovim, Ada." in screen.text


def test_a_secret_field_is_typed_hidden(host, terminal):
    fields = {"token": {"type": "string", "_meta": {"codex": {"isSecret": True}}}, "name": {"type": "string"}}
    form = {"mode": "form", "message": "Who?", "requestedSchema": {"properties": fields, "required": [*fields]}}
    screen = terminal("run", script(["request", "elicitation/create", form]))
    screen.answer("Your answer (hidden):", "hunter2")
    screen.answer("Your answer:", "Ada")
    assert screen.status() == 0
    assert host.log("asked")[0]["reply"]["result"]["content"] == {"token": "hunter2", "name": "Ada"}
    assert b"hunter2" not in screen.raw
    assert "Your answer: Ada" in screen.text


@pytest.mark.parametrize(("steps", "sign"), [([["gate", "g"]], "is working"), ([EDIT, ["ask", "c"]], "Your choice")])
@pytest.mark.parametrize(("key", "status", "turn"), [(CTRL_C, 130, "cancelled"), (CTRL_D, 0, "running")])
def test_ctrl_c_cancels_and_ctrl_d_leaves(host, terminal, steps, sign, key, status, turn):
    screen = terminal("run", script(["say", "begun"], *steps))
    screen.shows("begun")
    screen.shows(sign)
    screen.type(key)
    assert (screen.status(), turn_status(host), screen.echoes) == (status, turn, True)
    assert "is working" not in screen.text


def test_being_terminated_gives_the_terminal_back(terminal):
    screen = terminal("run", script(["gate", "g"]))
    screen.shows("is working")
    assert not screen.echoes
    screen.process.send_signal(signal.SIGTERM)
    assert (screen.status(), screen.echoes, screen.text) == (143, True, "")


def test_watch_joins_a_waiting_turn_and_answers_it(host, editor, terminal):
    view = editor.create()
    editor.play(view, ["stream", 3])
    editor.start(view, EDIT, ["ask", "c"], ["stream", 1])
    view.asking()
    editor.call("threadhost/thread/configure", {"threadId": view.id, "title": "A title"})
    screen = terminal("watch")
    screen.answer("Your choice:", "y")
    assert (screen.status(), outcome(host)) == (0, "yes")
    assert screen.text.startswith("A title\n")
    assert ("Turn 2" in screen.text, "Turn 1" in screen.text) == (True, False)


def test_watch_follows_later_turns_and_ctrl_c_cancels_the_running_one(editor, terminal):
    view = editor.create()
    editor.play(view, ["stream", 1])
    screen = terminal("watch", "--follow")
    screen.shows("\nw0")
    turn = editor.start(view, ["gate", "g"])
    screen.shows("is working")
    screen.type(CTRL_C)
    assert (screen.status(), view.ended(turn)["status"]) == (130, "cancelled")


def test_the_demo_asks_drops_its_connection_and_leaves_no_thread(host, terminal):
    screen = terminal("demo")
    screen.answer("Your choice:", "n")
    assert screen.status() == 0
    for part in ("no model", "That was refused", "drops its connection", "Connected again", "stored first"):
        assert part in screen.text
    assert json.loads(host.cli("list", "--all", "--json").stdout)["threads"] == []


def test_a_demo_that_is_interrupted_leaves_no_thread(host, terminal):
    screen = terminal("demo")
    screen.shows("Your choice:")
    screen.type(CTRL_C)
    assert screen.status() == 130
    assert json.loads(host.cli("list", "--all", "--json").stdout)["threads"] == []
