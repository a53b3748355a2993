"""Review, revert, fork and worktrees."""

from pathlib import Path

import pytest

from editors.neovim.driver import finished, tool_call
from support.repository import Repository
from support.scripts import script
from support.waiting import until

OLD = "".join(f"line {number}\n" for number in range(1, 31))
NEW = OLD.replace("line 2\n", "top\n").replace("line 28\n", "bottom\n")


@pytest.fixture
def changed(host, nvim):
    """One turn has changed a.py in two places, and added b.txt."""
    Repository(host.workspace, host.root).commit({"a.py": OLD})
    nvim.keys(":edit a.py<CR>")
    nvim.enter()
    nvim.play(["disk", "a.py", NEW], ["disk", "b.txt", "new\n"])
    nvim.shows("→ Review 2 changed files")
    return host.workspace / "a.py", host.workspace / "b.txt"


def reviewing(nvim, name):
    nvim.wait("vim.wo.diff and vim.endswith(vim.fn.bufname(), '/after/' .. ...)", name)


def listed(nvim, text):
    until(lambda: nvim.buffer("review/*/files") == text, f"the list {text!r}")


def test_review_a_turn_and_revert_a_hunk_a_file_and_all_with_undo(nvim, changed):
    first, second = changed
    nvim.point_at("→ Review")
    nvim.keys("<CR>")
    reviewing(nvim, "a.py")
    listed(nvim, "M a.py  +2 -2\nA b.txt  +1 -0")
    assert (nvim.buffer("before/a.py") + "\n", nvim.buffer("after/a.py") + "\n") == (OLD, NEW)
    assert nvim.lua("{ vim.bo.filetype, vim.fn.getline('.') }") == ["python", "top"]

    nvim.keys("]cr")
    listed(nvim, "M a.py  +2 -2  partly reverted\nA b.txt  +1 -0")
    assert first.read_text() == OLD.replace("line 2\n", "top\n")
    until(lambda: nvim.buffer(str(first)) + "\n" == first.read_text(), "the file's buffer to refresh")
    nvim.keys("u")
    listed(nvim, "M a.py  +2 -2\nA b.txt  +1 -0")
    assert first.read_text() == NEW

    nvim.keys("<Tab>")
    reviewing(nvim, "b.txt")
    nvim.keys("<C-w>kr")
    nvim.report("! The agent did not report editing b.txt")
    nvim.take("Revert")
    listed(nvim, "M a.py  +2 -2\nA b.txt  +1 -0  reverted")
    assert (first.read_text(), second.exists()) == (NEW, False)
    nvim.keys("R")
    assert nvim.report("Cancel").endswith("\nChange      a.py\n\n1. Revert\n2. Cancel")
    nvim.keys("<CR>")
    listed(nvim, "M a.py  +2 -2  reverted\nA b.txt  +1 -0  reverted")
    assert first.read_text() == OLD

    nvim.keys("q")
    nvim.wait("vim.fn.tabpagenr('$') == 1 and vim.bo.filetype == 'threadhost'")
    assert nvim.lua("vim.fn.bufnr('review/')") == -1


def test_unsaved_text_blocks_the_revert_of_its_file(nvim, changed):
    first, second = changed
    nvim.keys("<C-w>hGomine<Esc>:Threadhost revert<CR>")
    assert "unsaved" in nvim.report("! a.py is left as it is")
    nvim.take("Revert")
    nvim.notified("Removed b.txt")
    assert (first.read_text(), second.exists()) == (NEW, False)
    nvim.command("Threadhost undo")
    nvim.notified("Restored b.txt")
    assert second.read_text() == "new\n"


def test_with_no_turn_under_the_cursor_the_last_that_changed_files_is_meant(nvim, changed):
    nvim.play(["say", "Only talk."])
    sizes = nvim.lua("vim.fn.winrestcmd()")
    nvim.command("Threadhost revert")
    nvim.report("Cancel")
    assert "Turn 1: " in nvim.lua("vim.wo.winbar")
    nvim.take("Cancel")
    nvim.wait("vim.fn.winrestcmd() == ...", sizes)
    nvim.command("Threadhost! revert")
    nvim.notified("Changed a.py and removed b.txt")


def test_review_and_revert_a_whole_thread(nvim, changed):
    first, second = changed
    nvim.play(["disk", "a.py", NEW.replace("top", "TOP")], ["disk", "b.txt", None])
    nvim.command("Threadhost review thread")
    reviewing(nvim, "a.py")
    listed(nvim, "M a.py  +2 -2")
    nvim.keys("r")
    until(lambda: first.read_text() == NEW.replace("top", "line 2"), "the revert of one change")
    nvim.keys("R")
    nvim.take("Revert")
    until(lambda: first.read_text() == OLD, "the revert")
    assert not second.exists()


