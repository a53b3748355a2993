"""Worktree threads: creating, landing and discarding them."""

from pathlib import Path

import pytest

from support.scripts import script
from support.waiting import until
from support.worktrees import NUMBERS, Project


@pytest.fixture
def project(host):
    return Project(host)


def work(nvim):
    """A worktree thread that has changed line 2."""
    nvim.enter("worktree")
    nvim.play(["disk", "a.txt", NUMBERS.replace("\n2\n", "\ntwo\n")])
    nvim.shows("1 uncommitted")
    return Path(nvim.thread()["cwd"])


def land(nvim):
    nvim.command("Threadhost land")
    nvim.composing()
    nvim.keys("ggcGSpell two<C-s>")


def test_a_worktree_starts_with_the_user_s_changes_and_a_name(project, nvim):
    project.edit(1, "mine")
    nvim.command("Threadhost! worktree")
    nvim.choose("main, with my 1 uncommitted change")
    nvim.type_answer("topic")
    nvim.entered()
    assert "[topic]" in nvim.bar("conversation")
    assert Path(nvim.thread()["cwd"], "a.txt").read_text().startswith("mine\n")


def test_the_branch_is_named_after_the_first_prompt_and_a_failed_setup_can_be_skipped(project, nvim):
    project.commands(setup="echo no network; exit 1")
    nvim.enter("worktree")
    nvim.lua(
        "require('threadhost.threads').current().prompt:set(...)", "Fix the parser\n" + script(["say", "Went on."])
    )
    nvim.keys("<CR>")
    nvim.point_at("→ Go on without setup")
    nvim.keys("<CR>")
    nvim.shows("\nWent on.")
    assert "fix-the-parser" in nvim.bar("conversation")


def test_review_land_and_undo(project, nvim):
    work(nvim)
    project.commit_edit(20, "twenty")
    nvim.keys("gb")
    assert "1 behind main" in nvim.dialog()["prompt"] and "Undo the landing" not in nvim.dialog()["labels"]
    nvim.choose("Review")
    nvim.wait("vim.wo.diff and vim.fn.getline('.') == 'two'")
    land(nvim)
    nvim.notified("Landed")
    assert project.log() == ["Spell two", "Ours", "First"]
    nvim.keys("q")
    nvim.point_at("→ Branch")
    nvim.keys("<CR>")
    nvim.choose("Undo the landing")
    until(lambda: project.log() == ["Ours", "First"], "the undo")


def test_a_conflict_is_handed_to_the_agent(host, project, nvim):
    work(nvim)
    project.commit_edit(2, "deux")
    land(nvim)
    assert "\n  a.txt\n" in nvim.report("Hand it to the agent")
    nvim.take("Hand it")
    until(lambda: len(host.prompts()) == 2, "the agent's prompt")
    assert "a.txt" in str(host.prompts()[1]["params"]["prompt"])


def test_a_check_shows_its_output_and_can_be_stopped_or_skipped(host, project, nvim):
    project.commands(check=f"echo test one failed; until [ -e {host.root}/go ]; do sleep 0.05; done; exit 1")
    work(nvim)
    land(nvim)
    nvim.report("test one failed")
    nvim.lua("vim.api.nvim_feedkeys(vim.keycode('<C-c>'), 'm', false)")
    nvim.notified("Stopped")
    (host.root / "go").touch()
    nvim.command("Threadhost land")
    assert nvim.report("Land without the check").count("\ntest one failed\n") == 1
    assert project.log() == ["First"]
    nvim.take("Land without")
    nvim.notified("Landed")
    assert project.log() == ["Spell two", "First"]


def test_push_open_a_terminal_and_discard(host, project, nvim):
    project.sh(f"git init -q --bare ../remote; git remote add origin {host.root}/remote")
    folder = work(nvim)
    nvim.command("Threadhost branch push")
    nvim.composing()
    nvim.keys("<CR>")
    nvim.notified("Pushed")
    assert nvim.thread()["worktree"]["branch"] in project.sh("git -C ../remote branch")
    nvim.command("set shell=sh | Threadhost branch shell")
    nvim.keys("touch made-here<CR>")
    until((folder / "made-here").exists, "the shell's file")
    nvim.command("stopinsert | tabfirst | tabonly | Threadhost branch discard")
    nvim.report("1. Keep it")
    assert folder.exists()
    nvim.take("Discard it")
    nvim.shows("The worktree was discarded")
    assert not folder.exists()


def test_tools_say_nothing_of_the_main_checkout(host, project, nvim):
    host.configure('[permissions]\ndefault = "allow"')
    nvim.command("edit a.txt")
    nvim.enter("worktree")
    nvim.play(["invoke", "open", "open_files", {}], ["invoke", "find", "symbols", {"query": "x"}])
    opened, found = (record["reply"]["result"]["content"][0]["text"] for record in host.log("invoked"))
    assert (opened, "No language server has this worktree" in found) == ("No open files.", True)
