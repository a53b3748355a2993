"""Making worktrees, and knowing when one may go."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.repository import Repository
from threadhost.errors import HostError
from threadhost.features.worktrees import git as worktrees


@pytest.fixture
def main(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Repository(tmp_path.resolve() / "main", tmp_path).commit({"src/a.txt": "a\n", ".gitignore": "*.log\n"})


def create(main, folder=""):
    return worktrees.create(main.root.with_name("state"), "abc", str(main.root / folder))


def test_a_worktree_starts_at_the_commit_on_its_own_branch(main):
    main.write({"src/a.txt": "not committed"})
    worktree, cwd = create(main, "src")
    own = Repository(Path(worktree.path), main.root.parent)
    assert (cwd, worktree.repository) == (f"{worktree.path}/src", str(main.root))
    assert own.git("status", "--short", "--branch") == f"## {worktree.branch}\n"
    assert own.read("src/a.txt") == "a\n"
    assert not worktrees.holds_work(worktree)
    worktrees.remove(worktree)
    assert not own.root.exists()
    assert main.git("branch") == "* main\n"


@pytest.mark.parametrize(
    "work",
    [
        "echo x >> src/a.txt",
        "echo x > new",
        "echo x > ignored.log",
        "rm src/a.txt",
        "echo x > new; git add new",
        "git commit -q --allow-empty -m x",
        "git checkout -q --detach; git commit -q --allow-empty -m x",
        "git config status.showUntrackedFiles no; echo x > new",
        "git update-index --assume-unchanged src/a.txt; echo x >> src/a.txt",
    ],
)
def test_what_counts_as_work(main, work):
    main.git("config", "user.name", "t")
    main.git("config", "user.email", "t@example.com")
    worktree, _ = create(main)
    subprocess.run(["sh", "-ec", work], cwd=worktree.path, check=True)
    assert worktrees.holds_work(worktree)


def test_commits_are_work_until_they_are_merged_and_outlive_the_worktree(main):
    worktree, _ = create(main)
    Repository(Path(worktree.path), main.root.parent).git("commit", "--allow-empty", "-m", "work")
    main.git("branch", "merged", worktree.branch)
    assert not worktrees.holds_work(worktree)
    main.git("branch", "-D", "merged")
    worktrees.remove(worktree)
    assert main.git("log", "-1", "--format=%s", worktree.branch) == "work\n"


def test_a_worktree_whose_folder_is_gone(main):
    worktree, _ = create(main)
    shutil.rmtree(worktree.path)
    assert not worktrees.holds_work(worktree)
    worktrees.remove(worktree)
    assert worktree.path not in main.git("worktree", "list")


def test_none_of_the_users_programs_run(main, tmp_path):
    main.plant_programs(marker := tmp_path / "ran")
    worktree, _ = create(main)
    Path(worktree.path, "src/a.txt").write_text("b\n")
    assert worktrees.holds_work(worktree)
    worktrees.remove(worktree)
    assert not marker.exists()


def test_a_worktree_needs_a_repository_with_a_commit(main):
    main.git("checkout", "--orphan", "unborn")
    with pytest.raises(HostError, match="has none yet"):
        create(main)
    shutil.rmtree(main.root / ".git")
    with pytest.raises(HostError, match="needs a git repository"):
        create(main)
