"""Neovim beside the other clients."""

import subprocess
import uuid

import pytest

from editors.neovim.driver import tool_call
from support.orchestrator import Orchestrator
from support.scripts import script, words
from support.transcripts import ClaudeFile
from support.waiting import PATIENCE, until


@pytest.fixture
def helix(host):
    orchestrator = Orchestrator()
    host.serve(orchestrator)
    yield orchestrator
    orchestrator.close()


def answer(speaker):
    """Streams one line of text that no prompt holds."""
    return [["say", f"To {speaker}: é😀 "], ["stream", 40], ["say", "end."]], f"To {speaker}: é😀 {words(40)}end."


def test_neovim_an_acp_client_the_terminal_and_helix_end_with_the_same_text(host, helix, launch):
    steps, texts = zip(*map(answer, ("Helix", "Neovim", "Zed", "the terminal")), strict=True)

    # Helix starts the thread, and the others join in the middle of its turn.
    helix.chat("first", None, *steps[0][:2], ["gate", "joined"], tool_call("c", "Run"), ["ask", "c"], steps[0][2])
    thread = helix.thread_of("first")
    host.at_gate("joined")
    nvim = launch()
    nvim.enter(f"open {thread}")
    zed = host.acp_editor()
    zed.load(thread)
    watched = host.root / "watched"
    with watched.open("w") as output:
        options = {"env": host.env, "cwd": host.workspace, "stdin": subprocess.DEVNULL, "stdout": output}
        watching = subprocess.Popen([host.program, "watch", thread], **options)
    until(lambda: "w38" in watched.read_text(), "the terminal to join")

    # Each queues a turn of its own, and Neovim answers the approval that holds them all up.
    host.open_gate("joined")
    nvim.shows("1. Allow")
    nvim.start(*steps[1])
    until(lambda: len(nvim.turns()) == 2, "Neovim's turn")
    reply = zed.prompt(thread, *steps[2])
    until(lambda: len(nvim.turns()) == 3, "the ACP client's turn")
    assert host.cli("run", "--thread", thread, "--detach", script(*steps[3])).returncode == 0
    nvim.command("Threadhost allow")

    assert reply.get(timeout=PATIENCE)["result"]["stopReason"] == "end_turn"
    assert watching.wait(PATIENCE) == 0
    nvim.ended(4)
    assert [turn["origin"] for turn in nvim.turns()] == ["sync", "editor", "editor", "cli"]

    def said(screen):
        """The agent's lines, without the prompts and calls around them."""
        return "".join(line for line in screen.split("\n") if line.startswith(("To ", "end."))).replace(" ", "")

    def in_helix():
        added = helix.all("message_added", acp_thread_id=thread, role="assistant", entry_type="text")
        return "".join({data["message_id"]: data["content"] for data in added}.values())

    expected = "".join(texts)
    until(lambda: len(zed.text()) >= len(expected) and len(in_helix()) >= len(expected), "the last words")
    assert zed.text() == in_helix() == expected
    assert said(nvim.conversation()) == said(watched.read_text()) == expected.replace(" ", "")


def on_screen(helix):
    helix.send("query_ui_state", query_id=(query := uuid.uuid4().hex))
    return helix.one("ui_state_response", query_id=query).get("thread_id")


def test_an_orchestrator_shows_a_thread_and_learns_what_is_on_the_screen(helix, launch):
    nvim = launch(autostart=True)
    nvim.wait("require('threadhost.connection').status == 'ready'")
    own = nvim.enter()
    until(lambda: on_screen(helix) == own, "Helix to learn of the view")
    nvim.keys(":Threadhost toggle<CR>ityping")
    until(lambda: on_screen(helix) != own, "Helix to learn that the panel has closed")
    helix.chat("first", None, ["say", "From afar."])
    helix.send("open_thread", acp_thread_id=(thread := helix.thread_of("first")))
    nvim.wait("(require('threadhost.threads').visible() or {}).id == ...", thread)
    nvim.shows("\nFrom afar.")
    assert nvim.lua("{ vim.fn.mode(), vim.fn.getline('.') }") == ["i", "typing"]


def test_an_outside_session_is_imported_and_goes_on(host, nvim):
    session = ClaudeFile(host.root, host.workspace).turn("Name a colour", "Teal")
    (host.state / f"session-{session.id}").touch()
    nvim.command("Threadhost import claude")
    nvim.choose("Name a colour (claude")
    nvim.entered()
    nvim.shows("## You, from an outside session\n\nName a colour\n\n## claude\n\nTeal")
    nvim.play(["say", "Ochre"])
    assert host.prompts()[-1]["params"]["sessionId"] == session.id
