"""`diff`, `revert`, `fork` and worktrees."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.repository import LINES
from support.scripts import script

EDITED = LINES.replace("line 1\n", "top\n").replace("line 28\n", "bottom\n")


def run(host, *arguments):
    done = host.cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def files(host):
    return {path.name: path.read_text() for path in host.workspace.glob("*.txt")}


@pytest.fixture
def thread(host, repository):
    """Turn 1 edits a.txt in two places and adds b.txt, turn 2 adds c.txt, and turn 3 only talks."""
    first = run(host, "run", script(["disk", "a.txt", EDITED], ["disk", "b.txt", "b\n"]))["threadId"]
    assert "1 file changed" in host.cli("run", "--continue", script(["disk", "c.txt", "c\n"])).stderr
    run(host, "run", "--continue", script(["say", "done"]))
    return first


def test_diff_shows_the_last_turn_with_changes_or_what_is_asked_for(host, thread):
    assert host.cli("diff", "--stat").stdout == "added    c.txt  +1 -0\n"
    assert host.cli("diff", thread, "--turn", "1", "--stat").stdout == "modified a.txt  +2 -2\nadded    b.txt  +1 -0\n"
    assert [file["path"] for file in run(host, "diff", "--all")["files"]] == ["a.txt", "b.txt", "c.txt"]
    assert [file["path"] for file in run(host, "diff", "--all", "--file", "./b.txt")["files"]] == ["b.txt"]
    assert "no files" in host.cli("diff", "--turn", "3").stderr


def test_a_piped_diff_is_a_patch_that_git_applies(host, repository, piped):
    run(host, "run", script(["disk", "a.txt", EDITED], ["disk", "b.txt", "crlf\r\n\tno end"]))
    (patch := host.root / "patch").write_bytes(piped("diff").finish()[1].encode())
    repository.git("apply", "--reverse", str(patch))
    assert files(host) == {"a.txt": LINES}


def test_outside_git_the_reported_diff_is_shown_and_revert_is_refused(host):
    diff = {"type": "diff", "path": str(host.workspace / "a.txt"), "oldText": "old\n", "newText": "new\n"}
    run(host, "run", script(["update", "tool_call", {"toolCallId": "c", "status": "completed", "content": [diff]}]))
    run(host, "run", "--continue", script(["say", "done"]))
    assert "-old\n+new\n" in host.cli("diff").stdout
    refused = host.cli("revert")
    assert (refused.returncode, "git" in refused.stderr) == (1, True)


def test_a_revert_can_be_undone(host, thread):
    assert "Reverted c.txt" in host.cli("revert").stdout
    assert files(host) == {"a.txt": EDITED, "b.txt": "b\n"}
    assert host.cli("revert", "--undo").stdout == "Restored c.txt\n"
    assert files(host)["c.txt"] == "c\n"


def test_a_file_a_hunk_and_all_later_turns_can_be_reverted(host, thread):
    _, bottom = re.findall(r"\[hunk (\w+)\]", host.cli("diff", "--turn", "1", "--file", "a.txt").stdout)
    run(host, "revert", "--turn", "1", "--hunk", bottom)
    assert files(host)["a.txt"] == LINES.replace("line 1\n", "top\n")
    assert run(host, "revert", "--turn", "1", "--file", "b.txt")["reverted"] == ["b.txt"]
    run(host, "revert", "--turn", "1", "--onward")
    assert files(host) == {"a.txt": LINES}


def test_a_path_counts_from_the_current_folder(host, repository):
    (inner := host.workspace / "inner").mkdir()
    thread = run(host, "run", script(["disk", "a.txt", EDITED], ["disk", "inner/a.txt", "x"]))["threadId"]
    subprocess.run([host.program, "revert", thread, "--file", "a.txt"], cwd=inner, env=host.env, check=True)
    assert (files(host), (inner / "a.txt").exists()) == ({"a.txt": EDITED}, False)


def test_a_conflict_or_a_mistyped_path_changes_nothing_and_exits_1(host, thread):
    (host.workspace / "c.txt").write_text("mine\n")
    before = files(host)
    conflict, mistyped = host.cli("revert"), host.cli("revert", "--turn", "1", "--file", "a.text")
    assert (conflict.returncode, conflict.stdout.startswith("Left c.txt: ")) == (1, True)
    assert (mistyped.returncode, "a.text is not among" in mistyped.stderr) == (1, True)
    assert files(host) == before


def test_a_fork_hands_the_conversation_to_another_agent(host):
    source = run(host, "run", script(["stream", 2]))["threadId"]
    done = host.cli("fork", source, "--agent", "codex", script(["say", "taken over"]))
    assert (done.returncode, done.stdout) == (0, "taken over\n")
    assert "w0 w1" in json.dumps(host.prompts()[-1])
    fork = run(host, "show")["thread"]
    assert (fork["agent"], fork["forkedFrom"]["threadId"]) == ("codex", source)
    assert "threadhost fork" in host.cli("run", "--thread", source, "--agent", "codex", "x").stderr


def test_a_fork_with_no_prompt_prints_its_id_and_reverts_nothing_unasked(host, thread):
    done = host.cli("fork", thread, "--turn", "1")
    assert len(run(host, "show", done.stdout.strip())["turns"]) == 1
    assert f"threadhost revert {thread[:8]} --turn 2 --onward" in done.stderr
    assert "c.txt" in files(host)


def test_editing_a_prompt_can_revert_from_that_turn_on(host, thread):
    fork = run(host, "fork", thread, "--edit", "--turn", "1", "--revert", script(["disk", "d.txt", "d"]))
    assert files(host) == {"a.txt": LINES, "d.txt": "d"}
    assert (fork["turn"]["index"], len(run(host, "show", thread)["turns"])) == (0, 3)


@pytest.mark.parametrize(("answer", "kept"), [("y", set()), ("n", {"c.txt"})])
def test_on_a_terminal_the_prompt_opens_in_the_editor_and_the_revert_is_offered(host, thread, terminal, answer, kept):
    screen = terminal("fork", thread, "--edit", "--turn", "2", env={"EDITOR": "sed -i.old s/c.txt/e.txt/"})
    screen.answer("Revert those changes? [y/n]", answer)
    assert screen.status() == 0
    assert set(files(host)) == {"a.txt", "b.txt", "e.txt"} | kept


def test_an_edited_prompt_is_given_back_when_the_fork_fails(host, terminal):
    thread = run(host, "run", script(["say", "old"]))["threadId"]
    screen = terminal("fork", thread, "--edit", "--agent", "nobody", env={"EDITOR": "sed -i.bak s/old/precious/"})
    assert (screen.status(), "precious" in screen.text) == (1, True)


def test_a_worktree_takes_the_changes_and_is_not_removed_unasked(host, repository):
    done = host.cli("run", "--worktree", script(["disk", "b.txt", "b"]))
    (thread,) = run(host, "list")["threads"]
    worktree = thread["worktree"]
    assert worktree["branch"] in done.stderr
    assert worktree["branch"] in host.cli("list").stdout
    assert files(host) == {"a.txt": LINES}
    assert "b.txt" in host.cli("diff", "--file", "b.txt").stdout
    assert worktree["path"] in host.cli("delete", thread["id"]).stderr
    assert Path(worktree["path"], "b.txt").exists()


def test_a_dry_run_and_a_revert_by_line(host, thread):
    assert host.cli("revert", "-n").stdout.startswith("Would remove c.txt\nThe agent did not report editing c.txt.")
    assert run(host, "revert", "--turn", "1", "--line", "a.txt:28")["reverted"] == ["a.txt"]
    assert files(host) == {"a.txt": LINES.replace("line 1\n", "top\n"), "b.txt": "b\n", "c.txt": "c\n"}
    assert "(partly reverted)" in host.cli("diff", "--turn", "1", "--stat").stdout


def test_comment_and_blame(host, thread):
    assert "│ bottom\n  too low" in host.cli("comment", "a.txt:28", "too", "low").stdout
    assert run(host, "comment", "--turn", "1", "--old", "a.txt:1", "why?")["comment"]["quote"] == "line 1"
    assert run(host, "comment", "--send")["turn"]["status"] == "completed"
    assert "too low" in host.prompts()[-1]["params"]["prompt"][0]["text"]
    assert f"threadhost show {thread[:8]} --turn 1" in host.cli("blame", "a.txt:28").stdout
