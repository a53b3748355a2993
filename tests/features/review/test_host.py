"""Review and undo as an editor uses them."""

import os
import shutil

import pytest

from support.repository import LINES, Repository
from support.waiting import until


def edited(*numbers):
    return "".join(f"agent {n}\n" if n in numbers else f"line {n}\n" for n in range(1, 41))


def work(editor, view, files):
    """Play a turn that writes these files, and return the params that name it."""
    turn = editor.play(view, *[["disk", path, text] for path, text in files.items()], ["say", "done"])
    return {"threadId": view.id, "turnId": turn["id"]}


def statuses(changes):
    return {file["path"]: file["status"] for file in changes["files"]}


def codes(view):
    return [notice["code"] for notice in view.of("notice")]


def test_a_turn_is_shown_reverted_told_and_brought_back(host, editor, repository):
    before = repository.picture()
    view = editor.create()
    turn = work(editor, view, {"a.txt": edited(2), "new.txt": "hi\n", "src/b.txt": None, "x.log": ""})
    repository.write({"x.log": None})
    after = repository.picture()
    changes = editor.call("threadhost/turn/changes", turn)
    assert statuses(changes) == {"a.txt": "modified", "new.txt": "added", "src/b.txt": "deleted"}
    assert (changes["root"], changes["revertible"], changes["warnings"]) == (str(host.workspace), True, [])
    assert view.turns[turn["turnId"]]["changedFiles"] == 3
    assert editor.call("threadhost/turn/file", turn | {"path": "a.txt"}) == {"before": LINES, "after": edited(2)}
    assert editor.call("threadhost/turn/file", turn | {"path": "new.txt"}) == {"after": "hi\n"}

    assert editor.call("threadhost/turn/revert", turn)["reverted"] == ["a.txt", "new.txt", "src/b.txt"]
    assert repository.picture() == before
    for _ in range(2):
        assert editor.play(view, ["say", "ok"])["changedFiles"] == 0
    _, told, later = ("".join(block["text"] for block in sent["params"]["prompt"]) for sent in host.prompts())
    assert '"new.txt" (removed)' in told
    assert "reverted" not in later

    undone = editor.call("threadhost/revert/undo", {"threadId": view.id})
    assert repository.picture() == after
    assert codes(view) == ["reverted", "revertUndone"]
    editor.call("threadhost/revert/undo", {"threadId": view.id, "revertId": undone["revertId"]})
    assert repository.picture() == before


def test_by_file_and_by_hunk_and_undone_in_reverse_order(editor, repository):
    view = editor.create()
    turn = work(editor, view, {"a.txt": edited(2, 30), "new.txt": "hi\n"})
    hunk = editor.call("threadhost/turn/changes", turn)["files"][0]["hunks"][1]
    assert editor.call("threadhost/turn/revert", turn | {"paths": []})["summary"] == "There was nothing to take back."
    assert editor.call("threadhost/turn/revert", turn | {"hunks": [hunk["id"]]})["reverted"] == ["a.txt"]
    assert repository.read("a.txt") == edited(2)
    assert editor.call("threadhost/turn/revert", turn | {"paths": ["new.txt"]})["reverted"] == ["new.txt"]
    for path in ("new.txt", "a.txt"):
        assert editor.call("threadhost/revert/undo", {"threadId": view.id})["reverted"] == [path]
    assert repository.read("a.txt") == edited(2, 30)
    assert "no revert to undo" in editor.error("threadhost/revert/undo", {"threadId": view.id})["message"]


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"paths": ["a.txt", "../outside"]}, "'../outside' is not among"),
        ({"paths": ["a.txt"], "hunks": ["nope"]}, "no hunk 'nope'"),
        ({"hunks": [], "onward": True}, "cannot be combined"),
        ({"turnId": "nope"}, "no turn 'nope'"),
    ],
)
def test_a_bad_request_reverts_nothing(editor, repository, params, said):
    turn = work(editor, editor.create(), {"a.txt": "agent"})
    assert said in editor.error("threadhost/turn/revert", turn | params)["message"]
    assert repository.read("a.txt") == "agent"


