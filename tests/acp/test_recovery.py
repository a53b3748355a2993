"""Agents that wedge, die, freeze or forget: the thread goes on."""

import gc
import json
import os
import signal

import pytest

from support.waiting import alive, until

RATE_LIMIT = [-32603, "Internal error", {"details": "Session not found: rate limit reached"}]


def notices(view, turn=None):
    return [notice["code"] for notice in view.of("notice", turn)]


def sessions(host):
    return {prompt["params"]["sessionId"] for prompt in host.prompts()}


def crashed_thread(editor, agent="plain"):
    view = editor.create(agent)
    editor.play(view, ["say", "the code word is ze"], ["say", "bra"], ["exit", 1])
    return view


def test_a_wedged_session_is_retried_once_then_closed_and_reloaded(host, editor):
    view = editor.create("claude")
    first = editor.start(view, ["say", "a"], ["on_cancel", [["wedge"]]])
    until(view.text, "the first text")
    second = editor.start(view, ["say", "b"], interrupt=True)
    assert view.ended(second)["status"] == "completed"
    assert (view.text(), view.endings, notices(view)) == ("ab", [first, second], ["sessionReset"])
    methods = [r["method"].removeprefix("session/") for r in host.log("method") if r["method"] != "initialize"]
    assert methods == ["new", "prompt", "cancel", "prompt", "prompt", "close", "load", "prompt"]


def test_a_wedge_that_the_retry_cures_needs_no_reload(host, editor):
    view = editor.create("claude")
    editor.play(view, ["unwedge_after", 1])
    editor.play(view, ["say", "a"])
    assert (view.text(), notices(view), host.log(method="session/load")) == ("a", ["promptRetried"], [])


def test_a_wedge_that_outlasts_the_reload_fails_the_turn(host, editor):
    host.faults(wedged=True, load=None)
    turn = editor.play(editor.create("claude"), ["say", "a"])
    assert "ede_diagnostic" in turn["error"]["message"]
    assert len(host.prompts()) == 3


def test_a_failed_recovery_reports_its_own_error_with_the_first_as_context(host, editor):
    view = editor.create("claude")
    editor.play(view, ["wedge"])
    host.faults(load=[-32603, "disk on fire"])
    message = editor.play(view, ["say", "a"])["error"]["message"]
    assert message.index("disk on fire") < message.index("ede_diagnostic")


@pytest.mark.parametrize(
    "steps",
    [
        [["fail", -32603, "no such model"]],
        [["fail", -32603, "[ede_diagnostic] result_type=assistant stop_reason=null"]],
        [["say", "began"], ["fail", -32603, "[ede_diagnostic] result_type=user stop_reason=null"]],
    ],
)
def test_a_prompt_is_not_sent_again_after_another_error_or_any_output(host, editor, steps):
    view = editor.create("claude")
    assert editor.play(view, *steps)["error"] == {"code": "agentError", "message": steps[-1][2]}
    assert editor.play(view, ["say", "ok"])["status"] == "completed"
    assert (len(host.prompts()), len(sessions(host))) == (2, 1)


@pytest.mark.processes
def test_an_exit_fails_the_turn_once_even_while_a_child_holds_the_pipes(host, editor):
    view = editor.create()
    turn = editor.play(view, ["child"], ["say", "partial"], ["stderr", "out of memory"], ["exit", 3])
    assert turn["error"]["code"] == "agentExited"
    assert "status 3" in turn["error"]["message"]
    assert turn["error"]["message"].endswith("out of memory")
    editor.play(view, ["say", " again"])
    assert (view.text(), notices(view), len(host.prompts())) == ("partial again", ["agentRestarted"], 2)
    until(lambda: not alive(host.log("child")[0]["child"]), "the child to end")


def test_an_engine_that_died_is_resumed_at_the_next_prompt(host, editor):
    view = editor.create("claude")
    assert editor.play(view, ["say", "a"], ["lose_engine"])["status"] == "failed"
    assert editor.play(view, ["say", "b"])["status"] == "completed"
    assert (view.text(), notices(view), len(sessions(host))) == ("ab", ["agentRestarted"], 1)


@pytest.mark.processes
def test_an_agent_that_ignores_cancel_is_killed_with_its_descendants(host, editor):
    host.configure(cancel=0.2)
    view = editor.create()
    turn = editor.start(view, ["child"], ["daemon"], ["say", "kept"], ["deaf"])
    until(view.text, "the first text")
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    editor.play(view, ["say", " next"])
    assert (view.text(), notices(view)) == ("kept next", ["agentKilled", "processesKilled"])
    pids = [record[key] for record in host.log("child") for key in ("pid", "child")]
    until(lambda: not any(map(alive, pids)), "them all to end")


def test_an_idle_agent_is_released_even_if_it_ignores_close_and_comes_back_unnoticed(host, editor):
    host.configure(idle=0.05, cancel=0.2)
    host.faults(close="stall")
    view = editor.create()
    editor.play(view, ["say", "a"])
    until(lambda: not host.agent_alive(host.prompts()[0]["pid"]), "the release")
    editor.play(view, ["say", "b"])
    assert (view.text(), notices(view), len(sessions(host))) == ("ab", [], 1)