def test_an_open_review_follows_a_running_turn_and_another_client_s_revert(host, editor, nvim, changed):
    edit = [tool_call("c", "Edit", kind="edit"), ["disk", "a.py", OLD], finished("c")]
    nvim.start(*edit, ["gate", "g"], ["disk", "0.txt", "0\n"])
    host.at_gate("g")
    nvim.point_at("✓ Edit")
    nvim.keys("D")
    listed(nvim, "M a.py  +2 -2\n! A turn is still running, and these are its changes so far.")
    nvim.keys("G")
    host.open_gate("g")
    listed(nvim, "A 0.txt  +1 -0\nM a.py  +2 -2")
    assert (nvim.place()[0].endswith("after/a.py"), nvim.place()[1]) == (True, 30)
    editor.call("threadhost/turn/revert", {"threadId": nvim.thread()["id"], "paths": ["0.txt"]})
    listed(nvim, "A 0.txt  +1 -0  reverted\nM a.py  +2 -2")


def test_a_change_is_reverted_without_its_neighbour(nvim, changed):
    first, _ = changed
    nvim.play(["disk", "a.py", NEW.replace("line 10\n", "ten\n").replace("line 13\n", "thirteen\n")])
    nvim.command("Threadhost review")
    reviewing(nvim, "a.py")
    nvim.keys("12GVjr")
    until(lambda: first.read_text() == NEW.replace("line 10\n", "ten\n"), "the revert")


def test_what_may_be_an_only_copy_is_named_and_reverted_only_on_demand(host, nvim):
    Repository(host.workspace, host.root).commit({".gitignore": "*.db\n"}).write({"data.db": "precious\n"})
    nvim.enter()
    nvim.play(["disk", "data.db", None], ["disk", "data.zip", "packed\n"])
    nvim.command("Threadhost revert")
    report = nvim.report("1. Cancel\n2. Revert anyway")
    assert "! Cannot take back data.db" in report and "! data.zip is left as it is" in report
    nvim.take("Revert anyway")
    assert "Cannot take back data.db" in nvim.notified("Removed data.zip")


def test_outside_git_the_reported_diff_is_shown_and_cannot_be_reverted(host, nvim):
    change = {"type": "diff", "path": str(host.workspace / "a.txt"), "oldText": "old\n", "newText": "new\n"}
    nvim.enter()
    nvim.play(["update", "tool_call", {"toolCallId": "c", "title": "Edit", "status": "completed", "content": [change]}])
    nvim.command("Threadhost review")
    reviewing(nvim, "a.txt")
    assert (nvim.buffer("before/a.txt"), nvim.buffer("after/a.txt")) == ("old", "new")
    nvim.keys("R")
    nvim.notified("git")


def test_editing_a_prompt_forks_before_it_and_offers_to_revert(nvim, changed):
    first, second = changed
    original = nvim.thread()["id"]
    prompt = [["disk", "b.txt", "second\n"]]
    nvim.play(*prompt)
    nvim.play(["disk", "a.py", "third\n"])
    until(lambda: nvim.turns()[2].get("changedFiles"), "the count of changes")
    nvim.point_at('"second')
    nvim.keys("c")
    nvim.report("Change      a.py\nChange      b.txt")
    nvim.take("Revert")
    nvim.entered(original)
    nvim.notified("Changed a.py, b.txt")
    assert (first.read_text(), second.read_text()) == (NEW, "new\n")
    assert (len(nvim.turns()), nvim.draft()) == (1, script(*prompt))


def test_handing_over_at_a_turn_carries_what_was_said(host, nvim):
    original = nvim.enter()
    nvim.play(["say", "Remember the zebra."])
    nvim.play(["say", "And the yak."])
    nvim.point_at("Remember the zebra.")
    nvim.command("Threadhost fork")
    nvim.choose("codex")
    nvim.entered(original)
    nvim.play()
    told = str(host.prompts()[-1]["params"]["prompt"])
    assert (nvim.thread()["agent"], "zebra" in told, "yak" in told) == ("codex", True, False)


def test_a_worktree_thread_shows_its_branch_and_its_work_is_kept(host, nvim):
    Repository(host.workspace, host.root).commit({"a.py": OLD})
    nvim.enter("worktree")
    worktree = nvim.thread()["worktree"]
    assert worktree["branch"] in nvim.bar("conversation")
    nvim.play(["disk", "a.py", NEW])
    assert (host.workspace / "a.py").read_text() == OLD
    nvim.play(["announce", "c", "show_location", {"path": "a.py"}], ["invoke", "c", "show_location", {"path": "a.py"}])
    assert nvim.lua("vim.fn.bufwinnr(...)", str(Path(worktree["path"], "a.py"))) == 1
    nvim.command("Threadhost list")
    nvim.choose(nvim.thread()["worktree"]["branch"])
    nvim.command("Threadhost review")
    reviewing(nvim, "a.py")
    nvim.keys("gf")
    assert nvim.place() == (str(Path(worktree["path"], "a.py")), 2)
    nvim.command("Threadhost delete")
    nvim.choose("Delete")
    nvim.notified(worktree["path"])
    assert Path(worktree["path"], "a.py").read_text() == NEW
