import json

import pytest

PLUGIN = ".local/share/nvim/site/pack/threadhost/start/threadhost"


def test_it_installs_upgrades_and_removes(user):
    user.setup("neovim", "--install")
    installed = user.files()
    assert f"{PLUGIN}/plugin/threadhost.lua" in installed
    assert b"\nthreadhost.txt\tthreadhost.txt\t/*threadhost.txt*\n" in installed[f"{PLUGIN}/doc/tags"]
    assert f'{json.dumps(user.own.program)}, "lsp"'.encode() in installed[f"{PLUGIN}/lua/threadhost/installed.lua"]
    user.write(f"{PLUGIN}/lua/threadhost/of_an_older_version.lua", "")
    user.setup("neovim", "--install")
    assert user.files() == installed
    user.setup("neovim", "--remove")
    assert list((user.home / ".local/share/nvim/site/pack").iterdir()) == []


def test_it_goes_where_this_neovim_looks(user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user.home / "data"))
    monkeypatch.setenv("NVIM_APPNAME", "work")
    user.setup("neovim", "--install")
    assert all(name.startswith("data/work/site/pack/") for name in user.files())


def test_lazy_nvim_and_an_old_neovim_are_mentioned(user):
    user.write(".local/share/nvim/lazy/lazy.nvim/README.md", "")
    user.program("nvim", "echo NVIM v0.9.5")
    said = user.setup("neovim", "--install")
    assert f'{{ dir = "{user.home / PLUGIN}" }}' in said
    assert "is 0.9.5" in said


@pytest.mark.parametrize("flag", ["--install", "--remove"])
def test_a_folder_that_the_user_made_is_left_alone(user, flag):
    user.write(f"{PLUGIN}/mine.lua", "work")
    assert "leaves it alone" in user.setup("neovim", flag, status=1)
    assert user.files() == {f"{PLUGIN}/mine.lua": b"work"}
