"""A turn's changes are the agent's own: not what the user saved, and not what came with a move of HEAD."""

import time

import pytest

from support.repository import LINES
from support.waiting import until
from threadhost.features.review.attribution import start_of_unannounced_turn


def edited(**lines):
    """`edited(agent=2)` has "agent" in place of line 2."""
    words = {number: word for word, number in lines.items()}
    return "".join(f"{words.get(number, f'line {number}')}\n" for number in range(1, 41))


@pytest.mark.parametrize("change_comes_late", [False, True])
def test_a_save_between_two_edits_of_the_agents_survives(work, repository, change_comes_late):
    work.open("a.txt")
    with work.turn():
        repository.write({"a.txt": edited(first=2)})
        work.type("a.txt", edited(first=2))  # the editor reloads
        work.save("a.txt", edited(first=2, mine=20), change_comes_late)
        repository.write({"a.txt": edited(first=2, mine=20, second=30)})
    (file,) = work.changes()["files"]
    assert [line for line in file["diff"].splitlines()[3:] if line[0] == "+"] == ["+first", "+second"]
    assert work.revert()["conflicts"] == []
    assert repository.read("a.txt") == edited(mine=20)


def test_saving_the_agents_edit_unchanged_does_not_make_it_the_users(work, repository):
    work.open("a.txt")
    with work.turn():
        repository.write({"a.txt": edited(agent=2)})
        work.type("a.txt", edited(agent=2))
        work.save("a.txt", edited(agent=2))
    assert work.changed() == ["a.txt"]


def test_where_both_changed_a_line_the_users_stays_and_that_is_said(work, repository):
    with work.turn():
        repository.write({"a.txt": edited(agent=2, more=30)})
        work.open("a.txt")
        work.save("a.txt", edited(mine=2, more=30))
    assert "In a.txt, the same lines" in work.revert()["warnings"][0]
    assert repository.read("a.txt") == edited(mine=2)


def test_new_foreign_and_ignored_files_that_the_user_saves_are_not_the_turns(work, repository):
    repository.write({"latin.txt": "é".encode("latin-1"), "my.log": "old"})
    with work.turn():
        for name in ("new.txt", "latin.txt", "my.log"):
            work.open(name)
            work.save(name, "café\n", encoding="latin-1" if name == "latin.txt" else "utf-8")
    assert work.changed() == []
    assert work.view.turns[work.turn_id]["changedFiles"] == 0


def test_a_save_that_the_agent_overwrote_comes_back(work, repository):
    work.open("a.txt")
    with work.turn():
        work.save("a.txt", edited(mine=20))
        work.sh("git checkout -q a.txt")
    work.type("a.txt", LINES)
    work.revert()
    assert repository.read("a.txt") == edited(mine=20)


def test_unsaved_text_that_the_agent_wrote_to_the_disk_stays_the_users(work, host, repository):
    path = str(host.workspace / "a.txt")
    work.open("a.txt")
    work.type("a.txt", edited(mine=20))
    write = ["request", "fs/write_text_file", {"path": path, "content": edited(mine=20)}]
    with work.turn(write):
        assert repository.read("a.txt") == edited(mine=20)
    assert work.changed() == []


def test_what_an_editors_tool_saves_is_the_agents(work, editor, repository):
    editor.offer_tools()
    editor.working.clear()
    work.open("a.txt")
    work.turn_id = editor.start(work.view, ["invoke", "c", "poke", {}], approve="all")
    until(lambda: editor.runs and work.view.of("toolCall"), "the tool to run")
    work.save("a.txt", edited(renamed=2))
    editor.working.set()
    work.view.ended(work.turn_id)
    assert work.changed() == ["a.txt"]


def test_another_threads_revert_is_not_this_turns(work, other_work, repository):
    other_work.run("echo x >theirs")
    with work.turn():
        other_work.revert()
    assert work.changed() == []


UPSTREAM = "git switch -qc up; sed -i.b 's/line 30/theirs/' a.txt; mv a.txt.b new; git rm -qr src; git add .;"
UPSTREAM += "git commit -qm theirs; git tag upstream; git switch -q main"
EDIT = "sed 's/^line 2\\(\r*\\)$/agent\\1/' a.txt >.t; cat .t >a.txt; rm .t"


