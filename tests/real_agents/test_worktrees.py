"""Three real agents in worktrees at once, landed from the terminal."""

import json

from support.real_agents import PATIENCE
from support.waiting import until
from support.worktrees import Project

SHELLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"), "opencode": ("bash", "command")}


def call(agent, command):
    tool, key = SHELLS[agent]
    return f"@call {tool} {json.dumps({key: command, 'description': 'Run it'})}"


def test_three_agents_work_at_once_and_all_land_after_one_conflict(host):
    def cli(*arguments, status=0):
        done = host.cli(*arguments, timeout=PATIENCE)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def start(agent, task, command, *flags):
        prompt = f"{task}\n{call(agent, f'deps/tool && {command}')}"
        return cli("run", "--agent", agent, "--worktree", "--approve", "all", "--detach", *flags, prompt).strip()

    project = Project(host)
    project.program("install", "mkdir deps; printf '#!/bin/sh\\ngrep -q KEY .env\\n' >deps/tool; chmod +x deps/tool")
    project.sh(
        "echo .env >.worktreeinclude; echo KEY=1 >.env; git add -A; git commit -qm Install; echo typed >mine.txt"
    )
    project.commands(setup="./install", check="deps/tool && ! grep '^<<<' a.txt")
    threads = codex, opencode, claude = (
        start("codex", "Spell two", "sed -i s/^2$/two/ a.txt", "--mode", "agent-full-access"),
        start("opencode", "Add a file", "echo new >new.txt"),
        start("claude", "Spell it in French", "sed -i s/^2$/deux/ a.txt"),
    )
    listed = lambda: json.loads(cli("list", "--json"))["threads"]  # noqa: E731
    until(lambda: all(thread["status"] == "idle" for thread in listed()), "the three turns", PATIENCE)

    # The prompt for a conflict quotes the subjects of the new commits, which is how the mock model gets its script.
    cli("land", codex, "--message", resolving := call("claude", "sed -i '/^[<=>]/d' a.txt"))
    cli("land", opencode, "--message", "Add a file")
    assert json.loads(cli("land", claude, "--json", status=1))["paths"] == ["a.txt"]
    cli("land", claude, "--fix", "--message", "Spell it in French")
    assert project.log() == ["Spell it in French", "Add a file", resolving, "Install", "First"]
    assert project.sh("grep -h '[a-z]' a.txt new.txt; git status -s") == "deux\ntwo\nnew\n M mine.txt\n"
    cli("delete", *threads)
    assert (project.branches(), list((host.home / "worktrees").iterdir())) == (["main"], [])
