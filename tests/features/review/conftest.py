import contextlib
import itertools
import subprocess

import pytest

from support.repository import LINES, Repository
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.revert import carry_out, plan_revert


class Project(Repository):
    """A repository with its checkpoints, and no host."""

    def __init__(self, folder):
        super().__init__(folder / "work tree", folder)
        self.state = folder / "state"
        self.restart()

    def restart(self):
        self.checkpoints = Checkpoints(self.state, str(self.root))
        self.shadow = self.checkpoints.shadow

    @contextlib.contextmanager
    def turn(self, thread="thread"):
        before = self.checkpoints.take(thread)
        yield
        self.last = self.checkpoints.between(before, self.checkpoints.take(thread))

    def statuses(self):
        return {change.path: change.status for change in self.last.changes}

    def revert(self, changes=None):
        """Returns the conflicts."""
        self.plan = plan_revert(self.shadow, self.last.changes if changes is None else changes)
        carry_out(self.shadow, self.plan, self.last.folders)
        return self.plan.conflicts


@pytest.fixture
def empty_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    project = Project(tmp_path.resolve())
    project.root.mkdir()
    project.git("init", "-q", "-b", "main")
    return project


@pytest.fixture
def project(empty_project):
    return empty_project.commit({"a.txt": LINES, "src/b.txt": "b\n", ".gitignore": "*.log\nbuild/\n"})


class Work:
    """A thread whose turns do whatever the test does meanwhile, and a user who saves files in an editor."""

    _gates = itertools.count()

    def __init__(self, host, editor):
        self.host, self.editor, self.view = host, editor, editor.create()
        self._versions = itertools.count(2)

    @contextlib.contextmanager
    def turn(self, *steps):
        gate = f"g{next(self._gates)}"
        self.turn_id = self.editor.start(self.view, *steps, ["gate", gate])
        self.host.at_gate(gate)
        yield
        self.host.open_gate(gate)
        self.view.ended(self.turn_id)

    def sh(self, script):
        people = {f"GIT_{who}_{what}": "t" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        subprocess.run(["sh", "-ec", script], cwd=self.host.workspace, env=self.host.env | people, check=True)

    def run(self, script):
        with self.turn():
            self.sh(script)
        return self.turn_id

    def ask(self, method, **params):
        return self.editor.ask(method, self.view, **params)

    def changes(self, **params):
        return self.ask("turn/changes", turnId=self.turn_id, **params)

    def changed(self):
        return [file["path"] for file in self.changes()["files"]]

    def revert(self, **params):
        return self.ask("turn/revert", turnId=self.turn_id, **params)

    def open(self, name):
        path = self.host.workspace / name
        self.editor.open_file(path, path.read_text(errors="replace") if path.exists() else "")
        self.ask("thread/get")

    def type(self, name, text):
        document = {"uri": (self.host.workspace / name).as_uri(), "version": next(self._versions)}
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.editor.send(method="textDocument/didChange", params=change)
        self.ask("thread/get")

    def save(self, name, text, change_comes_late=False, encoding="utf-8"):
        path = self.host.workspace / name
        if not change_comes_late:
            self.type(name, text)
        path.with_name(".saving").write_bytes(text.encode(encoding))
        path.with_name(".saving").replace(path)
        if change_comes_late:
            self.type(name, text)
        self.editor.send(method="textDocument/didSave", params={"textDocument": {"uri": path.as_uri()}})
        self.ask("thread/get")


@pytest.fixture
def work(host, editor):
    return Work(host, editor)


@pytest.fixture
def other_work(host):
    """Another thread, of another editor."""
    return Work(host, host.editor())


@pytest.fixture
def repository(host):
    """The host's workspace, as a repository."""
    return Repository(host.workspace, host.root).commit({"a.txt": LINES, "src/b.txt": "b\n", ".gitignore": "*.log\n"})
