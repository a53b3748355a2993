"""A user's repository, and threads in worktrees of it."""

import json
import subprocess
from pathlib import Path

from support.waiting import until

NUMBERS = "".join(f"{number}\n" for number in range(1, 31))
# A shell command that notes its process, and waits until the test lets it go or its folder is cleared away.
GATE = "echo $$ >~/pid; mv ~/pid ~/at; until [ -e ~/go ] || [ ! -e ~/at ]; do sleep .02; done"


class Project:
    """The host's workspace as a repository on `main`, with a.txt, mine.txt and a .gitignore."""

    def __init__(self, host):
        self.host, self.path = host, host.workspace
        (host.root / ".gitconfig").write_text(
            "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"
        )
        (self.path / "a.txt").write_text(NUMBERS)
        self.sh(
            "echo old >mine.txt; printf '.env\\ndeps\\n' >.gitignore; git init -q; git add -A; git commit -qm First"
        )
        self._editor = None

    @property
    def editor(self):
        self._editor = self._editor or self.host.editor()
        return self._editor

    def reconnect(self):
        self._editor = None

    def sh(self, command, cwd=None):
        options = {"cwd": cwd or self.path, "env": self.host.env, "capture_output": True, "text": True}
        done = subprocess.run(["sh", "-ec", command], **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def edit(self, line, text, cwd=None):
        file = (cwd or self.path) / "a.txt"
        lines = file.read_text().splitlines()
        lines[line - 1] = text
        file.write_text("\n".join([*lines, ""]))

    def commit_edit(self, line, text, message="Ours"):
        self.edit(line, text)
        self.sh(f"git commit -qm '{message}' a.txt")

    def at_gate(self):
        """The id of the process that waits at GATE."""
        until((self.host.root / "at").exists, "a command to reach its gate")
        return int((self.host.root / "at").read_text())

    def open_gate(self):
        (self.host.root / "go").touch()

    def commands(self, **commands):
        keys = "".join(f"{key} = {json.dumps(['sh', '-c', command])}\n" for key, command in commands.items())
        self.host.configure(f"[projects.{json.dumps(str(self.path))}]\n{keys}")

    def program(self, path, script):
        (file := self.path / path).parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def log(self, options=""):
        return self.sh(f"git log --format=%s {options}").splitlines()

    def branches(self):
        return self.sh("git branch --format='%(refname:short)'").split()

    def state(self):
        """All that is the user's: the files, the index, the branch and the stash, and no lock."""
        files = {p: p.is_file() and p.read_bytes() for p in self.path.rglob("*") if ".git" not in p.parts}
        return files, self.sh("git ls-files -s; git rev-parse HEAD; git stash list; find .git -name '*.lock'")

    def task(self, command="", **params):
        """A thread in a new worktree, where `command` has been run."""
        made = self.editor.call("threadhost/thread/create", {"worktree": True, "title": "Do it", **params})
        task = Task(self, made["thread"])
        if command:
            task.sh(command)
        return task


class Task:
    def __init__(self, project, thread):
        self.project, self.id, self.worktree = project, thread["id"], thread["worktree"]
        self.path, self.branch = Path(self.worktree["path"]), self.worktree["branch"]
        self.view = project.editor.watch(self.id)

    def sh(self, command):
        return self.project.sh(command, self.path)

    def edit(self, line, text):
        self.project.edit(line, text, self.path)
        return self

    def play(self, *steps):
        return self.project.editor.play(self.view, *steps)

    def ask(self, action, **params):
        return self.project.editor.call(f"threadhost/worktree/{action}", {"threadId": self.id, **params})

    def refusal(self, action, **params):
        return self.project.editor.error(f"threadhost/worktree/{action}", {"threadId": self.id, **params})["message"]

    def land(self, **params):
        outcome = self.ask("land", **params)
        assert outcome["outcome"] == "landed", outcome
        return outcome

    def delete(self, **params):
        return self.project.editor.call("threadhost/thread/delete", {"threadId": self.id, **params})
