"""`land`, `worktree`, and choosing among several threads."""

import json

import pytest

from support.scripts import script
from support.waiting import alive, until
from support.worktrees import GATE


def test_a_task_from_run_to_land_and_back(host, project):
    project.sh("touch untracked")
    started = host.cli("run", "--worktree", "--branch", "fix/it", script(["disk", "new.txt", "new\n"]))
    assert all(text in started.stderr for text in ("on the branch fix/it", "left out: untracked"))
    assert "fix/it  level with main, 1 uncommitted" in host.cli("worktree", "list").stdout
    assert "uncommitted changes to new.txt" in host.cli("worktree", "status").stdout
    assert "+new" in host.cli("worktree", "diff").stdout
    folder = host.cli("worktree", "path").stdout.rstrip("\n")
    assert host.cli("worktree", "shell", stdin="pwd; echo $THREADHOST_PORT").stdout == f"{folder}\n20000\n"
    assert "Landed 1 commit on main" in host.cli("land", "-m", "Add it").stdout
    assert project.log() == ["Add it", "First"]
    assert json.loads(host.cli("land", "--undo", "--json").stdout)["outcome"] == "undone"
    kept = host.cli("worktree", "discard")
    assert (kept.returncode, "1 commit that main lacks. Add --force" in kept.stderr) == (1, True)
    assert (host.cli("worktree", "discard", "--force").returncode, project.branches()) == (0, ["main"])


def test_a_failed_check_is_shown_and_can_be_fixed_in_the_same_command(host, project):
    project.commands(
        check=f"test -e fixed || {{ printf '\\033[2Jbroken\\n'; echo '{script(['disk', 'fixed', ''])}'; false; }}"
    )
    project.task("touch new")
    failed = host.cli("land")
    assert (failed.returncode, "␛[2Jbroken" in failed.stderr, "worktree fix" in failed.stderr) == (1, True, True)
    assert host.cli("land", "--fix").returncode == 0
    assert project.sh("git show --format= --name-only") == "fixed\nnew\n"


def test_a_failed_setup_is_retried(host, project):
    project.commands(setup="test -e ~/online")
    assert "threadhost worktree setup" in host.cli("run", "--worktree", script(["say", "hi"])).stderr
    project.sh("touch ~/online")
    assert host.cli("worktree", "setup").stdout == "hi\n"


def test_ctrl_c_stops_a_landing(project, terminal):
    project.commands(check=GATE)
    project.task("touch new")
    screen = terminal("land")
    pid = project.at_gate()
    screen.type("\x03")
    assert screen.status() == 130
    until(lambda: not alive(pid), "the check to end")
    assert project.log() == ["First"]


def test_a_person_is_asked_which_thread_and_a_script_is_not(host, project, terminal):
    tasks = [project.task(title=name) for name in ("older", "newer")]
    for task in tasks:
        task.play(["disk", "new.txt", "x"])
    assert host.cli("land").returncode == 2
    screen = terminal("revert")
    screen.answer("Which thread:", "2")
    assert (screen.status(), [(task.path / "new.txt").exists() for task in tasks]) == (0, [False, True])
    assert json.loads(host.cli("run", "-c", "--json", script()).stdout)["threadId"] == tasks[1].id

    turn = project.editor.start(tasks[0].view, ["gate", "busy"])
    tasks[1].play(["say", "newest"])
    assert terminal("cancel").status() == 0  # only one is at work, so there is nothing to ask
    assert tasks[0].view.ended(turn)["status"] == "cancelled"


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "--branch", "x", "hi"),
        ("run", "--worktree", "--from", "main", "--with-changes", "hi"),
        ("land", "--squash", "--apply"),
        ("land", "--undo", "--fix"),
    ],
)
def test_flags_that_do_not_go_together(host, arguments):
    assert host.cli(*arguments).returncode == 2
