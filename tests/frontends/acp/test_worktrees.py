"""`/land` and `/worktree`."""

from support.worktrees import Project


def test_a_worktree_is_inspected_fixed_landed_and_discarded(host, zed):
    def command(text):
        zed.updates.clear()
        zed.call("session/prompt", {"sessionId": task.id, "prompt": [{"type": "text", "text": text}]})
        return zed.text()

    project = Project(host)
    project.commands(check="echo '@script []'; test -e fixed")
    task = project.task("echo new >new.txt")
    zed.call("session/load", {"sessionId": task.id, "cwd": str(host.workspace), "mcpServers": []})
    assert "level with main, 1 uncommitted" in command("/worktree")
    assert "+new" in command("/worktree diff")
    assert "`/worktree discard force`" in command("/worktree discard")
    assert "takes" in command("/land --squash --apply")
    assert "`/worktree fix`" in command("/land")
    command("/worktree fix")
    task.view.ended(project.editor.ask("thread/history", task.view, beforeIndex=9)["turns"][-1]["id"])
    assert "Landed 1 commit" in command("/land --no-check It's new")
    assert project.log() == ["It's new", "First"]
    assert "Moved main back" in command("/land --undo")
    assert "Removed the worktree" in command("/worktree discard force")
