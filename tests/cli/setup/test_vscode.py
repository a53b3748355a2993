import pytest

from threadhost.cli.setup import jsonc

SETTINGS = ".config/Code/User/settings.json"
# It keeps the name of what it was given to install.
EDITOR = """case $1 in
  --install-extension) echo "$2" >"$0.has";;
  --uninstall-extension) : >"$0.has";;
  --list-extensions) [ ! -s "$0.has" ] || echo threadhost.threadhost;;
esac"""


@pytest.mark.parametrize(
    ("name", "program", "settings"),
    [
        ("vscode", "code", SETTINGS),
        ("vscode", "cursor", ".config/Cursor/User/settings.json"),
        ("vscodium", "codium", ".config/VSCodium/User/settings.json"),
        ("code-server", "code-server", ".local/share/code-server/Machine/settings.json"),
        ("vscode", "remote-cli/code", ".vscode-server/data/Machine/settings.json"),
    ],
)
def test_it_installs_repeats_and_removes(user, monkeypatch, name, program, settings):
    editor = user.program(program, EDITOR)
    monkeypatch.setenv("PATH", str(editor.parent))
    has = editor.with_suffix(".has")
    path = user.write(settings, mine := '{\n    // mine\n    "editor.fontSize": 14\n}')
    for _ in range(2):
        user.setup(name, "--install")
        assert has.read_text() == f"{user.bundled}/vscode/threadhost.vsix\n"
        assert path.read_text() == mine.replace("14", f'14,\n    "threadhost.command": ["{user.own.program}"]')
    user.setup(name, "--remove")
    assert (has.read_text(), user.files()) == ("", {settings: mine.encode()})
    assert "Nothing was installed" in user.setup(name, "--remove")


def test_only_the_editor_that_was_named_gets_it(user):
    for program in ("code", "cursor"):
        user.program(program, EDITOR)
    user.setup("cursor", "--install")
    assert [it.name for it in user.bin.glob("*.has")] == ["cursor.has"]
    assert "Found no codium" in user.setup("vscodium", "--install", status=1)


@pytest.mark.parametrize(
    ("command", "is_kept"),
    [(["ssh", "box", "threadhost"], True), (["env", "THREADHOST_HOME=/old", "/old/threadhost"], False)],
)
def test_a_command_of_the_users_own_is_kept(user, command, is_kept):
    user.program("code", EDITOR)
    path = user.write(SETTINGS, jsonc.put("", ["threadhost.command"], command))
    user.change(home="/new")
    user.setup("vscode", "--install")
    wanted = command if is_kept else ["env", "THREADHOST_HOME=/new", user.own.program]
    assert jsonc.get(path.read_text(), ["threadhost.command"]) == wanted


def test_the_editors_refusal_is_shown_and_the_settings_stay(user):
    user.program("code", "echo not compatible with VS Code 1.90 >&2; exit 1")
    assert "not compatible with VS Code 1.90" in user.setup("vscode", "--install", status=1)
    assert user.files() == {}


def test_the_steps_name_the_bundled_file(user):
    assert f"cursor --install-extension {user.bundled}/vscode/threadhost.vsix" in user.setup("cursor")
