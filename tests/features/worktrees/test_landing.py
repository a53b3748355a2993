"""Landing a worktree's work beside the user's own, and taking it back."""

import shutil

import pytest

from support.scripts import script

OWN_EDITS = "echo stashed >mine.txt; git stash -q; echo staged >mine.txt; git add mine.txt; echo typed >>mine.txt"


def test_two_tasks_land_in_a_line_beside_the_users_edits(project):
    one, two = project.task(title="one").edit(2, "two"), project.task("echo new >new.txt; touch deps", title="two")
    project.sh(OWN_EDITS)
    assert [task.land()["commit"] for task in (one, two)][::-1] == project.sh("git rev-list -2 HEAD").split()
    assert project.sh("git log -2 --format='%s %an'") == "Two Ada\nOne Ada\n"
    assert project.sh("git status --porcelain; cat mine.txt new.txt") == "MM mine.txt\nstaged\ntyped\nnew\n"
    assert project.sh("git show :mine.txt stash:mine.txt") == "staged\nstashed\n"
    assert not (project.path / "deps").exists()
    assert one.ask("land")["outcome"] == "nothing"


def test_edits_in_the_same_file_are_merged_and_come_back_with_an_undo(project):
    task = project.task("echo new >new.txt").edit(2, "agent")
    project.edit(15, "staged")
    project.sh("git add a.txt")
    project.edit(29, "typed")
    before = project.state()
    task.land()
    changed = "| grep '^+[a-z]'"
    assert project.sh(f"git show a.txt {changed}; git diff --cached {changed}; git diff {changed}").split() == [
        *("+agent", "+staged", "+typed")
    ]
    assert task.ask("undo")["outcome"] == "undone"
    assert project.state() == before
    assert "no landing" in task.refusal("undo")
    task.land()


@pytest.mark.parametrize(
    ("work", "mine", "path"),
    [
        ("echo agent >mine.txt", "echo typed >mine.txt", "mine.txt"),
        ("echo agent >mine.txt", "echo staged >mine.txt; git add mine.txt; echo old >mine.txt", "mine.txt"),
        ("rm mine.txt", "echo typed >mine.txt", "mine.txt"),
        ("echo agent >new", "echo typed >new", "new"),
        ("echo agent >.env; git add -f .env", "echo secret >.env", ".env"),
        ("mkdir deps; touch deps/a; git add -f deps", "echo ignored >deps", "deps"),
        ("touch deps; git add -f deps", "mkdir deps; touch deps/a", "deps/a"),
    ],
)
@pytest.mark.parametrize("mode", ["commits", "squash"])
def test_edits_that_clash_block_it(project, work, mine, path, mode):
    task = project.task(f"{work}; echo other >other")
    project.sh(mine)
    before = project.state()
    outcome = task.ask("land", mode=mode)
    assert (outcome["outcome"], outcome["paths"], outcome["fixable"]) == ("blocked", [path], False)
    assert project.state() == before


def test_a_file_can_become_a_folder_and_back(project):
    task = project.task("rm mine.txt; mkdir mine.txt; echo in >'mine.txt/é \"x'; ln -s a.txt link; chmod +x a.txt")
    before = project.state()
    task.land()
    assert project.sh("git status --porcelain; cat mine.txt/*; readlink link; test -x a.txt") == "in\na.txt\n"
    task.ask("undo")
    assert project.state() == before


def test_a_conflict_goes_to_the_agent_and_then_lands_as_one_commit(project):
    task = project.task().edit(2, "theirs")
    project.commit_edit(2, "ours", script())  # the agent is shown this message
    project.sh(OWN_EDITS)
    before = project.state()
    outcome = task.ask("land", message="Say theirs")
    assert (outcome["outcome"], outcome["paths"]) == ("conflict", ["a.txt"])
    assert (project.state(), task.sh("git status --porcelain")) == (before, "")
    assert task.ask("status")["problem"] == outcome

    task.view.ended(task.ask("fix")["turnId"])
    assert "- a.txt" in project.host.prompts()[-1]["params"]["prompt"][-1]["text"]
    assert task.ask("land")["outcome"] == "conflict"  # the markers are still there
    task.sh("git add a.txt")
    assert task.ask("land")["outcome"] == "conflict"
    task.sh("grep -v '^[<=>]' a.txt >b; mv b a.txt")
    task.land()
    assert project.log() == ["Say theirs", script(), "First"]
    assert project.sh("sed -n 2,3p a.txt") == "theirs\nours\n"


