"""Pushing to a local remote, with a stand-in for gh."""

import shutil

import pytest

URL = "https://example.com/o/r/pull/7"


@pytest.fixture
def project(project):
    (programs := project.host.root / "bin").mkdir()
    for name in ("git", "sh", "touch", "cat", "rm"):
        (programs / name).symlink_to(shutil.which(name))
    project.host.env["PATH"] = str(programs)
    project.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main")
    project.sh('git remote set-url origin "$HOME/remote"')
    return project


def test_a_push_opens_a_pull_request_and_is_never_rewritten(project):
    project.program("../bin/gh", f'echo {URL}; test -e ~/asked && exit 1; printf "%s\\n" "$@" >~/asked')
    task = project.task()
    assert task.ask("push")["outcome"] == "nothing"
    assert task.ask("status")["canOpenPullRequest"]
    task.sh("touch one")
    assert task.ask("push", pullRequest=True, message="--web\n\nWhy.")["url"] == URL
    asked = ["pr", "create", f"--head={task.branch}", "--base=main", "--title=--web", "--body=Why."]
    assert project.sh("cat ~/asked").splitlines() == asked
    project.commit_edit(9, "ours")
    task.sh("touch two")
    task.ask("update")
    outcome = task.ask("push", pullRequest=True)
    assert (outcome["url"], project.sh(f"git -C ../remote rev-parse {task.branch}")) == (URL, f"{outcome['commit']}\n")


def test_what_is_missing_or_refused_is_said(project):
    task = project.task("touch new")
    assert [task.ask("status")[key] for key in ("canPush", "canOpenPullRequest")] == [True, False]
    assert "not on PATH" in task.refusal("push", pullRequest=True)
    project.program("../bin/gh", "echo please log in; exit 4")
    assert "was pushed, but gh opened no pull request:\nplease log in" in task.refusal("push", pullRequest=True)
    project.program(".git/hooks/pre-push", "echo not on Fridays; exit 1")
    assert "not on Fridays" in task.refusal("push")
    project.sh("git remote remove origin")
    assert "no remote" in task.refusal("push")


def test_a_landing_that_was_pushed_is_undone_by_a_revert(project):
    task = project.task("touch new")
    task.land()
    project.sh("git push -q")
    assert "was pushed" in task.ask("undo")["text"]
    assert (project.log(), (project.path / "new").exists()) == (['Revert "Do it"', "Do it", "First"], False)
