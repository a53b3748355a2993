"""The host's own slash commands."""

import json
import re

import pytest

from support.repository import LINES, Repository
from support.waiting import PATIENCE, until

EDITED = LINES.replace("line 2\n", "```\n").replace("line 39\n", "last\n")


@pytest.fixture
def repository(host):
    return Repository(host.workspace, host.root).commit({"a.txt": LINES, "b c.txt": "b\n"})


@pytest.fixture
def session(zed):
    return zed.new()


@pytest.fixture
def command(zed, session):
    def command(text, *blocks):
        zed.updates.clear()
        prompt = [{"type": "text", "text": text}, *blocks]
        assert zed.call("session/prompt", {"sessionId": session, "prompt": prompt}) == {"stopReason": "end_turn"}
        return zed.text()

    return command


@pytest.fixture
def edited(repository, zed, session):
    """Turn 1 changes both files, and turn 2 nothing."""
    zed.play(session, ["disk", "a.txt", EDITED], ["disk", "b c.txt", "c\n"])
    zed.play(session, ["say", "marmalade"])


def test_diff_revert_and_undo(host, repository, edited, command):
    shown = command("/diff")
    assert shown.startswith("Turn 1 changed these files:")
    assert "````diff\n@@" in shown
    assert "-line 39\n+last\n" in shown
    assert command("/diff all").partition("\n")[2] == shown.partition("\n")[2]
    assert "Turn 2 changed no files." in command("/diff 2")
    assert "- Reverted a.txt\n- Reverted b c.txt" in command("/revert")
    assert repository.git("status", "--porcelain") == ""
    assert "- Restored a.txt" in command("/undo")
    assert repository.read("a.txt") == EDITED
    assert len(host.prompts()) == 2


def test_a_revert_takes_only_the_named_hunk_or_mentioned_file(repository, edited, command):
    first_hunk = re.search(r"\[hunk (\S+)\]", command("/diff"))[1]
    command(f"/revert 1 {first_hunk}")
    assert (repository.read("a.txt"), repository.read("b c.txt")) == (LINES.replace("line 39\n", "last\n"), "c\n")
    command("/revert ", {"type": "resource_link", "name": "b c.txt", "uri": (repository.root / "b c.txt").as_uri()})
    assert (repository.read("a.txt"), repository.read("b c.txt")) == (LINES.replace("line 39\n", "last\n"), "b\n")


def test_a_conflict_is_reported_and_left(repository, edited, command):
    repository.write({"b c.txt": "mine\n"})
    assert "**Left** b c.txt" in command("/revert 'b c.txt'")
    assert (repository.read("a.txt"), repository.read("b c.txt")) == (EDITED, "mine\n")


def test_a_mistyped_command_says_why_and_does_nothing(repository, edited, command, zed):
    for typed, cause in {
        "/diff everything": "takes a turn's number",
        "/diff 0": "There is no turn 0",
        "/revert 9": "This thread has 2",
        "/revert nothing.txt": "nothing.txt is neither",
        "/revert 'a.txt": "No closing quotation",
        "/undo 1": "takes no argument",
        "/fork nobody": "No agent is named",
        "/fork codex claude": "at most an agent",
        "/search": "words to look for",
        "/export a.txt": "File exists",
        "/stop": "Nothing is running",
    }.items():
        assert cause in command(typed)
    assert repository.read("a.txt") == EDITED
    assert len(zed.call("session/list", {})["sessions"]) == 1


def test_a_fork_hands_the_thread_to_another_agent(host, edited, command, zed, session, editor):
    said = command("/fork codex 1 worktree")
    newest = zed.call("session/list", {"cwd": str(host.workspace)})["sessions"][0]["sessionId"]
    fork = editor.watch(newest)
    assert newest[:8] in said
    assert (fork.thread["agent"], fork.thread["forkedFrom"]["threadId"], len(fork.turns)) == ("codex", session, 1)
    assert fork.thread["worktree"]["branch"] in said
    assert zed.load(newest)["modes"]["currentModeId"] == "default"


def test_search_and_export(host, edited, command, session):
    assert re.search(rf"{session[:8]}.*marmalade", command("/search marmalade"))
    assert "No thread has those words" in command('/search "quince* OR')
    command("/export")
    command("/export 'all of it.json'")
    assert "marmalade" in (host.workspace / f"thread-{session[:8]}.md").read_text()
    assert json.loads((host.workspace / "all of it.json").read_text())["thread"]["id"] == session


def test_other_commands_go_to_the_agent(host, zed, session):
    text = "/difference @script []"
    assert "result" in zed.type(session, text).get(timeout=PATIENCE)
    assert host.prompts()[0]["params"]["prompt"][-1]["text"] == text


def test_comment_blame_and_revert_by_line(host, repository, edited, command):
    assert "```\nc\n```\n\nit's wrong" in command("/comment 'b c.txt':1 it's wrong")
    assert command("/blame a.txt:39").startswith("- 39: turn 1 of")
    assert "Would change a.txt" in command("/revert --dry-run")
    assert "- Reverted a.txt" in command("/revert a.txt:2")
    assert repository.read("a.txt") == LINES.replace("line 39\n", "last\n")
    command("/comment send")
    until(lambda: "it's wrong" in json.dumps(host.prompts()[-1]), "the comments to reach the agent")
