"""When a worktree goes, and the reason when it stays."""

import contextlib
import shutil
import sqlite3

import pytest

from support.worktrees import Task
from threadhost.store.database import FILE_NAME

COMMIT = "touch new; git add new; git commit -qm New"


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("echo x >>a.txt", "uncommitted changes to a.txt"),
        ("git config status.showUntrackedFiles no; touch new", "uncommitted changes to new"),
        ("git update-index --assume-unchanged a.txt; echo x >>a.txt", "told not to see (a.txt)"),
        (COMMIT, "1 commit that main lacks"),
        ("git switch -q --detach; git commit -q --allow-empty -m x", "1 commit that main lacks"),
        (f"{COMMIT}; git switch -q --detach HEAD^", "1 commit that main lacks"),
        ("git worktree lock .", "locked"),
    ],
)
def test_work_keeps_it_and_is_named(project, work, reason):
    task = project.task(work)
    result = task.delete()
    assert (result["keptWorktree"], task.path.exists()) == (str(task.path), True)
    assert reason in result["keptReason"]


@pytest.mark.parametrize("folder_is_gone", [False, True])
@pytest.mark.parametrize("way", ["commits", "squash", "apply", "squashed by hand", "picked by hand"])
def test_a_landed_one_goes_with_its_branch(project, way, folder_is_gone):
    task = project.task(f"{COMMIT}; touch deps").edit(2, "two")
    task.sh("git commit -qam Two")
    project.commit_edit(29, "ours")
    if way == "squashed by hand":
        project.sh(f"git merge -q --squash {task.branch}; git commit -qm Squashed")
    elif way == "picked by hand":
        project.sh(f"git cherry-pick main..{task.branch}")
    else:
        task.land(mode=way)
    project.commit_edit(2, "changed again")
    if folder_is_gone:
        shutil.rmtree(task.path)
    assert (task.delete(), project.branches()) == ({}, ["main"])
    assert (project.sh("git worktree list").count("\n"), list(task.path.parent.iterdir())) == (1, [])


@pytest.mark.parametrize("forced", [False, True])
def test_unlanded_commits_outlive_the_folder(project, forced):
    task = project.task(COMMIT)
    if not forced:
        project.sh(f"git worktree remove '{task.path}'")
    reason = f"The branch {task.branch} was kept, because it has 1 commit that main lacks."
    assert task.delete(removeWorktree=forced) == {"keptReason": reason}
    assert (task.path.exists(), project.log(task.branch)) == (False, ["New", "First"])


def test_a_shared_one_goes_with_its_last_thread_after_the_teardown(project):
    project.commands(teardown='echo "$THREADHOST_PORT" >>~/torn; echo stuck; exit 2')
    assert project.task().delete() == {}  # nothing ever ran there
    task = project.task()
    task.play(["say", "hi"])
    fork = Task(project, project.editor.ask("thread/fork", task.view)["thread"])
    assert "another thread uses it" in task.delete(removeWorktree=True)["keptReason"]
    assert "failed with exit status 2: stuck" in fork.delete()["keptReason"]
    assert (task.path.exists(), project.sh("cat ~/torn")) == (False, f"{task.worktree['port']}\n")


def test_a_discard_asks_first_and_names_a_way_back(project):
    task = project.task(f"{COMMIT}; echo unsaved >new")
    result = task.ask("discard")
    assert (result["removed"], "changes to new, and 1 commit" in result["text"]) == (False, True)
    commit = task.ask("discard", force=True)["text"].split("NAME ")[1].split("`")[0]
    assert (task.path.exists(), project.branches()) == (False, ["main"])
    assert project.sh(f"git show {commit}:new") == "unsaved\n"
    assert (task.view.thread["worktree"]["removed"], task.ask("status")["summary"]) == (True, "discarded")
    assert "was discarded" in task.refusal("land")
    assert task.play(["say", "hi"])["status"] == "failed"
    successor = project.task()
    assert (task.delete(), successor.branch, successor.branch in project.branches()) == ({}, task.branch, True)


def test_one_from_the_first_release_opens_lands_and_goes(project):
    """That release stored three fields, and no record."""
    project.commands(setup="false", check='test "$THREADHOST_PORT" -gt 0')
    task = project.task("touch new")
    project.host.stop()
    project.reconnect()
    task.path.with_name(f"{task.path.name}.json").unlink()
    with contextlib.closing(sqlite3.connect(project.host.home / FILE_NAME)) as store, store:
        fields = "json_remove(CAST(data AS TEXT), '$.worktree.base', '$.worktree.port')"
        store.execute(f"UPDATE threads SET data = CAST({fields} AS BLOB)")
    task = Task(project, project.editor.call("threadhost/thread/get", {"threadId": task.id})["thread"])
    assert sorted(task.worktree) == ["branch", "path", "repository"]
    assert task.play(["say", "hi"])["status"] == "completed"
    task.land()
    assert (task.delete(), project.branches(), project.log()) == ({}, ["main"], ["Do it", "First"])


def test_a_discarded_thread_goes_on_in_a_fork(project):
    task = project.task()
    task.play(["say", "hi"])
    task.ask("discard")
    fork = project.editor.ask("thread/fork", task.view)["thread"]
    assert (fork["cwd"], "worktree" in fork) == (str(project.path), False)