def test_the_whole_thread_and_onward(editor, repository):
    view = editor.create()
    work(editor, view, {"a.txt": edited(2)})
    second = work(editor, view, {"a.txt": edited(2, 3), "passing": "x"})
    repository.write({"mine": "x"})
    work(editor, view, {"a.txt": edited(2, 3, 4), "passing": None, "new": "x"})
    assert statuses(editor.call("threadhost/thread/changes", {"threadId": view.id})) == {
        "a.txt": "modified",
        "new": "added",
    }
    sides = editor.call("threadhost/turn/file", {"threadId": view.id, "path": "a.txt"})
    assert sides == {"before": LINES, "after": edited(2, 3, 4)}
    assert editor.call("threadhost/turn/revert", second | {"onward": True})["reverted"] == ["a.txt", "new"]
    assert repository.read("a.txt") == edited(2)


def test_unsaved_text_in_any_editor_leaves_the_file_alone(host, editor, repository):
    turn = work(editor, editor.create(), {"a.txt": "agent", "src/b.txt": "agent"})
    other = host.editor()
    other.open_file(host.workspace / "src/b.txt", "agent")
    other.open_file(path := host.workspace / "a.txt", "agent")
    change = {"textDocument": {"uri": path.as_uri(), "version": 2}, "contentChanges": [{"text": "typing"}]}
    other.send(method="textDocument/didChange", params=change)
    other.call("threadhost/thread/list", {})
    result = editor.call("threadhost/turn/revert", turn)
    assert (result["reverted"], result["conflicts"]) == (["src/b.txt"], ["a.txt"])
    assert "unsaved" in result["reasons"]["a.txt"]
    assert repository.read("a.txt") == "agent"


def test_a_running_turn_can_be_seen_but_not_reverted_and_overlap_is_named(host, editor, repository):
    slow, quick = editor.create(), editor.create()
    turn = {"threadId": slow.id, "turnId": editor.start(slow, ["disk", "slow", "x"], ["gate", "g"])}
    host.at_gate("g")
    changes = editor.call("threadhost/turn/changes", turn)
    assert (statuses(changes), changes["revertible"]) == ({"slow": "added"}, False)
    assert "at work" in editor.error("threadhost/turn/revert", turn)["message"]
    during = work(editor, quick, {"quick": "x"})
    host.open_gate("g")
    slow.ended(turn["turnId"])
    for params, other in ((turn, quick), (during, slow)):
        (warning,) = editor.call("threadhost/turn/changes", params)["warnings"]
        assert other.id[:8] in warning
    assert codes(slow) == ["sharedFolder"]
    assert editor.call("threadhost/turn/changes", work(editor, quick, {"alone": "x"}))["warnings"] == []


def test_a_cancelled_turn_can_be_reverted(host, editor, repository):
    view = editor.create()
    turn = editor.start(view, ["disk", "a.txt", "half"], ["gate", "g"])
    host.at_gate("g")
    editor.cancel(view, turn)
    assert view.ended(turn)["changedFiles"] == 1
    editor.call("threadhost/turn/revert", {"threadId": view.id, "turnId": turn})
    assert repository.read("a.txt") == LINES


@pytest.mark.parametrize("next_turn_first", [False, True])
@pytest.mark.processes
def test_a_turn_that_the_host_died_in_can_be_reverted(host, editor, repository, next_turn_first):
    view = editor.create()
    turn = {"threadId": view.id, "turnId": editor.start(view, ["disk", "a.txt", "half"], ["gate", "g"])}
    host.at_gate("g")
    host.crash()
    editor = host.editor()
    if next_turn_first:
        work(editor, editor.watch(view.id), {"later": "x"})
    changes = editor.call("threadhost/turn/changes", turn)
    assert statuses(changes) == {"a.txt": "modified"}
    assert "cut short" in changes["warnings"][0]
    editor.call("threadhost/turn/revert", turn)
    assert repository.read("a.txt") == LINES


def test_a_thread_in_a_subfolder_sees_the_whole_work_tree(host, editor, repository):
    (folder := host.workspace / "new" / "deep").mkdir(parents=True)
    view = editor.create(cwd=str(folder))
    turn = work(editor, view, {"here": "x", "../../a.txt": "x"})
    assert statuses(editor.call("threadhost/turn/changes", turn)) == {"a.txt": "modified", "new/deep/here": "added"}
    editor.call("threadhost/turn/revert", turn)
    assert list(folder.iterdir()) == []


