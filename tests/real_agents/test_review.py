"""Review, undo and forks with the real agents."""

import json

import pytest

from support.real_agents import ended, say
from support.repository import Repository


def fork(editor, view, **params):
    return editor.watch(editor.call("threadhost/thread/fork", {"threadId": view.id, **params})["thread"]["id"])


def last_request(host):
    return json.dumps(host.model.requests()[-1])


def write(host, name, content):
    return "@call Write " + json.dumps({"file_path": str(host.workspace / name), "content": content})


def test_an_edit_by_claudes_own_write_tool_is_shown_and_reverted(host, editor):
    repository = Repository(host.workspace, host.root).commit({"a.txt": "old\n"})
    view = editor.create("claude")
    read = "@call Read " + json.dumps({"file_path": str(host.workspace / "a.txt")})
    say(editor, view, read, approve="all")
    say(editor, view, write(host, "a.txt", "new\n") + "\n" + write(host, "b.txt", "added\n"), approve="all")
    assert (repository.read("a.txt"), repository.read("b.txt")) == ("new\n", "added\n")

    turn = {"threadId": view.id, "turnId": list(view.turns)[-1]}
    files = editor.call("threadhost/turn/changes", turn)["files"]
    assert [(file["path"], file["status"]) for file in files] == [("a.txt", "modified"), ("b.txt", "added")]
    assert files[0]["diff"].endswith("-old\n+new\n")
    assert editor.call("threadhost/turn/revert", turn)["reverted"] == ["a.txt", "b.txt"]
    assert repository.git("status", "--short") == ""
    say(editor, view, "@say noted")
    assert "The user reverted changes" in last_request(host)


def test_a_comment_reaches_claude_and_its_answering_edit_is_blamed_and_reverted(host, editor):
    repository = Repository(host.workspace, host.root).commit({"a.txt": "old\n"})
    view = editor.create("claude")
    say(editor, view, write(host, "b.txt", "keep\nfirst try\n"), approve="all")
    editor.ask("comment/add", view, path="b.txt", line=2, text="Try again.\n" + write(host, "b.txt", "keep\nsecond\n"))
    answer = ended(view, editor.ask("comment/send", view, approve="all")["turnId"])
    assert "b.txt:2" in last_request(host)
    assert repository.read("b.txt") == "keep\nsecond\n"
    assert editor.ask("comment/list", view)["comments"][0]["outdated"]
    spans = editor.call("threadhost/file/blame", {"path": str(host.workspace / "b.txt")})["spans"]
    assert [span["turnId"] for span in spans] == list(view.turns)
    assert editor.ask("revert/preview", view)["warnings"] == []
    assert editor.ask("turn/revert", view, turnId=answer["id"])["summary"] == "Changed b.txt."
    assert repository.read("b.txt") == "keep\nfirst try\n"


def test_outside_git_claudes_reported_edit_is_shown(host, editor):
    view = editor.create("claude")
    say(editor, view, write(host, "b.txt", "added\n"), approve="all")
    changes = editor.call("threadhost/thread/changes", {"threadId": view.id})
    assert [(file["path"], file["diff"].splitlines()[-1]) for file in changes["files"]] == [("b.txt", "+added")]
    assert not changes["revertible"]


def test_a_thread_handed_from_claude_to_codex_carries_its_context(host, editor):
    view = editor.create("claude")
    say(editor, view, "The password is tangerine.\n@stream 3 0")
    handed = fork(editor, view, agent="codex")
    assert say(editor, handed, "@say from codex").endswith("from codex")
    assert "input" in host.model.requests()[-1], "the request was not Codex's"
    assert "The password is tangerine." in last_request(host)
    assert "Agent: w0 w1 w2" in last_request(host)
    say(editor, handed, "@say more")
    assert "This conversation began" not in handed.thread["title"]


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
def test_an_agents_own_fork(host, editor, agent):
    view = editor.create(agent)
    say(editor, view, "tangerine\n@say one")
    forked = fork(editor, view)
    say(editor, view, "quince\n@say two")
    assert say(editor, forked, "damson\n@say three").endswith("three")
    seen = [word for word in ("tangerine", "quince", "<conversation>") if word in last_request(host)]
    assert seen == ["tangerine"]
    say(editor, view, "@say four")
    assert "damson" not in last_request(host)
    say(editor, forked, "@say five")
    assert (len(view.turns), len(forked.turns)) == (3, 3)
