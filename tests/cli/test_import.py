import json

import pytest

from support.scripts import script
from support.transcripts import ClaudeFile, CodexFile

pytestmark = pytest.mark.usefixtures("no_real_agents")
SHARED = "01234567-89ab-cdef-0123-45678901234"


def test_a_session_is_listed_adopted_and_continued(host):
    session = ClaudeFile(host.root, host.workspace).turn("an old question", "an old answer")
    (host.state / f"session-{session.id}").touch()
    _, row = host.cli("import").stdout.splitlines()
    assert (row.split()[:2], row.endswith("an old question")) == ([session.id[:8], "claude"], True)

    thread = host.cli("import", session.id[:8]).stdout.strip()
    assert host.cli("run", "--thread", thread, script(["say", "new"])).stdout == "new\n"
    assert host.prompts()[-1]["params"]["sessionId"] == session.id
    assert "an old answer" in host.cli("show", thread).stdout
    assert json.loads(host.cli("import", "--json").stdout)["sessions"][0]["threadId"] == thread


def test_ids_that_begin_alike_are_listed_apart_and_never_guessed(host):
    for last in "ab":
        CodexFile(host.root, host.workspace, SHARED + last).turn("hello", "hi")
    rows = host.cli("import", "--agent", "codex").stdout.splitlines()[1:]
    assert {row.split()[0] for row in rows} == {SHARED + "a", SHARED + "b"}
    for prefix, cause in [("0123", "could be any of"), ("f", "No session")]:
        done = host.cli("import", prefix)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert json.loads(host.cli("list", "--json").stdout)["threads"] == []


def test_a_terminal_shows_progress_and_clears_it(host, terminal):
    session = ClaudeFile(host.root, host.workspace).turn("hello", "hi")
    screen = terminal("import", session.id, "--agent", "claude")
    assert screen.status() == 0
    assert (b"Importing, 0%" in screen.raw, "Importing" in screen.text) == (True, False)
