"""Threads that need the user: lists, the status line, the bell and the title."""

from editors.neovim.driver import tool_call
from support.repository import Repository
from support.waiting import until

COUNT_BELLS = "vim.g.bells = 0; require('threadhost.ui.terminal').bell = function() vim.g.bells = vim.g.bells + 1 end"


def attention(editor, thread):
    return editor.call("threadhost/thread/get", {"threadId": thread})["thread"].get("attention")


def test_what_needs_the_user_is_counted_listed_first_and_opened_in_turn(host, editor, nvim):
    Repository(host.workspace, host.root).commit({"a.txt": "a\n"})
    waiting, failed, done = views = [editor.create() for _ in range(3)]
    for view, title in zip(views, "WFD", strict=True):
        editor.ask("thread/configure", view, title=title)
    editor.start(waiting, tool_call("c", "Run"), ["ask", "c"])
    waiting.asking()
    editor.play(failed, ["fail", -32603, "No"])
    nvim.enter()
    nvim.command("doautocmd FocusGained")
    cost = {"used": 1, "size": 9, "cost": {"amount": 0.25, "currency": "USD"}}
    editor.play(done, ["disk", "a.txt", "b\n"], ["update", "usage_update", cost])
    nvim.notified('"D" has finished')
    assert nvim.status() == "plain: idle; 1 thread waiting, 1 failed, 1 finished"
    assert nvim.lua("vim.o.titlestring") == "Needs you: W"
    until(lambda: done.thread.get("changedFiles"), "the count of changes")
    nvim.command("Threadhost list")
    labels = nvim.dialog()["labels"]
    assert [label.partition(" (")[0] for label in labels] == ["[waiting] W", "[failed] F", "[finished] D", "New thread"]
    assert labels[2].endswith("1 file, 0.25 USD)")
    nvim.lua("require('ui').answer()")
    assert [nvim.enter("next"), nvim.enter("next")] == [waiting.id, failed.id]
    until(lambda: attention(editor, failed.id) is None, "the failure to be seen")
    assert attention(editor, done.id) == "completed"


def test_an_ending_rings_and_stays_unseen_only_while_the_user_is_away(editor, nvim):
    thread = nvim.enter()
    nvim.lua(COUNT_BELLS)
    nvim.command("set titlestring=mine | Threadhost rename 5%{x}")
    nvim.command("doautocmd FocusGained")
    nvim.play()
    until(lambda: attention(editor, thread) is None, "the ending to be seen")
    nvim.wait("vim.o.titlestring == 'mine'")
    nvim.command("doautocmd FocusLost")
    assert nvim.lua("vim.g.bells") == 0
    nvim.play()
    nvim.wait("vim.g.bells == 1")
    assert (nvim.lua("{ vim.o.title, vim.o.titlestring }"), attention(editor, thread)) == (
        [True, "Done: 5%%{x}"],
        "completed",
    )
    nvim.command("doautocmd FocusGained")
    nvim.wait("not vim.o.title and vim.o.titlestring == 'mine'")
    assert attention(editor, thread) is None


def test_with_no_word_of_the_focus_a_key_shows_that_the_user_is_back(editor, nvim):
    thread = nvim.enter()
    nvim.play()
    nvim.wait("vim.o.title")
    assert attention(editor, thread) == "completed"
    nvim.keys("0")
    until(lambda: attention(editor, thread) is None, "the ending to be seen")


def test_an_approval_saves_a_command_rule(host, nvim):
    nvim.enter()
    nvim.start(tool_call("c", "Run", kind="execute", rawInput={"command": "git status -s"}), ["ask", "c"])
    nvim.point_at("2. Always allow: git status *")
    nvim.keys("<CR>")
    nvim.shows("» Always allow: git status *: Run")
    assert "git status *" in (host.home / "config.toml").read_text()
