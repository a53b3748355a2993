import contextlib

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


@pytest.fixture
def repository(host):
    """The host's workspace, as a repository."""
    return Repository(host.workspace, host.root).commit({"a.txt": LINES, "src/b.txt": "b\n", ".gitignore": "*.log\n"})
