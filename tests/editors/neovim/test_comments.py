"""Comments on changes, blame, and a moved project."""

import pytest

from editors.neovim.test_review import NEW, OLD, listed, reviewing
from support.repository import Repository
from support.waiting import until

SHOWN = """
    local shown = {}
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(vim.fn.bufnr(...), -1, 0, -1, { details = true })) do
      for _, line in ipairs(mark[4].virt_lines or {}) do
        table.insert(shown, mark[2] + 1 .. line[1][1])
      end
    end
    return table.concat(shown, '\\n')
"""


@pytest.fixture
def thread(host, nvim):
    Repository(host.workspace, host.root).commit({"a.py": OLD})
    thread = nvim.enter()
    nvim.play(["disk", "a.py", "first\n" + NEW])
    return thread


def comments_shown(nvim, name, *expected):
    until(lambda: nvim.lua(SHOWN, str(name)) == "\n".join(expected), f"the comments {expected}")


def write(nvim, opening, typed):
    nvim.keys(opening)
    nvim.composing()
    nvim.keys(f"{typed}<C-s>")
    nvim.wait("vim.fn.win_gettype() == ''")


def test_comments_are_written_edited_and_sent_from_the_review(host, nvim, thread):
    nvim.command("Threadhost review")
    reviewing(nvim, "a.py")
    write(nvim, "3GVjc", "Why?<CR>Say.")
    comments_shown(nvim, "after/a.py", "4┃ Why?", "4┃ Say. (2 lines)")
    write(nvim, "<C-w>h28Gc", "Keep it")
    write(nvim, "c", "A, please")
    comments_shown(nvim, "before/a.py", "3", "3", "28┃ Keep it, please")
    listed(nvim, "M a.py  +3 -2  2 comments")
    nvim.keys("S")
    nvim.ended(2)
    told = host.prompts()[1]["params"]["prompt"][-1]["text"]
    assert all(text in told for text in ("a.py", "top", "Why?\nSay.", "line 28", "Keep it, please"))
    assert nvim.lua("vim.fn.tabpagenr('$')") == 1


def test_a_draft_shows_in_the_file_follows_its_line_and_outlives_the_editor(host, launch, nvim, thread):
    path = host.workspace / "a.py"
    nvim.keys("<C-w>h:edit a.py<CR>:3Threadhost comment Too vague<CR>")
    comments_shown(nvim, path, "3┃ Too vague")
    nvim.shows("→ Send 1 comment")
    nvim.keys("ggOnew<Esc>:write<CR>")
    nvim.quit()
    second = launch()
    second.command("edit a.py")
    second.enter("")
    comments_shown(second, path, "4┃ Too vague")
    second.command("Threadhost comments")
    second.choose("a.py:4: Too vague")
    second.choose("Delete")
    comments_shown(second, path)


def test_a_refused_comment_stays_in_its_window(host, nvim, thread):
    (host.workspace / "long.txt").write_text("line\n" * 600)
    nvim.keys("<C-w>h:edit long.txt<CR>:%Threadhost comment<CR>")
    nvim.composing()
    nvim.keys("Much thought<C-s>")
    nvim.notified("at most")
    assert nvim.composing() == "Much thought"


def test_blame_goes_to_the_turn_in_another_thread(host, nvim, thread):
    other = nvim.enter()
    nvim.play(["disk", "a.py", "first\n" + NEW + "last\n"])
    nvim.keys("<C-w>h:edit a.py<CR>ggOunsaved<Esc>:Threadhost blame<CR>")
    nvim.notified("No turn wrote this line")
    nvim.keys("4G:Threadhost blame<CR>")
    assert nvim.entered(other) == thread
    assert nvim.lua("vim.fn.getline('.')") == "## You"
    nvim.keys("<C-w>h:%Threadhost blame<CR>")
    assert [label.partition(":")[0] for label in nvim.dialog()["labels"]] == ["2", "4", "30", "33"]
    nvim.choose("33: ")
    assert nvim.entered(thread) == other


def test_a_moved_project_s_thread_goes_on_in_its_new_folder(host, launch, nvim, thread):
    nvim.quit()
    moved = host.workspace.rename(host.root / "moved")
    second = launch(cwd=moved)
    second.command("Threadhost list")
    second.notified("The folder of 1 thread is gone")
    second.enter(f"open {thread}")
    assert second.play()["error"]["code"] == "folderMissing"
    second.point_at("→ Continue in the current directory")
    second.keys("<CR>")
    second.entered(thread)
    assert (second.thread()["cwd"], second.play()["status"]) == (str(moved), "completed")
    host.workspace.mkdir()
