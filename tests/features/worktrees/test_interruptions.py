"""A landing that meets another landing, a turn, a cancel, or the death of its host."""

import psutil
import pytest

from support.waiting import PATIENCE, alive, until
from support.worktrees import GATE


def begin_landing(task, **params):
    return task.project.editor.begin("threadhost/worktree/land", {"threadId": task.id, **params})


def test_two_landings_take_turns_and_each_is_checked_with_the_other(project):
    project.commands(check=f"echo $(ls one two 2>/dev/null) >>~/checked; {GATE}")
    one, two = project.task("touch one", title="One"), project.task("touch two", title="Two")
    first = begin_landing(one)
    project.at_gate()
    second = begin_landing(two)
    waits = {"threadId": two.id, "text": "Waiting for another landing"}
    until(lambda: waits in project.editor.got("threadhost/worktree/progress"), "the second to wait")
    project.open_gate()
    assert [it.get(timeout=PATIENCE)["result"]["outcome"] for it in (first, second)] == ["landed", "landed"]
    assert (project.sh("cat ~/checked"), project.log()) == ("one\none two\n", ["Two", "One", "First"])


def test_a_turn_waits_for_the_landing(project):
    project.commands(check=GATE)
    task = project.task("touch new")
    landing = begin_landing(task)
    project.at_gate()
    turn = project.editor.start(task.view, ["disk", "later", "x"])
    assert "at work" in task.refusal("update")
    project.open_gate()
    assert landing.get(timeout=PATIENCE)["result"]["outcome"] == "landed"
    assert task.view.ended(turn)["changedFiles"] == 1
    assert ("landed" in task.view.thread["worktree"], task.ask("status")["uncommitted"]) == (False, 1)


@pytest.mark.parametrize("step", ["pre-commit", "check"])
def test_a_cancel_stops_it_and_leaves_no_lock(project, step):
    project.commands(check=GATE)
    project.program(f".git/hooks/{step}", GATE)
    task, before = project.task("touch new"), project.state()
    landing = begin_landing(task)
    pid = project.at_gate()
    project.editor.send(method="$/cancelRequest", params={"id": max(project.editor.waiting)})
    assert "error" in landing.get(timeout=PATIENCE)
    until(lambda: not alive(pid), "the command to end")
    assert project.state() == before
    project.open_gate()
    task.land()


STEPS = {
    "committing": (".git/hooks/pre-commit", GATE),
    "updating": (".git/hooks/pre-rebase", GATE),
    "squashing": (".git/hooks/pre-commit", f"git log -1 --format=%s | grep -q Ours || exit 0; {GATE}"),
    "checking": ("../check", GATE),
    "writing the files": ("../smudge", f'case "$PWD" in */"work space") {GATE};; esac; cat'),
    "the hook afterwards": (".git/hooks/post-merge", GATE),
}


@pytest.mark.processes
@pytest.mark.parametrize("step", STEPS)
def test_a_killed_host_leaves_all_or_nothing(project, step):
    project.program("../check", "true")
    project.program("../smudge", "cat")
    project.commands(check="~/check")
    project.sh("git config filter.f.smudge '~/smudge'; echo 'z filter=f' >.git/info/attributes")
    task = project.task("touch b; git add b; git commit -qm B; echo z >z").edit(2, "agent")
    project.commit_edit(9, "ours")
    project.sh("echo stashed >mine.txt; git stash -q; echo staged >mine.txt; git add mine.txt")
    project.edit(29, "typed")
    project.program(*STEPS[step])
    before = project.state()

    begin_landing(task, mode="squash")
    pid = project.at_gate()
    begun = [it.pid for it in psutil.Process(project.host.pid()).children(recursive=True)]
    project.host.crash()
    project.reconnect()
    written = step in ("writing the files", "the hook afterwards")
    if step == "checking":
        task.ask("status")
        until(lambda: not alive(pid), "the next host to end the check")
    project.open_gate()
    until(lambda: not any(map(alive, begun)), "what the host began to end")
    if written:
        assert task.ask("status")["canUndo"]
    else:
        assert project.state() == before
        task.land(mode="squash")
    assert project.log() == ["Do it", "Ours", "First"]
    assert project.sh("git status -s; grep -h '[a-z]' a.txt z") == " M a.txt\nM  mine.txt\nagent\nours\ntyped\nz\n"
    task.ask("undo")
    assert project.state() == before
