import pytest

from threadhost.cli.setup import jsonc

SETTINGS = ".config/zed/settings.json"
EXTENSION = ".local/share/zed/extensions/installed/threadhost"
MINE = '// mine\n{\n  "theme": "One Dark", // too\n  "agent_servers": {\n    "other": {},\n  },\n}\n'


def read(user, *keys):
    return jsonc.get((user.home / SETTINGS).read_text(errors="replace"), keys)


@pytest.mark.parametrize(
    "saved", [MINE.encode(), MINE.replace("\n", "\r\n").encode("utf-8-sig"), f"// é\n{MINE}".encode("latin-1")]
)
def test_it_installs_repeats_and_removes(user, saved):
    user.write(SETTINGS, saved)
    user.setup("zed", "--install")
    entry = {"type": "custom", "command": user.own.program, "args": ["acp"]}
    assert read(user) == {"theme": "One Dark", "agent_servers": {"other": {}, "threadhost": entry}}
    installed = user.files()
    for name in ("extension.toml", "extension.wasm"):
        assert installed[f"{EXTENSION}/{name}"] == (user.bundled / "zed" / name).read_bytes()
    assert "Nothing to change" in user.setup("zed", "--install")
    assert user.files() == installed
    user.setup("zed", "--remove")
    assert user.files() == {SETTINGS: saved}
    assert "Nothing was installed" in user.setup("zed", "--remove")


def test_both_entries_reach_a_host_in_another_folder(user):
    user.change(home="/elsewhere")
    user.setup("zed", "--install")
    env = {"THREADHOST_HOME": "/elsewhere"}
    assert read(user, "agent_servers", "threadhost", "env") == env
    assert read(user, "lsp", "threadhost", "binary") == {"path": user.own.program, "arguments": ["lsp"], "env": env}


def test_a_repeat_mends_the_path_and_keeps_what_the_user_added(user):
    entry = '{"agent_servers": {"threadhost": {"command": "%s", /* mine */ "args": ["acp", "--agent", "codex"]}}}'
    path = user.write(SETTINGS, entry % "/gone/threadhost")
    user.setup("zed", "--install")
    assert path.read_text() == entry % user.own.program


@pytest.mark.parametrize("flag", ["--install", "--remove"])
def test_an_entry_for_a_remote_host_is_left_alone(user, flag):
    path = user.write(SETTINGS, mine := '{"agent_servers": {"threadhost": {"command": "ssh", "args": ["box"]}}}')
    assert "runs ssh" in user.setup("zed", flag)
    assert path.read_text() == mine


def test_without_the_extension_the_panel_is_set_up_and_the_rest_is_explained(user):
    (user.bundled / "zed/extension.wasm").unlink()
    (user.bundled / "zed/extension.wasm.missing").write_text("There was no Rust.")
    said = user.setup("zed", "--install")
    assert all(it in said for it in ("no code actions", "There was no Rust.", str(user.bundled / "zed")))
    assert list(user.files()) == [SETTINGS]


def test_linked_settings_stay_linked_and_keep_their_mode(user):
    (real := user.write("dotfiles/zed.json", MINE)).chmod(0o640)
    (link := user.home / SETTINGS).parent.mkdir(parents=True)
    link.symlink_to(real)
    user.setup("zed", "--install")
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "threadhost" in real.read_text()) == (True, 0o640, True)


@pytest.mark.parametrize(("saved", "cause"), [(b'{\n"a": 1\n"b": 2}', "line 3"), (MINE.encode("utf-16"), "not UTF-8")])
def test_settings_that_cannot_be_read_change_nothing(user, saved, cause):
    path = user.write(SETTINGS, saved)
    said = user.setup("zed", "--install", status=1)
    assert str(path) in said
    assert cause in said
    assert user.files() == {SETTINGS: saved}
