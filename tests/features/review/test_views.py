"""What a client needs to show a review: one file's diff, exact reverts, marks, the last revert, and news."""

import pytest

from support.repository import LINES
from support.waiting import until
from threadhost.features.review import diffs

BOTH = LINES.replace("line 10\n", "ten\n").replace("line 14\n", "")
ONLY_FIRST, ONLY_SECOND = LINES.replace("line 10\n", "ten\n"), LINES.replace("line 14\n", "")


def test_the_budget_comes_after_the_filter_and_edited_files_come_first(work, repository, monkeypatch):
    monkeypatch.setattr(diffs.patches, "__defaults__", (400,))
    with work.turn():
        repository.write({"src/b.txt": "real\n", **{f"node_modules/{n}.js": "x" * 100 for n in range(9)}})
    files = {file["path"]: file for file in work.changes()["files"]}
    assert "+real" in files["src/b.txt"]["diff"]
    assert files["node_modules/8.js"]["tooLong"]
    (alone,) = work.changes(paths=["node_modules/8.js"])["files"]
    assert work.revert(hunks=[alone["hunks"][0]["id"]])["reverted"] == ["node_modules/8.js"]
    assert [(file["path"], file["diff"]) for file in work.changes(paths=["src"], diffs=False)["files"]] == [
        ("src/b.txt", "")
    ]


@pytest.mark.parametrize(
    ("place", "left"),
    [
        ({"line": 10}, ONLY_SECOND),
        ({"line": 13}, ONLY_FIRST),
        ({"line": 14}, ONLY_FIRST),
        ({"line": 14, "side": "before"}, ONLY_FIRST),
        ({"line": 11, "side": "current"}, ONLY_SECOND),
        ({"line": 9, "endLine": 13}, ONLY_SECOND),
        ({"line": 9, "endLine": 14}, LINES),
    ],
)
def test_only_the_lines_pointed_at_are_reverted(work, repository, place, left):
    with work.turn():
        repository.write({"a.txt": BOTH})
    repository.write({"a.txt": "mine\n" + BOTH})
    assert len(work.changes()["files"][0]["hunks"]) == 1
    work.revert(lines=[{"path": "a.txt", **place}])
    assert repository.read("a.txt") == "mine\n" + left


def test_a_line_with_no_change_is_refused(work, editor, repository):
    with work.turn():
        repository.write({"a.txt": BOTH})
    params = {"threadId": work.view.id, "lines": [{"path": "a.txt", "line": 12}]}
    assert editor.error("threadhost/thread/revert", params)["message"] == "There is no change to revert at a.txt:12."


def test_the_rest_of_a_thread_can_be_reverted_after_some_of_its_lines(work, repository):
    for text in (BOTH, BOTH.replace("ten", "TEN")):
        with work.turn():
            repository.write({"a.txt": text})
    work.ask("thread/revert", lines=[{"path": "a.txt", "line": 10}])
    assert repository.read("a.txt") == ONLY_SECOND
    work.ask("thread/revert")
    assert repository.read("a.txt") == LINES


def test_marks_follow_reverts_and_undos_and_not_later_turns(work, repository):
    def marks():
        files = work.ask("turn/changes", turnId=first)["files"]
        return [(file.get("reverted"), [hunk.get("reverted") for hunk in file["hunks"]]) for file in files]

    with work.turn():
        repository.write({"a.txt": ONLY_FIRST + "end\n", "new": "x\n"})
    first = work.turn_id
    work.revert(lines=[{"path": "a.txt", "line": 41}], paths=["new"])
    assert marks() == [("part", [None, True]), ("all", [True])]
    work.revert()
    assert marks() == [("all", [True, True]), ("all", [True])]
    work.ask("revert/undo")
    work.run("echo x >new")
    assert marks() == [("part", [None, True]), ("all", [True])]
    assert "reverted" not in work.changes()["files"][0]


def test_the_last_revert_is_the_newest_of_any_thread_and_client(work, other_work, editor, repository):
    work.run("echo x >one")
    other_work.run("rm a.txt")
    work.revert()
    other_work.revert()
    for thread, summary in ((other_work, "Removed a.txt."), (work, "Restored one.")):
        last = editor.call("threadhost/revert/last", {})["revert"]
        assert last["threadId"] == thread.view.id
        assert thread.ask("revert/undo", revertId=last["revertId"])["summary"] == summary
    assert editor.call("threadhost/revert/last", {}) == {}


def test_an_editor_that_is_not_subscribed_hears_of_changes(work, host, repository):
    watcher = host.editor()
    done = ["update", "tool_call", {"toolCallId": "c", "title": "Run", "kind": "execute", "status": "completed"}]

    def hears(count):
        until(lambda: len(watcher.got("threadhost/review/changed")) == count, "review/changed")

    with work.turn(["disk", "new", "x"], done):
        hears(1)
        assert work.changes()["running"]
    hears(2)
    work.revert()
    hears(3)
