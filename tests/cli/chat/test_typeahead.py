"""Keys that are pressed while the prompt is away: as the chat starts, and while one of its commands runs."""

import pytest

from support.scripts import script
from support.waiting import alive, until
from support.worktrees import GATE

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


@pytest.fixture
def landing(project, chat):
    """A chat whose /land waits in the project's check."""
    project.commands(check=GATE)
    window = chat("-t", project.task("touch new").id, "/land")
    project.at_gate()
    return window


@pytest.fixture(params=["start", "command"])
def away(request, host, terminal):
    """A chat with no prompt, and the function that lets the prompt come."""
    if request.param == "command":
        return request.getfixturevalue("landing").terminal, request.getfixturevalue("project").open_gate
    host.faults(start="gate")
    screen = terminal("chat", "--mode", "plan")
    host.at_gate("start")
    return screen, lambda: host.open_gate("start")


def test_keys_pressed_while_the_chat_starts_count(host, terminal):
    host.faults(start="gate")
    screen = terminal("chat", "--mode", "plan")
    host.at_gate("start")
    screen.type(script(["say", "ab", 3]) + "\r")
    host.open_gate("start")
    screen.shows("ababab")
    screen.shows("plain · plan")


def test_enter_sends_a_paste_keeps_its_lines_and_ctrl_d_leaves(host, away):
    screen, go_on = away
    screen.type("first\r")
    screen.paste("one\rtwo")
    screen.type("\r\x04")
    go_on()
    assert screen.status() == 0
    assert screen.echoes
    assert not screen.marks_pastes
    shown = host.cli("show").stdout
    assert "> first\n" in shown
    assert "> one\n> two" in shown


def test_ctrl_c_stops_the_command_and_not_the_chat(project, landing):
    check = project.at_gate()
    landing.type("\x03")
    until(lambda: not alive(check), "the check to end")
    landing.enter(script(["say", "ab", 3]))
    landing.shows("ababab")
    assert project.log() == ["First"]


def test_keys_do_not_answer_a_question_that_nobody_has_seen(host, project, editor, chat):
    view = editor.create()
    window = chat("-t", view.id, script(["gate", "g"], CALL, ["ask", "c"]), env={"EDITOR": f"sh -c '{GATE}'"})
    host.at_gate("g")
    window.type("\x07")
    project.at_gate()
    host.open_gate("g")
    window.wait(lambda: window.rings, "the chat to hear of the question")
    window.type("y")
    project.open_gate()
    window.shows("Tab answers the agent")
    window.holds("> y")


@pytest.mark.parametrize(
    ("command", "asks", "answer", "result"),
    [
        ("/worktree discard", "Discard it? [y/N]", "y", "Removed"),
        ("/worktree shell", "comes back", "echo $((6 * 7)); exit", "42"),
    ],
)
def test_a_command_that_reads_lines_gets_them(project, chat, command, asks, answer, result):
    window = chat("-t", project.task("touch new").id, command, env={"SHELL": "/bin/sh"}, columns=200)
    window.shows(asks)
    window.enter(answer)
    window.shows(result)
