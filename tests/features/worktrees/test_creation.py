"""What a new worktree has, its setup, and what its agent is sent."""

import json

import pytest

from support.repository import Repository
from support.scripts import script
from support.waiting import alive, until
from support.worktrees import GATE, Task
from threadhost.features.worktrees.wording import commit_message, slug


def test_it_has_the_included_files_and_says_what_it_lacks(project):
    project.sh("printf '.env\\r\\nnotes\\nlocal\\n' >.worktreeinclude; git add -A; git commit -qm Include")
    project.sh("mkdir deps app; echo A=1 >.env; chmod 600 .env; ln -s ../.env app/.env; touch deps/x notes local")
    project.sh("echo local >>.gitignore")
    task = project.task()
    assert task.sh("cat .env; readlink app/.env; find .env -perm 600; git status -s") == "A=1\n../.env\n.env\n"
    assert task.worktree["notes"] == [
        "Your uncommitted changes to 2 files were left out: .gitignore, notes.",
        "These were not copied, because the worktree's commit does not ignore them: local.",
        "Ignored files were left out: deps/. Those that .worktreeinclude names are copied.",
    ]


def test_it_can_start_with_the_users_changes_or_at_another_ref(project):
    project.sh("git branch release; git tag v1; git commit -q --allow-empty -m Later")
    project.sh("rm a.txt; echo typed >mine.txt; git add mine.txt; touch new")
    before = project.state()
    assert project.task(withChanges=True).sh("git status -s") == " D a.txt\n M mine.txt\n?? new\n"
    for ref, base in (("release", "release"), ("v1", "main")):
        task = project.task(ref=ref)
        assert (task.sh("git log --format=%s"), task.worktree["base"]) == ("First\n", base)
    assert project.state() == before
    options = project.editor.call("threadhost/worktree/options", {})
    assert (options["branch"], options["uncommitted"], {"release", "v1"} < set(options["refs"])) == ("main", 3, True)


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"branch": "main"}, "exists already"),
        ({"branch": "a..b"}, "does not allow"),
        ({"branch": "--force"}, "does not allow"),
        ({"branch": "main/x"}, "refs/heads/main"),
        ({"ref": "--all"}, "no branch, tag or commit"),
        ({"ref": "main", "withChanges": True}, "current commit"),
        ({"branch": "x", "worktree": False}, "go with worktree"),
    ],
)
def test_a_refusal_leaves_nothing_behind(project, params, said):
    assert said in project.editor.error("threadhost/thread/create", {"worktree": True, **params})["message"]
    assert (project.branches(), project.sh("git worktree list").count("\n")) == (["main"], 1)


def test_it_needs_a_commit(project):
    project.sh("git switch -q --orphan unborn")
    assert "has none yet" in project.editor.error("threadhost/thread/create", {"worktree": True})["message"]


def test_the_branch_is_named_after_the_task(project):
    one, two = project.task(title="Fix the login!"), project.task(title=None, task="fix the login\nplease")
    assert (one.branch, two.branch) == ("threadhost/fix-the-login", f"threadhost/fix-the-login-{two.id[:8]}")
    draft, plain = project.task(title=None, draft=True), project.task(title=None)
    for task, name in ((draft, "threadhost/script-say-hi"), (plain, plain.branch)):
        task.play(["say", "hi"])
        assert task.view.thread["worktree"]["branch"] == task.sh("git branch --show-current").strip() == name


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("Don't log in.lock", "dont-log-in-lock"),
        ("修复 登录", "修复-登录"),
        ("?!", ""),
        ("abcdefghi " * 9, "abcdefghi-" * 4),
    ],
)
def test_slugs(task, name):
    assert slug(task) == name.rstrip("-")


def test_the_proposed_message():
    assert commit_message("add a…", ["add a flag.\nmore", "test it", "test it"]) == "Add a flag\n\n- Test it"
    assert commit_message("iOS login", ["x"]) == "iOS login"
    assert commit_message("", [""]) == "Commit the agent's work"


def test_the_users_filters_apply_with_the_clients_environment(project):
    project.host.env["ALPHABET"] = "n-za-m"
    project.sh("""git config filter.crypt.required true; echo '*.secret filter=crypt' >.gitattributes
        for way in clean smudge; do git config filter.crypt.$way 'tr a-z "$ALPHABET"'; done
        echo hello >a.secret; git add -A; git commit -qm Secret""")
    task = project.task("test $(cat a.secret) = hello")
    assert task.ask("status")["uncommitted"] == 0
    task.sh("echo world >a.secret")
    assert task.ask("file", path="a.secret") == {"before": "hello\n", "after": "world\n"}
    task.land()
    assert project.sh("cat a.secret; git cat-file blob HEAD:a.secret; git status -s") == "world\njbeyq\n"
    assert task.delete() == {}
    project.sh("git config filter.crypt.smudge 'echo no key >&2; false'")
    assert "no key" in project.editor.error("threadhost/thread/create", {"worktree": True})["message"]
    assert project.branches() == ["main"]


def test_no_hook_runs_until_the_user_commits(project):
    Repository(project.path, project.host.root).plant_programs(marker := project.host.root / "ran")
    (project.path / ".git/info/attributes").write_text("* diff=planted\n")
    task = project.task().edit(2, "x")
    task.ask("status")
    task.ask("changes")
    task.delete(removeWorktree=True)
    assert not marker.exists()


