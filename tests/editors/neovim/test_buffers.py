"""The host's copy of each buffer, and buffers after an agent's edit."""

import random

import pytest

from editors.neovim.driver import finished, tool_call
from support.waiting import until

EDITS = ["ix<Esc>", "Aé😀<Esc>", "oline<Esc>", "O<Esc>", "dd", "3dd", "J", "yyp", "u", "<C-r>", "gg", "G", "j", "k"]
EDITS += ["ggdG", "i<CR><Esc>", "a<C-v><CR>y<Esc>", ":%s/i/I\\r/ge<CR>", ":g/x/d<CR>", ":w<CR>", ":e!<CR>", "ddggP"]


def read(host, nvim, path):
    """What an agent gets when it reads the file through the host."""
    nvim.play(["request", "fs/read_text_file", {"path": str(path)}])
    return host.log(asked="fs/read_text_file")[-1]["reply"]["result"]["content"]


@pytest.mark.parametrize("start", [b"one\ntwo\nsix\n", b"one\r\ntwo\r\n", b"one\nno end", b""], ids=repr)
def test_the_host_has_what_the_buffer_would_write(host, nvim, start, tmp_path):
    path, chance = host.workspace / "a.txt", random.Random(start)
    path.write_bytes(start)
    nvim.enter()
    nvim.keys("<C-w>h:set nofixeol | edit a.txt<CR>")
    for _ in range(6):
        for keys in [*chance.choices(EDITS, k=12), "ggIunsaved<Esc>"]:
            nvim.lua("pcall(vim.cmd, 'silent! normal! ' .. vim.keycode(...))", keys)
        nvim.command(f"silent noautocmd write! {tmp_path / 'copy'}")
        assert read(host, nvim, path) == (tmp_path / "copy").read_bytes().decode()


@pytest.mark.processes
def test_sharing_follows_renames_and_closing_and_attaches_to_nothing(host, nvim):
    old, new = host.workspace / "old.txt", host.workspace / "new.txt"
    old.write_text("disk\n")
    nvim.keys(":edit old.txt<CR>Sunsaved<Esc>")
    nvim.enter()
    assert read(host, nvim, old) == "unsaved\n"
    assert nvim.lua("#vim.lsp.get_clients({ bufnr = vim.fn.bufnr('old.txt') })") == 0
    nvim.keys("<C-w>h:saveas new.txt<CR>A again<Esc>")
    assert (read(host, nvim, old), read(host, nvim, new)) == ("disk\n", "unsaved again\n")
    host.crash()
    assert read(host, nvim, new) == "unsaved again\n"
    nvim.keys(":enew | bdelete! new.txt<CR>")
    assert read(host, nvim, new) == "unsaved\n"


def test_files_outside_the_workspace_are_not_sent(host, launch):
    log = host.root / "sent"
    nvim = launch(cmd=["sh", "-c", 'tee "$0" | "$1" lsp', str(log), host.program])
    nvim.keys(":edit ../private.txt<CR>isecret<Esc>:edit shared.txt<CR>ipublic<Esc>")
    nvim.enter()
    until(lambda: "thread/subscribe" in log.read_text(), "the log")
    assert ("public" in log.read_text(), "secret" in log.read_text()) == (True, False)


def test_a_clean_buffer_refreshes_mid_turn_and_a_modified_one_is_kept(host, nvim):
    for name in ("clean.txt", "dirty.txt"):
        (host.workspace / name).write_text("old\n")
    nvim.keys(":set noautoread | edit clean.txt | edit created.txt | edit dirty.txt<CR>Smine<Esc>")
    nvim.enter()
    writes = [["disk", name, "the agent's\n"] for name in ("clean.txt", "dirty.txt", "created.txt")]
    nvim.start(tool_call("c", "Write", kind="edit"), *writes, finished("c"), ["gate", "g"])
    until(lambda: nvim.buffer("clean.txt") == nvim.buffer("created.txt") == "the agent's", "the refresh")
    nvim.notified("dirty.txt changed on disk")
    assert nvim.buffer("dirty.txt") == "mine"


def test_writes_through_the_host_land_exactly_and_can_be_undone(host, nvim):
    path = host.workspace / "a.txt"
    path.write_text("one\n😀 two\nthree\n")
    nvim.keys(":edit a.txt<CR>")
    nvim.enter()
    for content in ("one\n😀 2\nthree\nfour\n", "one\nno end", "one\nno end\n\n", "", "\n", "back\n", "back\n"):
        nvim.play(["request", "fs/write_text_file", {"path": str(path), "content": content}])
        assert "error" not in host.log(asked="fs/write_text_file")[-1]["reply"]
        nvim.wait("not vim.bo[1].modified")
        assert nvim.lua("require('threadhost.files').text(1)") == path.read_text() == content
    assert nvim.notices() == []
    nvim.keys("<C-w>h:undo 0<CR>")
    assert nvim.buffer("a.txt") == "one\n😀 two\nthree"


def test_a_write_builds_on_unsaved_text_with_windows_line_ends(host, nvim):
    path = host.workspace / "a.txt"
    path.write_bytes(b"one\r\ntwo\r\n")
    nvim.keys(":edit a.txt<CR>Amine<Esc>")
    nvim.enter()
    content = read(host, nvim, path) + "three\r\n"
    nvim.play(["request", "fs/write_text_file", {"path": str(path), "content": content}])
    nvim.wait("not vim.bo[1].modified")
    assert (nvim.buffer("a.txt"), path.read_bytes()) == ("onemine\ntwo\nthree", b"onemine\r\ntwo\r\nthree\r\n")
