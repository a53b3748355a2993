"""What a pair of checkpoints sees, and what taking them leaves alone."""

import asyncio
import os
import random
import shutil
import threading

import pytest

from support.repository import LINES, Repository
from threadhost.errors import HostError
from threadhost.features.review import scan, shadow_repository
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.diffs import patches
from threadhost.features.review.git import Git, run_in_worker, work_tree_of

LARGE = b"x" * (scan.MAX_FILE_BYTES + 1)


def test_only_the_turns_own_changes_are_seen(project):
    project.write({"dirty.txt": "mine", "src/b.txt": "mine"})
    with project.turn():
        project.write({"a.txt": "x", "src/b.txt": None, "new/deep/c.txt": "c", "x.log": "", "build/out": ""})
    assert project.statuses() == {"a.txt": "modified", "src/b.txt": "deleted", "new/deep/c.txt": "added"}
    with project.turn():
        (project.root / "a.txt").touch()
    assert project.statuses() == {}


def test_a_repository_with_no_commit_and_no_file(empty_project):
    with empty_project.turn():
        empty_project.write({"first.txt": "1"})
    assert empty_project.statuses() == {"first.txt": "added"}
    assert empty_project.revert() == {}
    assert empty_project.picture() == {}


def test_an_edit_that_keeps_the_size_within_the_same_second(project):
    for text in "123":
        with project.turn():
            project.write({"src/b.txt": f"{text}\n"})
        assert project.statuses() == {"src/b.txt": "modified"}


def test_the_users_repository_is_not_written_and_none_of_its_programs_run(project, tmp_path):
    project.write({"a.txt": "stashed"})
    project.git("stash")
    project.write({"src/b.txt": "staged", "x.log": ""})
    project.git("add", "src")
    project.plant_programs(marker := tmp_path / "ran")
    untouched = project.picture(".git")
    with project.turn():
        project.write({"a.txt": LINES.replace("line 2\n", "agent\n"), "new.txt": "new"})
    project.write({"a.txt": project.read("a.txt") + "user\n"})
    assert "+agent" in patches(project.shadow, project.last.changes)[0].shown().diff
    assert project.revert() == {}
    assert project.picture(".git") == untouched
    assert not marker.exists()
    project.git("status")
    assert marker.exists()


