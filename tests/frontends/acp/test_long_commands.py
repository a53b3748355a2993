"""Stopping a slash command, and deleting a thread that has a worktree."""

from support.waiting import PATIENCE, alive, until
from support.worktrees import GATE, Project


def test_stop_ends_a_landing_and_its_check(host, connect):
    project = Project(host)
    project.commands(check=GATE)
    task, before, zed = project.task("echo new >new.txt"), project.log(), connect()
    zed.load(task.id)
    reply, check = zed.type(task.id, "/land"), project.at_gate()
    zed.send(method="session/cancel", params={"sessionId": task.id})
    assert reply.get(timeout=PATIENCE)["result"] == {"stopReason": "cancelled"}
    until(lambda: not alive(check), "the check to end")
    assert project.log() == before


def test_a_delete_says_why_it_kept_the_worktree_in_the_next_session(host, connect):
    task, zed = Project(host).task("echo new >new.txt"), connect()
    reason = zed.call("session/delete", {"sessionId": task.id})["_meta"]["threadhost"]["keptReason"]
    assert str(task.path) in reason
    zed.new()
    until(lambda: reason in zed.text(), "the reason")
