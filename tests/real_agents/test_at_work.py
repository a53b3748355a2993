"""What the real agents do beyond prompt and reply."""

import json

import psutil
import pytest

from support.real_agents import PATIENCE, call, ended, say, start
from support.repository import Repository
from support.waiting import until


def own_turn(view):
    turns = until(lambda: [t for t in list(view.turns.values()) if t["origin"] == "agent"], "its own turn", PATIENCE)
    return turns[0]["id"]


def model_got(host, text):
    return text in json.dumps(host.model.requests()[-1])


def runs(word):
    return any(word in " ".join(it.info["cmdline"] or ()) for it in psutil.process_iter(["cmdline"]))


def start_job(host, editor, view, then=""):
    """Claude's note of the job's end quotes its description, and so the mock model reads `then` as a script."""
    gate = host.root / "job-gate"
    command = f"until [ -e {gate} ]; do sleep 0.1; done"
    prompt = call("Bash", command=command, run_in_background=True, description=f"build\n{then}\n")
    say(editor, view, prompt, approve="all")
    until(lambda: view.thread.get("background") and runs(str(gate)), "the job", PATIENCE)
    return gate


def test_claude_wakes_into_a_turn_of_its_own_and_a_stopped_job_does_not_wake_it(host, editor):
    Repository(host.workspace, host.root).commit({"a.txt": "a\n"})
    view = editor.create("claude")
    gate = start_job(host, editor, view, call("Bash", command="touch fix.txt"))
    gate.touch()
    turn = ended(view, own_turn(view))
    assert (turn["status"], turn["changedFiles"], view.thread.get("background")) == ("completed", 1, None)
    gate.unlink()
    start_job(host, editor, view, f"@wait {gate}")  # or the model could answer before the cancel arrives
    assert editor.ask("job/stop", view, jobId=view.thread["background"][0]["id"]) == {"stopped": True}
    until(lambda: not runs(str(gate)) and not view.thread.get("background"), "the job's end")
    # A prompt that came before Claude woke would have the note of the job's end in its own turn.
    (transcript,) = host.root.glob(".claude/projects/*/*.jsonl")
    until(lambda: b"[Request interrupted by user" in transcript.read_bytes(), "the cancel of its waking", PATIENCE)
    assert say(editor, view, "@say next") == "next"
    assert len(view.turns) == 4


def test_a_cancel_ends_codexs_command_and_its_goal(host, editor):
    view, began = editor.create("codex"), host.root / "began"
    command = call("exec_command", cmd=f"sleep 2; touch {began}; sleep 300; echo {began}", yield_time_ms=30000)
    turn = start(editor, view, command, approve="all")
    until(began.exists, "the command", PATIENCE)
    editor.cancel(view, turn)
    assert ended(view, turn)["status"] == "cancelled"
    until(lambda: not runs(str(began)), "the command's end")
    start(editor, view, "/goal keep going")
    until(lambda: len(host.model.requests()) > 6, "the goal's loop", PATIENCE)
    until(lambda: view.thread["status"] == "running", "the goal's turn", PATIENCE)
    editor.ask("thread/cancel", view)
    until(lambda: view.thread["status"] == "idle", "the goal's end", PATIENCE)
    assert say(editor, view, "@say stopped").endswith("stopped")
    assert "keep going" not in view.text(turn)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_steer_joins_the_turn(host, editor, agent):
    view = editor.create(agent)
    turn = start(editor, view, "@stream 100 100")
    until(lambda: "w1 " in view.text(), "the answer", PATIENCE)
    prompt = [{"type": "text", "text": "@say steered"}]
    assert editor.ask("turn/steer", view, turnId=turn, prompt=prompt)["outcome"] == "steered"
    assert (ended(view, turn)["status"], view.text(turn).endswith("steered")) == ("completed", True)
    say(editor, view, "@say next")
    assert len(view.turns) == 2


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_subagents_work_is_under_its_call(host, editor, agent):
    view = editor.create(agent)
    if agent == "claude":
        task = "@say looking\n" + call("Bash", command="echo found")
        prompt = call("Agent", description="look", prompt=task, subagent_type="general-purpose")
    else:
        prompt = call(
            "spawn_agent", task_name="look", message="@say looking\n" + call("exec_command", cmd="echo found")
        )
    start(editor, view, prompt, approve="all")

    def children():
        return [entry for entry in list(view.entries.values()) if entry.get("parentId")]

    until(lambda: {"subagentMessage", "toolCall"} <= {entry["kind"] for entry in children()}, "its work", PATIENCE)
    (parent,) = {entry["parentId"] for entry in children()}
    until(
        lambda: view.entries[parent]["status"] == "completed" and view.thread["status"] == "idle", "its end", PATIENCE
    )
    assert "looking" in [entry.get("text") for entry in children()]


def test_claude_is_told_why_it_should_keep_planning(host, editor):
    view = editor.create("claude")
    editor.ask("thread/configure", view, mode="plan")
    start(editor, view, call("ExitPlanMode", plan="Delete it all"))
    until(lambda: view.thread["status"] == "waiting", "the plan", PATIENCE)
    editor.ask("permission/respond", view, entryId=view.asking()[0]["id"], optionId="reject", reason="keep the tests")
    until(lambda: model_got(host, "keep the tests"), "the reason", PATIENCE)
    assert view.thread["mode"] == "plan"


def test_claude_gets_no_invented_turn_from_a_new_model_or_a_cancel_while_it_is_slow(host, editor):
    view = editor.create("claude")
    say(editor, view, "@say one")
    editor.ask("thread/configure", view, options={"model": "sonnet"})
    slow = start(editor, view, f"@wait {host.root / 'never'}")
    until(lambda: model_got(host, "@wait"), "the request", PATIENCE)
    editor.cancel(view, slow)
    ended(view, slow)
    editor.ask("thread/release", view)
    assert say(editor, view, "@say three") == "three"
    assert len(view.turns) == 3


@pytest.mark.parametrize(
    ("agent", "status", "named"),
    [("codex", 429, "rateLimit"), ("claude", 400, "agentError"), ("gemini", 401, "authRequired")],
)
def test_a_failure_is_said_once_and_is_not_the_answer(host, editor, agent, status, named):
    view = editor.create(agent)
    turn = ended(view, start(editor, view, f"@fail {status}"))
    assert (turn["status"], turn["error"].get("kind", turn["error"]["code"])) == ("failed", named)
    assert "mock failure" not in view.text()
    assert "{" not in turn["error"]["message"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_agents_own_fork_at_an_earlier_turn(host, editor, agent):
    view = editor.create(agent)
    say(editor, view, "tangerine\n@say one")
    say(editor, view, "quince\n@say two")
    forked = editor.watch(editor.ask("thread/fork", view, turnId=next(iter(view.turns)))["thread"]["id"])
    for answer in ("three", "four"):
        assert say(editor, forked, f"@say {answer}").endswith(answer)
    assert [word for word in ("tangerine", "quince", "<conversation>") if model_got(host, word)] == ["tangerine"]
    assert len(forked.turns) == 3
