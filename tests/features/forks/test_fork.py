"""Forks and worktrees as an editor uses them."""

from pathlib import Path

import pytest

from support.repository import Repository

FORKING = {"loadSession": True, "sessionCapabilities": {"close": {}, "fork": {}}}


@pytest.fixture
def repository(host):
    return Repository(host.workspace, host.root).commit({"a.txt": "0", "src/b.txt": "b", ".gitignore": "*.log\n"})


def fork(editor, view, **params):
    return editor.watch(editor.call("threadhost/thread/fork", {"threadId": view.id, **params})["thread"]["id"])


def in_worktree(editor, **params):
    return editor.create(worktree=True, **params)


def delete(editor, view, **params):
    return editor.call("threadhost/thread/delete", {"threadId": view.id, **params})


def context_of_next_prompt(host, editor, view):
    """What the agent is sent ahead of the prompt itself."""
    assert editor.play(view, ["say", "next"])["status"] == "completed"
    return "\n".join(block["text"] for block in host.prompts()[-1]["params"]["prompt"][:-1])


def test_a_fork_at_a_turn_hands_over_to_another_agent(host, editor):
    view = editor.create()
    first, second = (editor.play(view, ["say", word])["id"] for word in ("alpha", "beta"))
    for point in ({"turnId": first}, {"beforeTurnId": second}):
        forked = fork(editor, view, agent="codex", **point)
        assert (forked.thread["agent"], forked.thread["forkedFrom"]) == (
            "codex",
            {"threadId": view.id, "turnId": first},
        )
        assert (list(forked.turns), forked.text()) == ([first], "alpha")
        context = context_of_next_prompt(host, editor, forked)
        assert "Agent: alpha" in context
        assert "beta" not in context
        assert context_of_next_prompt(host, editor, forked) == ""
    assert view.text() == "alphabeta"
    assert context_of_next_prompt(host, editor, fork(editor, view, beforeTurnId=first)) == ""


def test_a_fork_leaves_out_a_running_turn_and_keeps_approvals_linked(host, editor):
    view = editor.create()
    turn = editor.start(view, ["say", "x"], ["ask", "call"])
    (asked,) = view.asking()
    assert "has not ended" in editor.error("threadhost/thread/fork", {"threadId": view.id, "turnId": turn})["message"]
    assert fork(editor, view).turns == {}
    editor.respond(view, asked, "yes")
    view.ended(turn)
    forked = fork(editor, view)
    assert (forked.turns, forked.entries, forked.thread["status"]) == (view.turns, view.entries, "idle")


@pytest.mark.parametrize("own_fork_works", [True, False])
def test_the_agents_own_fork_is_used_for_a_whole_thread(host, editor, own_fork_works):
    host.faults(capabilities=FORKING, fork=None if own_fork_works else "fail")
    view = editor.create()
    first = editor.play(view, ["say", "alpha"])["id"]
    editor.call("threadhost/thread/configure", {"threadId": view.id, "mode": "plan"})
    editor.play(view, ["say", "beta"])
    session = host.prompts()[0]["params"]["sessionId"]
    forked = fork(editor, view)
    assert ("Agent: beta" in context_of_next_prompt(host, editor, forked)) != own_fork_works
    assert (forked.thread["mode"], host.prompts()[-1]["params"]["sessionId"] != session) == ("plan", True)
    for other in ({"turnId": first}, {"agent": "claude"}):
        assert "Agent: alpha" in context_of_next_prompt(host, editor, fork(editor, view, **other))
    assert [call["params"]["sessionId"] for call in host.log(method="session/fork")] == [session]


def test_the_source_waits_until_its_session_is_forked(host, editor):
    view = editor.create()
    editor.play(view, ["say", "alpha"])
    host.faults(capabilities=FORKING, start="gate")
    fork(editor, view)
    host.at_gate("start")
    later = editor.start(view, ["say", "beta"])
    host.open_gate("start")
    view.ended(later)
    order = [call["method"] for call in host.log("method") if call["method"] in ("session/prompt", "session/fork")]
    assert order == ["session/prompt", "session/fork", "session/prompt"]


def test_a_fork_keeps_its_checkpoints_when_the_source_goes(host, editor, repository):
    view = editor.create()
    turn = editor.play(view, ["disk", "a.txt", "1"])["id"]
    editor.play(view, ["disk", "src/b.txt", "2"])
    forked = fork(editor, view, turnId=turn)
    delete(editor, view)
    editor.call("threadhost/turn/revert", {"threadId": forked.id, "turnId": turn})
    assert repository.read("a.txt") == "0"
    assert "Files may have changed" in context_of_next_prompt(host, editor, forked)


def test_threads_in_worktrees_do_not_collide(host, editor, repository):
    views = [in_worktree(editor, cwd=str(host.workspace / "src"), title=name) for name in ("one", "two")]
    for view in views:
        assert editor.play(view, ["disk", "b.txt", view.id])["changedFiles"] == 1
    for view in views:
        worktree = view.thread["worktree"]
        own = Repository(Path(worktree["path"]), host.root)
        assert (own.read("src/b.txt"), own.git("branch", "--show-current")) == (view.id, worktree["branch"] + "\n")
    assert repository.git("status", "--short") == ""
    listed = editor.call("threadhost/thread/list", {"cwd": str(host.workspace)})["threads"]
    assert [thread["title"] for thread in listed] == ["two", "one"]


def test_a_fork_in_a_worktree_has_the_files_of_its_turn(host, editor, repository):
    repository.write({"mine.txt": "not committed", "secret.log": ""})
    view = editor.create()
    first = editor.play(view, ["disk", "a.txt", "1"], ["disk", "src/b.txt", None])["id"]
    editor.play(view, ["disk", "a.txt", "2"])
    repository.write({"a.txt": "now"})
    for point, text in (({"beforeTurnId": first}, "0"), ({}, "now"), ({"turnId": first}, "1")):
        forked = fork(editor, view, worktree=True, **point)
        own = Repository(Path(forked.thread["cwd"]), host.root)
        assert (own.read("a.txt"), own.read("mine.txt")) == (text, "not committed")
        assert not (own.root / "secret.log").exists()
    assert f"You now work in {own.root}" in context_of_next_prompt(host, editor, forked)
    delete(editor, view)
    editor.call("threadhost/turn/revert", {"threadId": forked.id, "turnId": first})
    assert (own.read("a.txt"), own.read("src/b.txt"), repository.read("a.txt")) == ("0", "b", "now")


def test_a_refusal_leaves_nothing_behind(host, editor):
    assert "needs a git repository" in editor.error("threadhost/thread/create", {"worktree": True})["message"]
    repository = Repository(host.workspace, host.root).commit({"a.txt": "0"})
    assert "nobody" in editor.error("threadhost/thread/create", {"worktree": True, "agent": "nobody"})["message"]
    assert editor.call("threadhost/thread/list", {})["threads"] == []
    assert repository.git("branch") == "* main\n"


def test_a_hand_over_during_the_first_turn_carries_its_prompt(host, editor):
    view = editor.create()
    editor.start(view, ["say", "marmalade"], ["gate", "g"])
    host.at_gate("g")
    handed = fork(editor, view, agent="codex")
    assert [turn["status"] for turn in handed.turns.values()] == ["cancelled"]
    assert [notice["code"] for notice in handed.of("notice")] == ["copiedWhileRunning"]
    editor.play(handed, ["say", "on"])
    assert "marmalade" in host.prompts()[-1]["params"]["prompt"][0]["text"]
