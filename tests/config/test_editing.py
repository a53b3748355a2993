"""Saving a rule into config.toml."""

import pytest

from threadhost.config import load_config
from threadhost.config.editing import allow_commands
from threadhost.errors import HostError

GLOBS = ["git status *", "echo '\"é\\ x'"]
RULE = '[[permissions.rules]]\nkind = "read" # why\naction = "allow"\n'


def saved(path):
    return [rule.command for rule in load_config(str(path)).permissions.rules if rule.command]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment, with no line end",
        f"\ufeff# mine\n{RULE}\n[timeouts]\nidle   = 5\n".replace("\n", "\r\n"),
        'permissions.default = "ask"\n',
        RULE.replace("\n", "\r"),
    ],
)
def test_what_was_there_stays_byte_for_byte(tmp_path, text):
    (file := tmp_path / "config.toml").write_bytes(text.encode())
    for _ in range(2):
        allow_commands(str(file), GLOBS)
    assert saved(file) == GLOBS
    after = file.read_bytes().decode()
    assert after.startswith(text)
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in text else 0)


@pytest.mark.parametrize(
    "text",
    [
        '# mine\n[permissions]\nrules = [\n  { kind = "read", action = "allow" }, # why\n]\n',
        '# mine\npermissions = { default = "ask" } # why\n',
        '# mine\npermissions.rules = [] # why\npermissions.default = "ask"\n',
    ],
)
def test_rules_that_are_written_inline_are_extended_there(tmp_path, text):
    (file := tmp_path / "config.toml").write_text(text)
    allow_commands(str(file), GLOBS)
    assert saved(file) == GLOBS
    assert "# mine" in file.read_text() and "# why" in file.read_text()


def test_a_link_stays_a_link_and_a_missing_file_is_made(tmp_path):
    (link := tmp_path / "config.toml").symlink_to(real := tmp_path / "dotfiles" / "threadhost.toml")
    allow_commands(str(link), GLOBS[:1])
    real.chmod(0o640)
    allow_commands(str(link), GLOBS)
    assert (link.is_symlink(), saved(real), real.stat().st_mode & 0o777) == (True, GLOBS, 0o640)


def test_a_broken_file_is_left_alone(tmp_path):
    (file := tmp_path / "config.toml").write_text("[permissions")
    with pytest.raises(HostError, match=r"config\.toml"):
        allow_commands(str(file), GLOBS)
    assert file.read_text() == "[permissions"
