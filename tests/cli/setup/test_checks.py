import json

import pytest

from threadhost import __version__
from threadhost.cli.setup.checks import check_editors, check_programs


def result(checks, name):
    return next(((level, text) for it, level, text in checks() if it == name), None)


@pytest.mark.parametrize(
    ("body", "level", "words"),
    [
        ("echo git version 2.30.2", "warning", "hooks and filters"),
        ("echo git version 2.31.0", "ok", "2.31.0"),
        ("echo 'git version 2.39.5 (Apple Git-154)'", "ok", "2.39.5"),
        ("exit 1", "warning", "does not run"),
    ],
)
def test_git(user, body, level, words):
    user.program("git", body)
    found, text = result(check_programs, "git")
    assert (found, words in text) == (level, True)


@pytest.mark.parametrize(("version", "level"), [((3, 34, 1), "warning"), ((3, 35, 0), "ok")])
def test_sqlite(user, monkeypatch, version, level):
    monkeypatch.setattr("sqlite3.sqlite_version_info", version)
    assert result(check_programs, "sqlite")[0] == level


def test_node_is_judged_by_the_default_agent(user):
    user.program("node", "echo v20.1.0")
    level, text = result(check_programs, "node")
    assert (level, "claude, needs Node.js 22" in text) == ("warning", True)
    config = user.write(".config/threadhost/config.toml", 'default_agent = "codex"')
    assert result(check_programs, "node")[0] == "ok"
    config.unlink()
    newer = user.program(user.home / ".nvm/versions/node/v22.3.0/bin/node", "echo v22.3.0")
    level, text = result(check_programs, "node")
    assert (level, str(newer) in text) == ("ok", True)


def test_editors_that_are_not_here_are_not_mentioned(user):
    assert list(check_editors()) == []


@pytest.mark.parametrize(("name", "source"), [("neovim", "plugin/threadhost.lua"), ("zed", "extension.wasm")])
def test_a_client_is_missing_then_current_then_outdated(user, name, source):
    user.program("nvim", "echo NVIM v0.11.0")
    user.write(".config/zed/settings.json", "{}")
    assert result(check_editors, name)[0] == "warning"
    user.setup(name, "--install")
    assert result(check_editors, name)[0] == "ok"
    (user.bundled / name / source).write_text("upgraded")
    assert f"`threadhost setup {name} --install`" in result(check_editors, name)[1]


@pytest.mark.parametrize(
    ("version", "code", "words"),
    [(__version__, "current", None), (__version__, "old", "another build"), ("0.1.0", "current", "0.1.0")],
)
def test_the_extension_in_vs_code_is_compared_with_the_bundled_one(user, version, code, words):
    entry = {"identifier": {"id": "threadhost.threadhost"}, "version": version, "relativeLocation": "it"}
    user.write(".cursor/extensions/extensions.json", json.dumps([entry]))
    user.write(".cursor/extensions/it/dist/extension.js", code)
    level, text = result(check_editors, "cursor")
    assert (level, (words or __version__) in text) == ("warning" if words else "ok", True)


@pytest.mark.parametrize(
    ("settings", "words"),
    [('{"agent_servers": {"threadhost": {"command": "/x/threadhost"}}}', "is gone"), ("{", "line 1")],
)
def test_settings_that_cannot_work_are_named(user, settings, words):
    user.write(".config/zed/settings.json", settings)
    level, text = result(check_editors, "zed")
    assert (level, words in text) == ("warning", True)
