"""Neovim with a host elsewhere, and its own copy of the project."""

import pytest

from editors.neovim.driver import finished, tool_call
from support.serving import Serve

pytestmark = pytest.mark.processes


@pytest.fixture
def local(host):
    (folder := host.root / "local").mkdir()
    (folder / "a.txt").write_text("one\ntwo\n")
    (host.workspace / "a.txt").write_text("newer\ntwo\n")
    return folder


@pytest.fixture
def nvim(host, launch, local):
    url = Serve(host, "--listen", "0").says("Listening on ").split()[0]
    (token := local.with_name("token")).write_text((host.home / "listen.token").read_text())
    cmd = [host.program, "lsp", "--connect", url, "--token-file", str(token)]
    return launch(cwd=local, cmd=cmd, path_map=[{"editor": str(local), "host": str(host.workspace)}])


def test_only_real_edits_reach_the_agent(host, nvim, local):
    def read():
        nvim.play(["request", "fs/read_text_file", {"path": str(host.workspace / "a.txt")}])
        return host.log(asked="fs/read_text_file")[-1]["reply"]["result"]["content"]

    nvim.keys(":edit a.txt<CR>Sunsaved<Esc>")
    nvim.enter()
    assert read() == "unsaved\ntwo\n"
    assert host.log(method="session/new")[0]["params"]["cwd"] == str(host.workspace)
    nvim.keys("<C-w>hu")
    assert read() == "newer\ntwo\n"
    (local / "a.txt").write_text("pulled\n")
    nvim.keys(":checktime<CR>")
    nvim.wait("vim.fn.getline(1) == 'pulled'")
    assert read() == "newer\ntwo\n"
    nvim.keys("Styped<Esc>")
    assert read() == "typed\n"
    nvim.keys(":edit!<CR>")
    assert read() == "newer\ntwo\n"


def test_a_file_opens_from_this_machine_or_else_from_the_host(host, nvim, local):
    def go(label, name):
        nvim.point_at(label)
        nvim.keys("<CR>")
        nvim.wait("vim.fn.bufname():sub(-#...) == ...", name)
        return nvim.place()

    (made := host.workspace / "made.py").write_bytes(b"a = 1\r\nb = 2\r\n")
    nvim.enter()
    for name in ("a.txt", "made.py", "gone.py"):
        locations = [{"path": str(host.workspace / name), "line": 2}]
        nvim.play(tool_call(name, f"Read {name}", locations=locations), finished(name))
    nvim.play(["say", "See made.py:3."])
    assert go("✓ Read made.py", "made.py") == (f"threadhost://host{local}/made.py", 2)
    assert (nvim.buffer("%"), nvim.lua("{ vim.bo.filetype, vim.bo.modifiable }")) == ("a = 1\nb = 2", ["python", False])
    window = nvim.lua("vim.fn.win_getid()")
    made.write_text("a = 1\nb = 2\nc = 3\n")
    assert go("made.py:3", "made.py")[1] == 3
    assert go("✓ Read a.txt", "a.txt") == (str(local / "a.txt"), 2)
    assert nvim.lua("vim.fn.win_getid()") == window
    nvim.point_at("✓ Read gone.py")
    nvim.keys("<CR>")
    nvim.notified("The host has no file")


def test_a_refused_token_is_named(nvim, local):
    local.with_name("token").write_text("not-the-token-of-this-host")
    nvim.command("Threadhost new")
    assert "token" in nvim.notified("ended with code 1").partition("Cannot connect to ws://")[2]
