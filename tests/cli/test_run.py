"""`threadhost run` in a pipe."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.scripts import script, words
from support.waiting import PATIENCE, until

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "Run tests", "kind": "execute", "status": "pending"}]
DONE = ["update", "tool_call_update", {"toolCallId": "c", "status": "completed"}]
THOUGHT = ["update", "agent_thought_chunk", {"content": {"type": "text", "text": "pondering"}}]


def threads(host):
    return json.loads(host.cli("list", "--json").stdout)["threads"]


def last_turn(host):
    return json.loads(host.cli("show", "--json").stdout)["turns"][-1]


def sent(host):
    return host.prompts()[-1]["params"]["prompt"][-1]["text"]


def test_only_the_answer_goes_to_stdout(host):
    done = host.cli("run", script(THOUGHT, ["say", "# One"], CALL, DONE, ["say", "**two**"]))
    assert (done.returncode, done.stdout) == (0, "# One\n\n**two**\n")
    assert done.stderr == f"Thinking: pondering\n✓ Run tests\nThread {threads(host)[0]['id'][:8]}\n"


def test_the_answer_streams_and_a_long_one_is_whole(host, piped):
    running = piped("run", script(["say", "early "], ["gate", "g"], ["stream", 5000]))
    running.prints("early")
    host.open_gate("g")
    assert running.finish()[:2] == (0, f"early {words(5000)}\n")


def test_a_failed_turn_keeps_its_text_and_exits_1(host):
    done = host.cli("run", script(["say", "so far"], ["fail", -32603, "quota used up"]))
    assert (done.returncode, done.stdout) == (1, "so far\n")
    assert "quota used up" in done.stderr


def test_going_on_in_a_thread_prints_only_the_new_turn(host):
    first = json.loads(host.cli("run", "--json", script(["say", "one"])).stdout)
    assert (first["answer"], first["turn"]["status"], first["turn"]["origin"]) == ("one", "completed", "cli")
    assert host.cli("run", "--thread", first["threadId"][:6], script(["say", "two"])).stdout == "two\n"
    assert host.cli("run", "--continue", script(["say", "three"])).stdout == "three\n"
    assert len(threads(host)) == 1


def test_a_turn_waits_behind_another_and_prints_none_of_it(host, editor, piped):
    view = editor.create()
    editor.start(view, ["gate", "g"], ["say", "theirs"])
    running = piped("run", "--thread", view.id, script(["say", "mine"]))
    until(lambda: len(view.turns) == 2, "the second turn")
    host.open_gate("g")
    assert running.finish()[:2] == (0, "mine\n")


@pytest.mark.parametrize(("arguments", "prefix"), [(["-"], ""), ([], ""), (["review", "this"], "review this\n\n")])
def test_stdin_is_the_prompt_or_follows_it(host, arguments, prefix):
    text = "é\n" + script(["say", "ok"])
    assert host.cli("run", *arguments, stdin="\ufeff" + text).stdout == "ok\n"
    assert sent(host) == prefix + text


def test_a_stdin_that_stays_open_and_silent_does_not_hang_the_run(piped):
    read, write = os.pipe()
    status, out, errors = piped("run", script(["say", "ok"]), stdin=read).finish()
    os.close(read), os.close(write)
    assert (status, out) == (0, "ok\n")
    assert "Nothing came on stdin" in errors


def test_an_endless_stdin_is_refused(host, piped):
    with open("/dev/zero") as endless:
        status, _, errors = piped("run", "-", stdin=endless).finish()
    assert (status, "64 MiB" in errors, threads(host)) == (1, True, [])


def test_a_prompt_that_is_too_large_only_as_a_message_leaves_no_thread(host):
    done = host.cli("run", "-", stdin='"' * (33 << 20))
    assert (done.returncode, "64 MiB" in done.stderr, threads(host)) == (1, True, [])


def test_an_argument_that_is_not_utf8_is_sent_all_the_same(host):
    assert host.cli("run", "caf\udce9", script(["say", "ok"])).stdout == "ok\n"
    assert sent(host).startswith("caf\ufffd")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "prompt is empty"),
        ([" "], 2, "prompt is empty"),
        (["--approve", "some", "x"], 2, "--approve"),
        (["--thread", "", "x"], 2, "id is empty"),
        (["--thread", "a", "--worktree", "x"], 2, "new thread"),
        (["--thread", "nope", "x"], 1, "nope"),
        (["--continue", "x"], 1, "no threads"),
        (["--agent", "nobody", "x"], 1, "nobody"),
        (["--mode", "wild", "x"], 2, "It has: default, plan"),
        (["--model", "big", "x"], 2, "no model 'big'"),
    ],
)
def test_a_bad_command_line_names_the_cause_and_leaves_no_thread(host, arguments, status, cause):
    done = host.cli("run", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr
    assert threads(host) == []


def test_the_mode_is_set_before_the_prompt(host):
    assert host.cli("run", "--mode", "PLAN", script(["say", "ok"])).returncode == 0
    calls = [record for record in host.log("method") if record["method"] in ("session/set_mode", "session/prompt")]
    assert [call["params"].get("modeId") for call in calls] == ["plan", None]


def test_an_option_is_set_by_its_name(host):
    assert host.cli("run", "--agent", "demo", "--option", "Pace=Instant", "/echo hi").stdout == "hi\n"
    assert threads(host)[0]["options"][0]["currentValue"] == "instant"


@pytest.mark.parametrize(("flags", "option"), [([], "no"), (["--approve", "all"], "yes")])
def test_with_nobody_there_an_approval_is_denied_unless_allowed_beforehand(host, flags, option):
    done = host.cli("run", *flags, script(CALL, ["ask", "c"], ["say", "went on"]))
    assert (done.returncode, done.stdout) == (0, "went on\n")
    assert host.log(permission="c")[0]["outcome"]["optionId"] == option
    assert ("\n! " in f"\n{done.stderr}") == (option == "no")


def test_a_detached_turn_can_be_watched_to_its_end(host, piped):
    thread = host.cli("run", "--detach", script(["say", "before "], ["gate", "g"], ["say", "after"])).stdout.strip()
    watching = piped("watch", thread)
    watching.prints("\nbefore ")
    host.open_gate("g")
    status, out, _ = watching.finish()
    assert (status, out.endswith("\nbefore after\n")) == (0, True)


def test_ctrl_c_cancels_the_turn(host, piped):
    running = piped("run", script(["say", "begun"], ["gate", "g"]))
    running.prints("begun")
    running.send_signal(signal.SIGINT)
    assert running.finish()[:2] == (130, "begun\n")
    assert last_turn(host)["status"] == "cancelled"


def test_a_second_ctrl_c_leaves_without_waiting_for_the_agent(host, piped):
    running = piped("run", script(["say", "begun"], ["on_cancel", [["gate", "g"]]]))
    running.prints("begun")
    running.send_signal(signal.SIGINT)
    host.at_gate("g")
    running.send_signal(signal.SIGINT)
    assert running.finish()[0] == 130
    assert last_turn(host)["status"] == "running"
    host.open_gate("g")
    until(lambda: last_turn(host)["status"] == "cancelled", "the cancel to take effect")


def test_ctrl_c_cancels_even_though_it_also_ends_the_reader_of_stdout(host, editor, piped):
    view = editor.create()
    running = piped("run", "--thread", view.id, script(["say", "begun"], ["gate", "g"], ["say", "!"], ["gate", "h"]))
    running.prints("begun")
    running.send_signal(signal.SIGSTOP)
    host.open_gate("g")
    until(lambda: view.text() == "begun!", "more text to be on its way")
    running.stdout.close()
    running.send_signal(signal.SIGINT)
    running.send_signal(signal.SIGCONT)
    assert running.wait(PATIENCE) == 130
    assert view.ended(next(iter(view.turns)))["status"] == "cancelled"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_named(piped):
    with open("/dev/full", "w") as full:
        status, _, errors = piped("run", script(["say", "x"]), stdout=full).finish()
    assert (status, errors) == (1, "threadhost: [Errno 28] No space left on device\n")


def test_a_closed_stdout_ends_the_command_and_not_the_turn(host, piped):
    read, write = os.pipe()
    os.close(read)
    status, _, errors = piped("run", script(["say", "x"], ["gate", "g"]), stdout=write).finish()
    assert (status, "threadhost watch" in errors) == (141, True)
    assert last_turn(host)["status"] == "running"
    assert piped("list", stdout=write).finish() == (141, "", "")
    os.close(write)


@pytest.mark.parametrize("how", ["crash", "stop"])
@pytest.mark.processes
def test_a_host_that_goes_away_fails_the_run_and_is_not_started_again(host, piped, how):
    running = piped("run", script(["say", "begun"], ["gate", "g"]))
    running.prints("begun")
    host.crash() if how == "crash" else host.cli("stop")
    status, out, errors = running.finish()
    assert (status, out, "host" in errors) == (1, "begun\n", True)
    assert host.cli("status").returncode == 1


def test_deleting_the_thread_ends_the_run(host, piped):
    running = piped("run", script(["say", "begun"], ["gate", "g"]))
    running.prints("begun")
    host.cli("delete", threads(host)[0]["id"])
    assert running.finish()[0] in (1, 130)


def test_a_piped_run_imports_nothing_heavy(host):
    host.cli("list")
    command = [sys.executable, "-X", "importtime", "-m", "threadhost", "run", script(["say", "x"])]
    options = {"env": host.env, "cwd": host.workspace, "input": "", "timeout": PATIENCE}
    report = subprocess.run(command, capture_output=True, text=True, check=True, **options).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert "click" in packages
    assert not packages & {"rich", "markdown_it", "pygls", "lsprotocol", "attr", "attrs", "cattrs", "asyncio"}