@pytest.mark.parametrize(
    "script",
    [
        f"git merge -q up; {EDIT}",
        f"git switch -q up; {EDIT}; git commit -qam mine",
        f"{EDIT}; git commit -qam mine; git rebase -q up",
        f"{EDIT}; git commit -qam mine; git merge -q --no-edit up",
        f"{EDIT}; git rebase -q --autostash up",
        f"git reset -q --hard up; {EDIT}",
        f"git config core.logAllRefUpdates false; rm -r .git/logs; git merge -q up; {EDIT}",
    ],
)
def test_what_came_with_head_is_left_out(work, repository, script):
    work.sh(UPSTREAM)
    work.run(script)
    assert work.changed() == ["a.txt"]
    assert "HEAD moved" in work.revert()["warnings"][0]
    assert repository.git("diff", "upstream") == ""
    assert [notice["code"] for notice in work.view.of("notice")] == ["headMoved", "reverted"]


def test_a_pull_into_files_with_crlf(work, repository):
    work.sh(f"{UPSTREAM}; git config core.autocrlf true; rm a.txt; git checkout -q a.txt")
    work.run(f"git merge -q up; {EDIT}")
    assert work.changed() == ["a.txt"]
    work.revert()
    assert repository.read("a.txt") == edited(theirs=30).replace("\n", "\r\n")


def test_commits_on_a_branch_that_the_agent_merges_are_its_own(work, repository):
    work.run(f"git switch -qc own; {EDIT}; git commit -qam mine; git switch -q main; git merge -q own")
    assert (work.changed(), work.changes()["warnings"]) == (["a.txt"], [])


def test_a_reset_that_leaves_the_files_brings_nothing(work, repository):
    work.sh(f"{UPSTREAM}; git merge -q up")
    work.run(f"git reset -q HEAD~; {EDIT}")
    work.revert()
    assert repository.read("a.txt") == edited(theirs=30)


def test_uncommitted_work_that_a_forced_switch_destroyed_comes_back(work, repository):
    work.sh(UPSTREAM)
    repository.write({"a.txt": edited(mine=30)})
    work.run("git switch -qf up")
    assert work.revert()["reverted"] == ["a.txt"]
    assert repository.read("a.txt") == edited(mine=30)


def test_each_repository_of_a_folder_has_its_own_head_and_loose_folders_are_left_out(work, host):
    work.sh("for r in api web; do git init -q -b main $r; echo 1 >$r/f; git -C $r add .; git -C $r commit -qm 1; done")
    work.sh("cd web; git switch -qc up; echo 2 >f; git commit -qam 2; git switch -q main; cd ..; mkdir keys")
    work.run("git -C web merge -q up; echo 2 >api/f; echo x | tee notes.md .env keys/id >/dev/null")
    assert work.changed() == ["api/f", "notes.md"]
    assert "HEAD moved in web" in work.revert()["warnings"][0]
    assert [(host.workspace / name).read_text() for name in ("api/f", "web/f")] == ["1\n", "2\n"]


def test_the_preview_names_the_files_that_the_agent_did_not_report(work, host, repository):
    edit = {"toolCallId": "c", "kind": "edit", "status": "completed", "locations": [{"path": "a.txt"}]}
    with work.turn(["update", "tool_call", edit | {"title": "Edit"}]):
        repository.write({"a.txt": "x", "by-someone": "x"})
    preview = work.ask("revert/preview")
    assert preview["files"] == [{"path": "a.txt", "action": "changed"}, {"path": "by-someone", "action": "removed"}]
    assert preview["warnings"][0].startswith("The agent did not report editing by-someone.")
    assert repository.read("a.txt") == "x"
    assert "revert" not in work.ask("revert/last")


def test_a_turn_that_the_agent_begins_has_its_earliest_edits_and_not_the_users_saves(work, host, editor, repository):
    work.view = view = editor.create("claude")
    work.open("a.txt")
    editor.play(view, ["after", [["wait", "wake"], ["disk", "early", "x"], ["work", [["say", "woke"]]]]])
    work.save("a.txt", edited(mine=20))
    host.open_gate("wake")
    work.turn_id = until(lambda: [id for id, turn in list(view.turns.items()) if turn["index"] == 1], "its turn")[0]
    view.ended(work.turn_id)
    assert work.changed() == ["early"]
    assert "began a turn by itself" in work.revert()["warnings"][0]
    assert repository.read("a.txt") == edited(mine=20)


def test_an_unannounced_turn_takes_in_only_what_was_written_just_before(project):
    previous = project.checkpoints.take("t")
    project.write({"long-ago": "user"})
    since = (project.root / "long-ago").stat().st_ctime + 1e-6
    while (project.root / "a.txt").stat().st_ctime < since or time.time() < since:
        project.write({"a.txt": "agent"})
    present = project.checkpoints.take("t")
    before, _ = start_of_unannounced_turn(project.checkpoints, "t", previous, present, since)
    assert [change.path for change in project.checkpoints.between(before, present).changes] == ["a.txt"]
