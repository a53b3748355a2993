"""A project that is moved takes its threads along, or says how to."""

import pytest


@pytest.fixture
def moved(work, host, repository):
    work.run("rm a.txt")
    repository.root = host.workspace.rename(host.root / "moved")
    return repository


def test_nothing_runs_or_is_written_where_the_folder_was(work, host, editor, moved):
    error = editor.play(work.view, ["disk", "late", "x"])["error"]
    assert (error["code"], len(host.prompts())) == ("folderMissing", 1)
    assert f"threadhost fork {work.view.id[:8]}" in error["message"]
    assert editor.error("threadhost/turn/revert", {"threadId": work.view.id})["data"]["code"] == "folderMissing"
    assert (work.changed(), work.changes()["revertible"]) == (["a.txt"], False)
    assert not host.workspace.exists()


def test_a_fork_goes_on_in_the_new_folder_with_the_checkpoints(work, host, editor, moved):
    assert [thread["id"] for thread in editor.call("threadhost/thread/stranded", {})["threads"]] == [work.view.id]
    host.workspace = moved.root
    there = host.editor()
    fork = there.watch(there.ask("thread/fork", work.view)["thread"]["id"])
    assert fork.thread["cwd"] == str(moved.root)
    assert editor.call("threadhost/thread/stranded", {})["threads"] == []
    work.ask("thread/delete")
    assert there.ask("turn/revert", fork)["reverted"] == ["a.txt"]
    assert moved.git("status", "--porcelain") == ""


def test_another_project_gets_no_checkpoints(work, host, editor, moved):
    moved.git("init", "-q", str(other := host.root / "other"))
    fork = work.ask("thread/fork", cwd=str(other))["thread"]
    assert "no checkpoint" in editor.error("threadhost/turn/revert", {"threadId": fork["id"]})["message"]


def test_a_link_at_the_old_path_just_works(work, host, moved):
    host.workspace.symlink_to(moved.root)
    work.run("echo x >src/new")
    assert [thread["id"] for thread in work.ask("thread/list", cwd=str(moved.root))["threads"]] == [work.view.id]
    assert work.ask("thread/revert")["reverted"] == ["a.txt", "src/new"]
    assert moved.git("status", "--porcelain") == ""


def test_an_agent_does_not_stay_in_a_folder_that_was_replaced(work, host, moved):
    moved.git("clone", "-q", ".", str(host.workspace))
    work.run("true")
    assert len({prompt["pid"] for prompt in host.prompts()}) == 2