def test_a_conflict_without_markers_is_not_resolved_by_a_turn_that_failed(project):
    task = project.task("rm a.txt")
    project.commit_edit(2, "ours")
    task.ask("land")
    project.host.faults(new=[-32603, "broken"])
    assert task.view.ended(task.ask("fix")["turnId"])["status"] == "failed"
    assert task.ask("land")["paths"] == ["a.txt"]


def test_the_check_sees_the_updated_work_and_its_fix_joins_the_commit(project):
    project.commands(check="grep -q ours a.txt && cat verdict && test -e fixed # @script []")
    task = project.task("echo three tests failed >verdict")
    project.commit_edit(9, "ours")
    before = project.state()
    outcome = task.ask("land")
    assert (outcome["outcome"], outcome["output"], project.state()) == ("checkFailed", "three tests failed", before)
    assert "three tests failed\n" in [it.get("output") for it in project.editor.got("threadhost/worktree/progress")]
    task.view.ended(task.ask("fix")["turnId"])
    assert "three tests failed" in project.host.prompts()[-1]["params"]["prompt"][-1]["text"]
    task.sh("touch fixed")
    task.land()
    assert project.log() == ["Do it", "Ours", "First"]
    assert [entry["code"] for entry in task.view.entries.values() if entry["kind"] == "notice"] == ["landed"]
    assert task.view.thread["worktree"]["landed"]
    task.play(["say", "more"])
    assert "landed" not in task.view.thread["worktree"]


def test_a_commit_made_during_the_check_is_checked_too(project):
    commit = 'cd "$THREADHOST_SOURCE"; touch late; git add late; git commit -m Late'
    project.commands(check=f'echo run >>"$HOME/runs"; test -e late || ({commit})')
    project.task("touch new").land()
    assert (project.log(), project.sh("cat ~/runs")) == (["Do it", "Late", "First"], "run\nrun\n")


@pytest.mark.parametrize(
    ("mode", "log"), [("commits", ["Do it", "B", "A", "Ours", "First"]), ("squash", ["Do it", "Ours", "First"])]
)
def test_the_agents_commits_are_kept_or_squashed(project, mode, log):
    task = project.task("for n in A B; do touch $n; git add $n; git commit -qm $n; done; touch C")
    project.commit_edit(9, "ours")
    task.land(mode=mode)
    assert (project.log(), project.sh("git ls-files A B C")) == (log, "A\nB\nC\n")


def test_commits_that_others_have_are_merged_and_not_rewritten(project):
    task = project.task("touch A; git add A; git commit -qm A; git tag seen")
    project.commit_edit(9, "ours")
    task.land()
    assert project.log("--first-parent") == [f"Merge {task.branch} into main", "Ours", "First"]
    project.sh("git merge-base --is-ancestor seen main")


def test_applying_changes_only_files_and_can_be_repeated_undone_or_landed(project):
    task = project.task("echo new >new.txt").edit(2, "first")
    project.edit(29, "typed")
    before = project.state()
    task.land(mode="apply")
    assert project.state()[1] == before[1]
    task.ask("undo")
    assert project.state() == before
    task.land(mode="apply")
    task.edit(2, "second").land(mode="apply")
    assert project.sh("grep '[a-z]' a.txt new.txt -h") == "second\ntyped\nnew\n"
    task.land()
    assert project.sh("git status --porcelain") == " M a.txt\n"


def test_work_that_began_with_the_users_changes_takes_them_in(project):
    project.edit(2, "begun")
    project.sh("echo draft >new.txt")
    before = project.state()
    task = project.task("echo done >new.txt", withChanges=True).edit(2, "finished")
    task.land()
    assert project.sh("git status --porcelain; sed -n 2p a.txt; cat new.txt") == "finished\ndone\n"
    task.ask("undo")
    assert project.state() == before


def test_it_lands_on_its_base_wherever_the_user_is(project):
    task = project.task("touch new")
    project.sh("git switch -qc elsewhere")
    before = project.state()
    assert "not checked out" in task.refusal("land", mode="apply")
    task.land()
    assert (project.state(), project.log("main")) == (before, ["Do it", "First"])
    task.ask("undo")
    task.land(into="elsewhere")
    assert (project.log("main"), project.log()) == (["First"], ["Do it", "First"])
    assert "no branch nowhere" in task.refusal("land", into="nowhere")


