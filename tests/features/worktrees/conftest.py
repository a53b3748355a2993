import pytest

from support.worktrees import Project


@pytest.fixture
def project(host):
    return Project(host)
