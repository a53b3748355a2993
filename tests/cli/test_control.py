"""Steering, jobs, limits, reasons and rules, from the command line."""

import json
import shlex
import time

import pytest

from support.scripts import AGENT, script
from support.waiting import until
from threadhost.cli.commands.control import moment_of

SHELL = {"toolCallId": "c", "title": "git log -1", "kind": "execute", "rawInput": {"command": "git log -1"}}
ASK = [["update", "tool_call", SHELL], ["ask", "c"]]


@pytest.mark.parametrize(("takes_it", "said", "turns"), [(True, "has joined turn 1", 1), (False, "is queued", 2)])
def test_steer_says_what_became_of_the_message(host, editor, takes_it, said, turns):
    host.faults(steering=takes_it)
    view = editor.create("claude")
    assert "Nothing is running" in host.cli("steer", view.id, "hello").stderr
    editor.start(view, ["gate", "g"])
    host.at_gate("g")
    assert said in host.cli("steer", view.id, script(["say", "tab", 2])).stdout
    host.open_gate("g")
    until(lambda: "tabtab" in view.text(), "the answer")
    assert len(view.turns) == turns


def test_wait_stays_for_a_job_and_for_the_turn_that_follows_it(host, piped):
    later = [["gate", "job"], ["jobs"], ["work", [["say", "built"]]]]
    running = piped("run", "-a", "claude", "--wait", script(["jobs", "build"], ["say", "begun"], ["after", later]))
    running.prints("begun")
    host.at_gate("job")
    assert host.cli("jobs").stdout.split()[2:] == ["build", "build"]
    host.open_gate("job")
    status, answer, rest = running.finish()
    assert (status, answer.split()) == (0, ["begun", "built"])
    assert "went on by itself" in rest


def test_a_job_that_is_left_is_named_and_release_ends_it(host):
    assert "1 job in the background" in host.cli("run", "-a", "claude", script(["jobs", "build"])).stderr
    assert "It has: build" in host.cli("jobs", "--stop", "other").stderr
    assert "and 1 job" in host.cli("release").stdout
    assert json.loads(host.cli("jobs", "--json").stdout)["jobs"] == []


def test_a_usage_limit_offers_ways_to_go_on(host, editor):
    failed = host.cli("run", script(["fail", -32603, "You've hit your usage limit."]))
    assert (failed.returncode, "threadhost continue" in failed.stderr) == (1, True)
    assert "did not say when" in host.cli("continue", "--at", "reset").stderr
    assert "goes on at" in host.cli("continue", "--at", "90m").stdout
    assert "goes on by itself at" in host.cli("watch").stdout
    assert "turnId" in json.loads(host.cli("continue", "--json").stdout)


def test_a_time_of_day_is_the_next_such():
    an_hour_ago = time.strftime("%H:%M", time.localtime(time.time() - 3600))
    assert 21 * 3600 < moment_of(an_hour_ago, {}) - time.time() < 25 * 3600


def test_a_failures_raw_output_is_folded(host):
    failed = host.cli("run", script(["stderr", "raw log\nlast words\n"], ["exit", 3]))
    assert "raw log" not in failed.stderr
    details = failed.stderr.partition("Details: threadhost ")[2].splitlines()[0]
    assert "raw log" in host.cli(*details.split()).stdout


def test_run_follows_the_turn_that_carries_a_reason(host, terminal):
    screen = terminal("run", script(*ASK))
    screen.answer("Your choice:", "n " + script(["say", "ok", 3]))
    assert (screen.status(), "okokok" in screen.text) == (0, True)


def test_a_saved_rule_decides_the_next_call(host, terminal):
    screen = terminal("run", script(*ASK))
    screen.shows("3 Always allow, in every thread: git log *")
    screen.answer("Your choice:", "3")
    assert (screen.status(), "Saved in" in screen.text) == (0, True)
    assert host.cli("run", "--strict", script(*ASK)).returncode == 0


def test_a_rule_that_cannot_be_saved_leaves_the_approval_open(host, editor):
    view = editor.create()
    editor.start(view, *ASK)
    (asked,) = view.asking()
    answer = {"threadId": view.id, "entryId": asked["id"], "saveRules": True}
    assert "allows the call" in editor.error("threadhost/permission/respond", answer | {"optionId": "no"})["message"]
    host.write_config("[broken")
    assert editor.error("threadhost/permission/respond", answer | {"optionId": "yes"})["data"]["code"] == "badConfig"
    assert editor.respond(view, asked, "yes")


def test_resume_gives_the_agents_own_line_and_makes_way_for_it(host, editor):
    command = json.dumps([*AGENT, str(host.state), "plain"])
    host.configure(f'[agents.my-codex]\ncommand = {command}\nenv = {{ CODEX_HOME = "/a b", KEY = "secret" }}\n')
    view = editor.create("my-codex")
    assert "no session" in host.cli("resume").stderr
    editor.play(view, ["say", "ok"])
    done = host.cli("resume")
    *line, session = shlex.split(done.stdout)
    assert line == ["cd", str(host.workspace), "&&", "env", "CODEX_HOME=/a b", "codex", "resume"]
    assert (session in (host.state / "log.jsonl").read_text(), "released" in done.stderr) == (True, True)