def test_the_users_identity_hooks_and_signing_apply(project):
    project.program("../sign", 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "signed with $KEY_NAME"')
    project.sh('git config commit.gpgSign true; git config gpg.program "$HOME/sign"')
    project.program(".git/hooks/pre-commit", "test -e tidy || { echo untidy; exit 1; }")
    project.program(".git/hooks/commit-msg", 'printf "\\nHooked\\n" >>"$1"')
    project.program(".git/hooks/post-merge", "touch deps")
    project.host.env |= {"GIT_AUTHOR_NAME": "Grace", "KEY_NAME": "my own key"}
    task = project.task("touch new")
    outcome = task.ask("land")
    assert (outcome["outcome"], outcome["output"], project.log()) == ("commitFailed", "untidy", ["First"])
    task.sh("touch tidy")
    task.land(message="-x $(one) `two`")
    commit = project.sh("git cat-file commit HEAD")
    assert all(text in commit for text in ("author Grace", "signed with my own key", "-x $(one) `two`\n\nHooked"))
    assert (project.path / "deps").exists()
    assert not any(b"my own key" in file.read_bytes() for file in project.host.home.rglob("*") if file.is_file())


def test_a_filter_that_fails_halfway_leaves_the_checkout_as_it_was(project):
    task = project.task("rm mine.txt; mkdir b; touch b/new; echo x >z.big").edit(2, "agent")
    project.sh("echo '*.big filter=f' >.git/info/attributes; git config filter.f.required true")
    project.sh("git config filter.f.clean cat; git config filter.f.smudge false")
    before = project.state()
    outcome = task.ask("land")
    assert (outcome["outcome"], "z.big" in outcome["text"], project.state()) == ("blocked", True, before)


def test_a_merge_of_the_users_that_is_under_way_blocks_it(project):
    task = project.task("touch new")
    project.sh("git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main")
    project.sh("git merge -q --no-ff --no-commit side")
    before = project.state()
    assert "A merge is under way" in task.ask("land")["text"]
    assert project.state() == before


def test_an_undo_after_later_commits_reverts_and_the_work_can_land_again(project):
    task = project.task().edit(2, "agent")
    task.land()
    project.commit_edit(9, "ours")
    assert task.ask("undo")["outcome"] == "undone"
    assert (project.log("-1"), project.sh("grep '[a-z]' a.txt")) == (['Revert "Do it"'], "ours\n")
    assert "1 commit" in task.ask("status")["keepReason"]
    task.land()
    project.commit_edit(2, "built on it")
    assert task.ask("undo")["paths"] == ["a.txt"]


def test_updating_is_a_step_of_its_own(project):
    task = project.task("touch new")
    assert task.ask("update")["outcome"] == "nothing"
    project.commit_edit(9, "ours")
    assert task.ask("status")["summary"] == "0 ahead, 1 behind main, 1 uncommitted"
    assert task.ask("update")["outcome"] == "updated"
    assert (task.ask("status")["summary"], project.log()) == ("1 ahead, 0 behind main", ["Ours", "First"])


def test_the_changes_against_the_base_are_the_worktrees_alone(project):
    task = project.task("echo new >new.txt; git add new.txt; git commit -qm New; rm mine.txt; touch deps")
    project.commit_edit(9, "ours")
    files = task.ask("changes")["files"]
    assert [(file["path"], file["status"]) for file in files] == [("mine.txt", "deleted"), ("new.txt", "added")]
    assert "+new" in files[1]["diff"]
    assert task.ask("file", path="mine.txt") == {"before": "old\n"}
    assert task.ask("status")["changedFiles"] == 2
    assert task.sh("git status --porcelain") == " D mine.txt\n"


def test_it_is_refused_during_a_turn_and_with_an_empty_message(project):
    task = project.task("touch new")
    assert "empty" in task.refusal("land", message=" ")
    project.editor.start(task.view, ["gate", "busy"])
    for action in ("land", "update", "undo", "push", "discard", "fix"):
        assert "at work" in task.refusal(action)


def test_a_git_that_is_too_old_is_named(project):
    project.program("../bin/git", f'[ "$1" = version ] && echo git version 2.31.1 || exec {shutil.which("git")} "$@"')
    project.host.env["PATH"] = f"{project.host.root / 'bin'}:{project.host.env['PATH']}"
    assert "needs git 2.34 or later" in project.task("touch new").ask("land")["text"]
