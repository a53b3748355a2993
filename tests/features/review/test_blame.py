"""Each line of a file leads to the turn that wrote it."""

import random

from support.repository import LINES


def blame(work, name="a.txt", **params):
    """Each line that a turn wrote, with that turn's id."""
    path = work.host.workspace / name
    lines = path.read_text().splitlines()
    spans = work.editor.call("threadhost/file/blame", {"path": str(path), **params})["spans"]
    return {lines[n - 1]: span["turnId"] for span in spans for n in range(span["line"], span["endLine"] + 1)}


def test_random_edits_by_two_threads_and_the_user(work, other_work, repository):
    rng, lines, expected = random.Random(1), LINES.splitlines(), {}

    def edit(number):
        at, new = rng.randrange(len(lines)), [f"edit {number}.{n}" for n in range(rng.randrange(4))]
        lines[at : at + rng.randrange(3)] = new
        repository.write({"a.txt": "\n".join(lines) + "\n"})
        return new

    for number in range(15):
        if author := rng.choice([work, other_work, None]):
            with author.turn():
                new = edit(number)
            expected |= dict.fromkeys(new, author.turn_id)
        else:
            edit(number)
    assert blame(work) == {line: turn for line, turn in expected.items() if line in lines}


def test_through_a_rename_a_revert_and_a_fork(work, repository):
    first = work.run("echo first >>a.txt")
    second = work.run("mv a.txt b.txt; echo second >>b.txt")
    work.run("sed -i.old 's/first/replaced/' b.txt")
    work.revert()
    work.ask("thread/fork", agent="codex")
    assert blame(work, "b.txt") == {"first": first, "second": second}
    (span,) = work.editor.call("threadhost/file/blame", {"path": str(repository.root / "b.txt"), "line": 42})["spans"]
    assert (span["threadId"], span["turnIndex"], span["agent"]) == (work.view.id, 1, "plain")


def test_saves_pulls_and_files_that_stop_being_ignored_are_no_turns(work, repository):
    work.sh("git switch -qc up; echo theirs >>a.txt; git commit -qam up; git switch -q main; echo mine >my.log")
    with work.turn():
        work.sh("git merge -q up; echo agent >>a.txt; : >.gitignore")
        work.open("a.txt")
        work.save("a.txt", "mine\n" + repository.read("a.txt"))
    assert (blame(work), blame(work, "my.log")) == ({"agent": work.turn_id}, {})


def test_a_turn_inside_another_keeps_its_own_lines(work, other_work, repository):
    with work.turn():
        work.sh("echo early >>a.txt")
        inner = other_work.run("echo inner >>a.txt")
        work.sh("echo late >>a.txt")
    assert blame(work) == {"early": work.turn_id, "inner": inner, "late": work.turn_id}


def test_unsaved_text_moves_the_lines(work, repository):
    work.run("echo agent >>a.txt")
    work.open("a.txt")
    work.type("a.txt", "typed\n" + repository.read("a.txt"))
    (span,) = work.editor.call("threadhost/file/blame", {"path": str(repository.root / "a.txt")})["spans"]
    assert (span["line"], span["endLine"]) == (42, 42)


def test_work_that_came_from_a_worktree(work, editor, repository):
    thread = editor.call("threadhost/thread/create", {"worktree": True})["thread"]
    turn = editor.play(editor.watch(thread["id"]), ["disk", "a.txt", LINES + "agent\n"])
    assert blame(work) == {}
    repository.write({"a.txt": LINES + "agent\n"})
    assert blame(work) == {"agent": turn["id"]}


def test_outside_git_it_is_refused(host, editor):
    (path := host.workspace / "a").write_text("x")
    assert "outside a git work tree" in editor.error("threadhost/file/blame", {"path": str(path)})["message"]


def test_the_hover_is_offered_only_if_configured(work, host, repository):
    work.run("echo agent >>a.txt")
    place = {"textDocument": {"uri": (repository.root / "a.txt").as_uri()}, "position": {"line": 40, "character": 0}}
    assert work.editor.error("textDocument/hover", place)["code"] == -32601
    host.configure("[blame]\nhover = true")
    editor = host.editor()
    assert f"show {work.view.id[:8]} --turn 1" in editor.call("textDocument/hover", place)["contents"]["value"]
    assert editor.call("textDocument/hover", place | {"position": {"line": 0, "character": 0}}) is None
