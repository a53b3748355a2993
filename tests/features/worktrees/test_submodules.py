"""Submodules in a worktree: checked out, kept in step, and never lost."""

import pytest


@pytest.fixture
def project(project):
    project.sh("""git config --global protocol.file.allow always
        for name in inner lib; do git init -q ../$name; (cd ../$name; echo 1 >f; git add f; git commit -qm One); done
        (cd ../lib; git submodule -q add ../inner; git commit -qm Inner)
        git submodule -q add ../lib vendor; git submodule -q update --init --recursive; git commit -qm Vendor""")
    return project


def test_they_come_from_the_users_checkout_and_hold_no_work(project):
    project.sh("git config --global --unset protocol.file.allow; rm -rf ../lib ../inner")
    task = project.task()
    assert (task.sh("cat vendor/f vendor/inner/f; git status -s"), "notes" in task.worktree) == ("1\n1\n", False)
    assert (task.delete(), task.path.exists()) == ({}, False)


def test_one_that_the_user_lacks_is_fetched_or_said_to_be_missing(project):
    project.sh("git submodule -q deinit -f vendor")
    assert project.task().sh("cat vendor/inner/f") == "1\n"
    project.sh("rm -rf ../lib")
    assert "The submodule vendor could not be checked out" in project.task().worktree["notes"][0]


def test_an_update_moves_them_along(project):
    task = project.task("touch new")
    project.sh("(cd vendor; echo 2 >f; git commit -qam Two); git commit -qam Newer")
    task.ask("update")
    task.land()
    assert (task.sh("cat vendor/f"), project.sh("git show --format= --name-only")) == ("2\n", "new\n")


def test_work_inside_one_is_committed_there_and_reaches_the_users_copy(project):
    task = project.task("echo 2 >vendor/f")
    assert task.ask("land")["paths"] == ["vendor"]
    task.sh("git -C vendor commit -qam Two")
    assert "commits inside the submodule vendor" in task.ask("status")["keepReason"]
    assert "+Subproject commit" in task.ask("changes")["files"][0]["diff"]
    assert "git submodule update" in task.land()["text"]
    assert task.delete() == {}
    assert project.sh("git submodule -q update --no-fetch; cat vendor/f; git status -s") == "2\n"