@pytest.mark.processes
def test_the_next_host_kills_what_a_killed_host_left_and_nothing_else(host, editor):
    view = editor.create()
    editor.start(view, ["child"], ["daemon"], ["say", "a"], ["deaf"])
    until(view.text, "the first text")
    host.crash()
    pids = [record[key] for record in host.log("child") for key in ("pid", "child")]
    assert all(map(alive, pids))
    (host.home / "agents" / str(os.getpid())).write_text(str(os.getpid()))
    host.editor()
    until(lambda: not any(map(alive, pids)), "them all to end")
    assert list((host.home / "agents").iterdir()) == []


@pytest.mark.parametrize(
    "faults",
    [
        {"load": "missing"},
        {"load": "internal"},
        {"load": [-32603, "Internal error", {"details": "no rollout found for thread id 1"}]},
        {"capabilities": {"loadSession": False}},
    ],
)
def test_a_lost_session_is_replaced_with_its_context_mode_and_options(host, editor, faults):
    host.faults(models=["small", "large"])
    view = crashed_thread(editor)
    editor.ask("thread/configure", view, mode="plan", options={"model": "large"})
    editor.play(view, ["exit", 1])
    host.faults(models=["small", "large"], **faults)
    turn = editor.play(view, ["say", "!"])
    assert (turn["status"], notices(view, turn["id"])) == ("completed", ["sessionReplaced"])
    prompt = host.prompts()[-1]
    assert "zebra" in json.dumps(prompt["params"]["prompt"])
    *_, option, mode, last = host.log("method", pid=prompt["pid"])
    assert (option["params"]["value"], mode["params"]["modeId"], last) == ("large", "plan", prompt)
    editor.play(view, ["say", "?"])
    assert "zebra" not in json.dumps(host.prompts()[-1])


def test_a_session_that_loads_but_is_gone_is_replaced(host, editor):
    view = crashed_thread(editor, "codex")
    host.faults(load="hollow")
    assert editor.play(view, ["say", "!"])["status"] == "completed"
    assert (notices(view), len(sessions(host))) == (["agentRestarted", "sessionReplaced"], 2)
    assert "zebra" in json.dumps(host.prompts()[-1])


@pytest.mark.parametrize("error", [[-32000, "Authentication required"], RATE_LIMIT, [-32603, "fetch failed"]])
def test_an_error_that_may_pass_never_replaces_a_session(host, editor, error):
    view = crashed_thread(editor)
    host.faults(load=error)
    assert editor.play(view, ["say", "a"])["status"] == "failed"
    host.faults()
    assert editor.play(view, ["say", "b"])["status"] == "completed"
    assert (len(sessions(host)), len(host.log(method="session/new"))) == (1, 1)


def test_a_replay_that_trails_the_load_is_not_stored(host, editor):
    view = crashed_thread(editor)
    host.configure(settle=2)
    host.faults(load="late_replay")
    editor.play(view, ["say", "!"])
    assert view.text() == "the code word is zebra!"


@pytest.mark.processes
def test_a_stalled_start_fails_with_advice_and_leaves_no_process(host, editor):
    host.configure(start=0.5)
    host.faults(new="stall")
    view = editor.create()
    error = editor.play(view, ["say", "a"])["error"]
    assert (error["code"], "timeouts.start" in error["message"]) == ("agentStartTimeout", True)
    assert json.loads(host.cli("status", "--json").stdout)["agents"] == 0
    host.configure()
    host.faults()
    assert editor.play(view, ["say", "b"])["status"] == "completed"


def test_an_agent_that_crashes_at_each_start_is_paused_until_its_config_changes(host, editor):
    host.faults(start="crash")
    view = editor.create()
    errors = [view.ended(turn)["error"] for turn in [editor.start(view, ["say", "a"]) for _ in range(6)]]
    assert [error["code"] for error in errors] == ["agentExited"] * 3 + ["agentCrashLoop"] * 3
    assert all("cannot find module" in error["message"] for error in errors)
    assert len(host.log(method="initialize")) == 3
    host.faults()
    host.configure(settle=0.001)
    assert editor.play(view, ["say", "a"])["status"] == "completed"


def test_the_pause_holds_for_a_thread_that_no_client_keeps_open(host, editor):
    host.faults(start="crash")
    thread = editor.call("threadhost/thread/create", {})["thread"]["id"]
    codes = []
    for _ in range(4):
        codes.append(json.loads(host.cli("run", "--thread", thread, "--json", "hi").stdout)["turn"]["error"]["code"])
        until(lambda: json.loads(host.cli("status", "--json").stdout)["clients"] == 1, "the command to have left")
        gc.collect()  # the host is in this process, and may now drop the thread
    assert codes == ["agentExited"] * 3 + ["agentCrashLoop"]


@pytest.mark.processes
def test_an_agent_killed_while_idle_is_started_again(host, editor):
    view = editor.create()
    editor.play(view, ["say", "a"])
    os.kill(host.prompts()[0]["pid"], signal.SIGKILL)
    until(lambda: json.loads(host.cli("status", "--json").stdout)["agents"] == 0, "the host to notice")
    editor.play(view, ["say", "b"])
    assert (view.text(), notices(view)) == ("ab", ["agentRestarted"])