def calls(task):
    return [entry for entry in task.view.entries.values() if entry.get("name") == "setup"]


def test_the_setup_runs_once_before_the_checkpoint(project):
    project.host.env["MY_TOKEN"] = "not for the store"
    project.commands(setup='echo "$THREADHOST_SOURCE:$THREADHOST_BRANCH:$THREADHOST_PORT" >>made; echo got $MY_TOKEN')
    one, two = project.task(), project.task()
    assert two.worktree["port"] == one.worktree["port"] + 10
    assert [one.play(["say", "hi"])["changedFiles"] for _ in range(2)] == [0, 0]
    fork = project.editor.call("threadhost/thread/fork", {"threadId": one.id})["thread"]
    Task(project, fork).play(["say", "hi"])
    assert one.sh("cat made") == f"{project.path}:{one.branch}:{one.worktree['port']}\n"
    (call,) = calls(one)
    assert (call["status"], call["content"][0]["content"]["text"]) == ("completed", "```\ngot [redacted]\n```")


@pytest.mark.parametrize("skip", [False, True])
def test_a_failed_setup_fails_the_turn_and_is_retried_or_skipped(project, skip):
    project.commands(setup="echo no network; exit 3")
    task = project.task()
    error = task.play(["say", "hi"])["error"]
    assert (error["code"], "exit status 3" in error["message"], project.host.prompts()) == ("setupFailed", True, [])
    project.commands(setup="touch deps")
    turn = task.view.ended(task.ask("setup", skip=skip)["turnId"])
    assert (task.view.text(turn["id"]), (task.path / "deps").exists()) == ("hi", not skip)
    assert task.ask("setup") == {}
    task.play(["say", "again"])
    assert (task.path / "deps").exists()


def test_a_cancel_stops_the_setup_whose_output_shows_meanwhile(project):
    project.commands(setup=f"echo installing; {GATE}")
    task = project.task()
    turn = project.editor.start(task.view, ["say", "hi"])
    pid = project.at_gate()
    until(lambda: "installing" in json.dumps([call["content"] for call in calls(task)]), "the output")
    project.editor.cancel(task.view, turn)
    assert (task.view.ended(turn)["status"], alive(pid)) == ("cancelled", False)
    project.open_gate()
    task.play(["say", "hi"])
    assert [call["status"] for call in calls(task)] == ["cancelled", "completed"]


def test_a_project_is_named_by_an_absolute_path(project):
    project.host.configure('[projects."app"]\nsetup = ["true"]')
    assert "absolute path" in project.editor.error("threadhost/thread/create", {"worktree": True})["message"]


def test_attachments_point_into_the_worktree(project):
    task = project.task()
    project.sh('touch only-mine; ln -s "$PWD" ../alias')
    root, mine, theirs = project.host.root, project.path, task.path
    uris = [mine / "a.txt", root / "alias/a.txt", theirs / "a.txt", root / "work space 2/a.txt", mine / "only-mine"]
    prompt = [{"type": "resource", "resource": {"uri": f"{(mine / 'a.txt').as_uri()}#L2-3", "text": "2\n3"}}]
    prompt += [{"type": "resource_link", "name": "a", "uri": path.as_uri()} for path in uris]
    prompt += [{"type": "text", "text": script()}]
    turn = task.view.ended(project.editor.ask("turn/start", task.view, prompt=prompt)["turnId"])
    selection, *links, note, _ = project.host.prompts()[-1]["params"]["prompt"]
    assert f"{(theirs / 'a.txt').as_uri()}#L2-3" in json.dumps(selection)
    assert [link["uri"] for link in links] == [path.as_uri() for path in [*[theirs / "a.txt"] * 3, *uris[3:]]]
    assert f"copy it to {theirs / 'only-mine'}" in note["text"]
    assert turn["prompt"] == prompt


def test_an_editor_on_the_main_checkout_is_not_asked_about_a_worktree(project):
    project.editor.offer_tools()
    task = project.task()
    task.play(["invoke", "one", "peek", {}])
    assert project.editor.runs == []
    folder = {"uri": task.path.as_uri(), "name": "worktree"}
    project.editor.send(
        method="workspace/didChangeWorkspaceFolders", params={"event": {"added": [folder], "removed": []}}
    )
    task.play(["invoke", "two", "peek", {}])
    assert [run["cwd"] for run in project.editor.runs] == [str(task.path)]


def test_the_agent_gets_the_port(project):
    task = project.task()
    assert str(task.worktree["port"]) in task.view.text(task.play(["env", "THREADHOST_PORT"])["id"])


def test_a_fork_gets_a_worktree_that_is_set_up_and_lands_on_the_same_base(project):
    project.commands(setup="touch deps")
    task = project.task("touch committed; git add -A; git commit -qm Committed")
    task.play(["disk", "new", "x"])
    fork = Task(project, project.editor.ask("thread/fork", task.view, worktree=True)["thread"])
    fork.play(["say", "hi"])
    assert (fork.worktree["port"] != task.worktree["port"], (fork.path / "deps").exists()) == (True, True)
    fork.land()
    assert project.sh("git ls-files committed new") == "committed\nnew\n"