def test_a_failed_checkpoint_is_said_and_the_turn_goes_on(editor, repository):
    repository.write({".git/config": "[broken"})
    view = editor.create()
    turn = work(editor, view, {"a.txt": "agent"})
    (notice,) = view.of("notice")
    assert (view.turns[turn["turnId"]]["status"], notice["code"]) == ("completed", "checkpointFailed")
    assert "bad config" in notice["text"]
    assert not editor.call("threadhost/turn/changes", turn)["revertible"]


@pytest.fixture
def git_spy(host):
    """Puts a git on the host's PATH that notes each call, and hangs while the file `hang` exists."""
    (folder := host.root / "bin").mkdir()
    script = f'cd "{folder}"; echo "$@" >> calls; while [ -e hang ]; do sleep 0.05; done'
    (folder / "git").write_text(f'#!/bin/sh\n({script})\nexec {shutil.which("git")} "$@"\n')
    (folder / "git").chmod(0o755)
    host.env["PATH"] = f"{folder}{os.pathsep}{host.env['PATH']}"
    return folder


def test_a_stuck_checkpoint_holds_up_no_other_thread_and_can_be_cancelled(host, git_spy, repository):
    (git_spy / "hang").touch()
    editor = host.editor()
    stuck = editor.create()
    turn = editor.start(stuck, ["say", "never"])
    until((git_spy / "calls").exists, "git to start")
    elsewhere = editor.create(cwd=str(git_spy))
    assert editor.play(elsewhere, ["say", "hi"])["status"] == "completed"
    editor.cancel(stuck, turn)
    assert stuck.ended(turn)["status"] == "cancelled"
    (git_spy / "hang").unlink()
    assert editor.play(stuck, ["disk", "a.txt", "x"])["changedFiles"] == 1


def report(path, old, new, status="completed"):
    content = [{"type": "diff", "path": str(path), "oldText": old, "newText": new}]
    return ["update", "tool_call", {"toolCallId": new, "title": "Edit", "status": status, "content": content}]


def test_outside_git_the_reported_diffs_are_shown_and_git_never_runs(host, git_spy):
    editor = host.editor()
    view = editor.create()
    a, b = host.workspace / "a", host.workspace / "b"
    steps = [report(a, None, "one\ntwo\n"), report(a, "two", "2"), report(b, "x", "y"), report(b, "y", "z", "failed")]
    played = editor.play(view, *steps)
    turn = {"threadId": view.id, "turnId": played["id"]}
    changes = editor.call("threadhost/turn/changes", turn)
    assert (statuses(changes), played["changedFiles"]) == ({"a": "added", "b": "modified"}, 2)
    assert [file["diff"].split("@@\n")[1] for file in changes["files"]] == ["+one\n+2\n", "-x\n+y\n"]
    assert not changes["revertible"]
    assert "Undo is not available" in changes["warnings"][0]
    assert editor.ask("thread/changes", view) | {"turnId": played["id"], "turnIndex": 0} == changes
    assert editor.call("threadhost/turn/file", turn | {"path": "b"}) == {"before": "x", "after": "y"}
    assert "Undo is not available" in editor.error("threadhost/turn/revert", turn)["message"]
    assert not (git_spy / "calls").exists()


def test_a_folder_that_the_repository_ignores_is_outside_git(host, editor):
    Repository(host.workspace, host.root).commit({".gitignore": "scratch/\n"})
    (folder := host.workspace / "scratch").mkdir()
    view = editor.create(cwd=str(folder))
    assert not editor.call("threadhost/turn/changes", work(editor, view, {"x": "x"}))["revertible"]


def test_deleting_threads_frees_their_checkpoints(host, editor, repository):
    first, second = editor.create(), editor.create()
    work(editor, first, {"a.txt": "first"})
    turn = work(editor, second, {"a.txt": "second"})
    editor.call("threadhost/thread/delete", {"threadId": first.id})
    editor.call("threadhost/turn/revert", turn)
    assert repository.read("a.txt") == "first"
    editor.call("threadhost/thread/delete", {"threadId": second.id})
    assert list((host.home / "checkpoints").iterdir()) == []