def test_git_variables_of_the_host_are_not_obeyed(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    project.restart()
    with project.turn():
        project.write({"a.txt": "x", "x.log": ""})
    assert project.statuses() == {"a.txt": "modified"}
    assert not (tmp_path / "index").exists()


def test_checkpoints_outlive_the_users_objects(project):
    with project.turn():
        project.write({"a.txt": None})
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q")
    project.git("gc", "--prune=now")
    assert project.revert() == {}
    assert project.read("a.txt") == LINES


def test_every_source_of_ignore_rules_counts(project, tmp_path):
    (tmp_path / "ignore").write_text("*.global\n")
    project.git("config", "--global", "core.excludesFile", "~/ignore")
    project.write({".git/info/exclude": "*.local\n", "src/.gitignore": "out/*\n!out/keep\n"})
    with project.turn():
        project.write(dict.fromkeys(["a.global", "a.local", "src/out/drop", "src/out/keep"], "x"))
    assert project.statuses() == {"src/out/keep": "added"}


def test_tracked_files_count_even_where_a_rule_ignores_them(project):
    project.write({"kept.log": "old", "build/deep/kept": "old", "build/deep/other": "old"})
    with project.turn():
        project.git("add", "--force", "kept.log", "build/deep/kept")
    assert project.statuses() == {}
    with project.turn():
        project.write(dict.fromkeys(["kept.log", "build/deep/kept", "build/deep/other"], "new"))
    assert project.statuses() == {"kept.log": "modified", "build/deep/kept": "modified"}


def test_a_file_that_stops_being_ignored_was_not_added_by_the_turn(project):
    project.write({"precious.log": "mine", "build/precious": "mine"})
    picture = project.picture()
    with project.turn():
        project.write({".gitignore": ""})
    assert project.statuses() == {".gitignore": "modified"}
    assert project.revert() == {}
    assert project.picture() == picture


def test_a_file_that_becomes_ignored_was_not_deleted_by_the_turn(project):
    project.write({"cache/x": "1"})
    with project.turn():
        project.write({".gitignore": "cache/\n", "cache/x": "22"})
    assert project.statuses() == {".gitignore": "modified"}
    with project.turn():
        project.write({"cache/x": "333"})
    assert project.statuses() == {}


def test_large_files_are_named_when_the_turn_touched_them(project):
    project.write({"idle.bin": LARGE, "shrinks.bin": LARGE})
    with project.turn():
        project.write({"new.bin": LARGE, "a.txt": LARGE, "shrinks.bin": "small"})
    assert project.statuses() == {}
    assert project.last.skipped == ["a.txt", "new.bin", "shrinks.bin"]


def test_submodules_and_inner_repositories_are_seen_by_their_own_rules(project, tmp_path):
    Repository(tmp_path / "library", tmp_path).commit({"code.c": "old", ".gitignore": "*.o\n"})
    project.git("submodule", "add", "-q", str(tmp_path / "library"), "vendor/library")
    Repository(project.root / "inner", tmp_path).commit({"x": "old"})
    project.write({"broken/.git": "gitdir: /nowhere", "broken/x": "old"})
    picture = project.picture()
    with project.turn():
        project.write(dict.fromkeys(["vendor/library/code.c", "vendor/library/a.log", "inner/x", "inner/y"], "new"))
        project.write({"vendor/library/code.o": ""})
    assert project.statuses() == {
        "vendor/library/code.c": "modified",
        "vendor/library/a.log": "added",
        "inner/x": "modified",
        "inner/y": "added",
    }
    assert project.revert() == {}
    project.write({"vendor/library/code.o": None})
    assert project.picture() == picture


def test_a_pipe_is_never_opened(project):
    with project.turn():
        (project.root / "new").mkdir()
        os.mkfifo(project.root / "new" / "pipe")
        project.write({"a.txt": None})
        os.mkfifo(project.root / "a.txt")
    assert project.statuses() == {"a.txt": "deleted"}
    assert list(project.revert()) == ["a.txt"]


def test_the_hosts_own_folder_is_left_out(project):
    project.state = project.root / "src" / "state"
    project.restart()
    with project.turn():
        project.write({"src/state/threads.db": "x"})
    assert project.statuses() == {}


def test_many_new_files_go_into_one_pack(project):
    project.write({f"many/{number}": str(number) for number in range(400)})
    picture = project.picture()
    with project.turn():
        shutil.rmtree(project.root / "many")
    assert len(list(project.shadow.folder.glob("objects/??/*"))) < 20
    assert project.revert() == {}
    assert project.picture() == picture


def test_packing_loses_nothing_and_frees_the_loose_files(project):
    with project.turn():
        project.write({"a.txt": None})
    project.shadow.pack()
    assert list(project.shadow.folder.glob("objects/??/*")) == []
    assert project.revert() == {}
    assert project.read("a.txt") == LINES


def test_versions_of_a_large_file_are_packed_as_differences(project, monkeypatch):
    monkeypatch.setattr(shadow_repository, "_REPACK_FROM_BYTES", 150_000)
    text = random.Random(0).randbytes(100_000).hex()
    for number in range(4):
        with project.turn():
            project.write({"big.txt": text + "\nline" * number})
    assert project.shadow.needs_repacking()
    project.shadow.repack()
    assert sum(file.stat().st_size for file in project.shadow.folder.glob("objects/*/*")) < 150_000
    assert not project.shadow.needs_repacking()
    assert project.revert() == {}
    assert project.read("big.txt") == text + "\nline" * 2


def test_a_tree_past_the_limit_is_refused(project, monkeypatch):
    monkeypatch.setattr(scan, "MAX_NEW_FILES", 2)
    with pytest.raises(HostError, match="more than 2 files"):
        project.checkpoints.take("thread")


@pytest.mark.parametrize("mishap", ["restart", "lock", "index", "folder"])
def test_the_vault_mends_itself(project, mishap):
    (project.root / "a.txt").chmod(0o600)
    project.checkpoints.take("thread")
    match mishap:
        case "restart":
            project.restart()
        case "lock":
            (project.shadow.folder / "index.lock").touch()
        case "index":
            (project.shadow.folder / "index").write_text("damaged")
        case "folder":
            shutil.rmtree(project.state)
    picture = project.picture()
    with project.turn():
        project.write({"a.txt": None})
    assert project.revert() == {}
    assert project.picture() == picture


def test_releasing_a_thread_frees_what_only_it_holds(project):
    with project.turn("one"):
        project.write({"a.txt": "one"})
    first = project.last.changes[0]
    with project.turn("two"):
        project.write({"a.txt": "two"})
    project.shadow.release("one")
    with pytest.raises(HostError, match="missing"):
        list(project.shadow.read([first.before.id]))
    assert project.revert() == {}
    assert project.read("a.txt") == "one"
    project.shadow.release("two")
    assert list((project.state / "checkpoints").iterdir()) == []


def test_the_work_tree_of_a_folder(project, tmp_path):
    assert work_tree_of(str(project.root / "src")) == str(project.root)
    (tmp_path / "link").symlink_to(project.root / "src")
    assert work_tree_of(str(tmp_path / "link")) == str(project.root)
    (tmp_path / "other" / ".git").mkdir(parents=True)
    Repository(tmp_path, tmp_path).commit({".profile": ""})
    assert work_tree_of(str(tmp_path / "other")) is None


def test_an_ignored_folder_is_known_to_be_left_out(project):
    project.write({"build/deep/x": ""})
    checkpoints = Checkpoints(project.state, str(project.root))
    checkpoints.take("thread")
    left_out = {name: checkpoints.leaves_out(str(project.root / name)) for name in ("", "src", "build", "build/deep")}
    assert left_out == {"": False, "src": False, "build": True, "build/deep": True}


async def test_git_that_hangs_is_ended_at_the_deadline_or_on_cancel(project):
    os.mkfifo(project.root / "pipe")
    started, ended = threading.Event(), threading.Event()

    def hang():
        try:
            with Git.of_user(str(project.root)).start("hash-object", "pipe") as output:
                started.set()
                output()
        finally:
            ended.set()

    task = asyncio.create_task(run_in_worker(hang))
    await asyncio.to_thread(started.wait)
    task.cancel()
    await asyncio.wait([task])
    assert ended.is_set()
    with pytest.raises(HostError, match="did not finish"):
        await run_in_worker(hang, seconds=0.05)
