"""Work that an agent begins by itself, its background jobs, and its subagents."""

import subprocess

import pytest

from support.waiting import PATIENCE, until
from threadhost.acp.session import QUIET_SECONDS, RECHECK_SECONDS

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]
DONE = ["update", "tool_call_update", {"toolCallId": "c", "status": "completed"}]


def later(*steps):
    return ["after", [["wait", "wake"], *steps]]


def own_turn(view):
    return until(lambda: [t for t in list(view.turns.values()) if t["origin"] == "agent"], "the agent's own turn")[0]


def notices(view, code):
    return [notice["text"] for notice in view.of("notice") if notice["code"] == code]


def subagent(state, **fields):
    return ["update", "subagent_update", {"sessionId": "kid", "state": state, **fields}]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_wake_up_is_a_turn_that_a_prompt_waits_behind(host, editor, agent):
    subprocess.run(["git", "init", "-q"], cwd=host.workspace, check=True)
    view = editor.create(agent)
    first = editor.play(view, ["say", "a"], later(["work", [["disk", "f", "x"], ["say", "woke"], ["gate", "g"]]]))
    host.open_gate("wake")
    host.at_gate("g")
    own = own_turn(view)
    prompt = editor.start(view, ["say", "b"])
    assert (view.thread["status"], own["prompt"], len(host.prompts())) == ("running", [], 1)
    host.open_gate("g")
    view.ended(prompt)
    assert [view.text(turn) for turn in (first["id"], own["id"], prompt)] == ["a", "woke", "b"]
    assert (view.turns[own["id"]]["status"], view.turns[own["id"]]["changedFiles"]) == ("completed", 1)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_cancel_stops_it_and_pauses_a_goal(host, editor, agent):
    view = editor.create(agent)
    editor.play(view, later(["work", [["gate", "never"]]]))
    host.open_gate("wake")
    host.at_gate("never")
    own = own_turn(view)
    assert editor.ask("thread/cancel", view) == {"cancelled": [own["id"]]}
    assert view.ended(own["id"])["status"] == "cancelled"
    until(lambda: host.log(method="session/cancel"), "the cancel")
    assert bool(host.log(method="_session/goal")) == (agent == "codex")


def test_a_round_that_misses_the_cancel_is_cancelled_again(host, editor):
    host.faults(missed_cancels=1)
    view = editor.create("codex")
    editor.play(view, later(["work", [["gate", "never"]]]))
    host.open_gate("wake")
    host.at_gate("never")
    editor.cancel(view, turn := own_turn(view)["id"])
    assert (view.ended(turn)["status"], notices(view, "agentKilled")) == ("cancelled", [])


def test_an_agent_that_ignores_the_cancel_of_its_own_turn_is_killed(host, editor):
    view = editor.create("claude")
    editor.play(view, later(["working", True], ["deaf"]))
    host.open_gate("wake")
    own = own_turn(view)
    host.clock.wait_for_timer(RECHECK_SECONDS)
    editor.cancel(view, own["id"])
    host.clock.advance(PATIENCE / 2)
    assert (view.ended(own["id"])["status"], len(notices(view, "agentKilled"))) == ("cancelled", 1)


def test_it_fails_if_the_agent_dies(host, editor):
    view = editor.create("claude")
    editor.play(view, later(["working", True], ["wait", "die"], ["exit", 3]))
    host.open_gate("wake")
    own = own_turn(view)
    host.open_gate("die")
    assert view.ended(own["id"])["error"]["code"] == "agentExited"


def test_the_rounds_of_a_loop_share_one_turn(host, editor):
    view = editor.create("codex")
    editor.play(view, later(*[["work", [["say", "r"]]]] * 3))
    host.open_gate("wake")
    view.ended(own_turn(view)["id"])
    assert (view.text(), len(view.turns)) == ("rrr", 2)


def test_a_turn_lasts_until_the_agent_rests(host, editor):
    view = editor.create("claude")
    turn = editor.start(view, ["working", True], CALL, later(DONE, ["say", "more"], ["working", False]))
    host.at_gate("wake")
    assert editor.ask("thread/get", view)["thread"]["status"] == "running"
    host.open_gate("wake")
    view.ended(turn)
    assert (view.text(turn), len(view.turns)) == ("more", 1)


def test_without_a_signal_a_call_opens_a_turn_and_late_text_does_not(host, editor):
    view = editor.create()
    first = editor.play(view, later(["say", "late"], CALL, DONE))
    host.open_gate("wake")
    own = own_turn(view)
    until(lambda: [call["status"] for call in view.of("toolCall", own["id"])] == ["completed"], "the call")
    host.clock.advance(QUIET_SECONDS)
    assert (view.ended(own["id"])["status"], view.text(first["id"])) == ("completed", "late")


def test_it_has_the_approval_of_the_turn_that_began_the_job(host, editor):
    view = editor.create("claude")
    view.ended(editor.start(view, ["jobs", "build"], approve="all"))
    editor.play(view, later(["jobs"], ["work", [CALL, ["ask", "c"]]]))
    host.open_gate("wake")
    assert view.ended(own_turn(view)["id"])["approve"] == "all"
    assert host.log(permission="c")[0]["outcome"]["optionId"] == "yes"


def test_work_that_begins_as_a_prompt_is_about_to_run_goes_into_that_turn(host, editor):
    host.faults(set_mode="gate")
    view = editor.create("claude")
    editor.play(view, later(["work", [["say", "woke "]]]))
    editor.begin("threadhost/thread/configure", {"threadId": view.id, "mode": "plan"})
    second = editor.start(view, ["say", "asked"])
    host.at_gate("set_mode")
    host.open_gate("wake")
    until(lambda: view.text(second), "the wake-up")
    host.open_gate("set_mode")
    view.ended(second)
    assert (view.text(second), len(view.turns)) == ("woke asked", 2)


def test_a_job_holds_off_the_idle_release_up_to_a_limit(host, editor):
    host.configure(idle=100, background=1000)
    view = editor.create("claude")
    editor.play(view, ["jobs", "build"])
    assert view.thread["background"] == [{"id": "build", "description": "build"}]
    host.clock.expire(100)
    host.clock.wait_for_timer(100)
    assert "background" in editor.ask("thread/get", view)["thread"]
    host.clock.advance(1000)
    assert "timeouts.background: build" in until(lambda: notices(view, "jobsKilled"), "the notice")[0]
    assert "background" not in view.thread


@pytest.mark.parametrize("how", ["release", "stop"])
def test_whatever_ends_a_job_says_so(host, editor, how):
    view = editor.create("claude")
    editor.play(view, ["jobs", "build"])
    if how == "release":
        assert editor.ask("thread/release", view) == {"released": True}
        assert not host.agent_alive(host.prompts()[0]["pid"])
    else:
        host.stop()
    view = host.editor().watch(view.id)
    assert (len(notices(view, "jobsKilled")), "background" in view.thread) == (1, False)


@pytest.mark.processes
def test_the_next_host_says_that_a_killed_ones_jobs_are_gone(host, editor):
    view = editor.create("claude")
    editor.play(view, ["jobs", "build"])
    host.crash()
    view = host.editor().watch(view.id)
    assert ("the host ended" in notices(view, "jobsKilled")[0], "background" in view.thread) == (True, False)


def test_a_job_with_no_process_cannot_be_stopped_and_a_busy_thread_not_released(host, editor):
    view = editor.create("claude")
    editor.start(view, ["jobs", "build"], ["gate", "never"])
    host.at_gate("never")
    assert (
        "threadhost release" in editor.error("threadhost/job/stop", {"threadId": view.id, "jobId": "build"})["message"]
    )
    assert editor.ask("job/stop", view, jobId="other") == {"stopped": False}
    assert editor.error("threadhost/thread/release", {"threadId": view.id})["data"]["code"] == "refused"


def test_a_command_that_codex_leaves_running_is_a_job_whose_writes_have_a_turn(host, editor):
    subprocess.run(["git", "init", "-q"], cwd=host.workspace, check=True)
    view = editor.create("codex")
    command = {"toolCallId": "c", "title": "make", "status": "in_progress", "rawInput": {"command": "make"}}
    editor.play(view, ["work", [["update", "tool_call", command]]], later(["disk", "built", "x"], DONE))
    assert ([job["description"] for job in view.thread["background"]], view.of("toolCall")[0]["status"]) == (
        ["make"],
        "running",
    )
    host.open_gate("wake")
    assert view.ended(own_turn(view)["id"])["changedFiles"] == 1
    assert ("background" in view.thread, view.of("toolCall")[0]["status"]) == (False, "completed")


def test_a_subagent_is_nested_and_keeps_its_turn_open(host, editor):
    view, zed = editor.create("codex"), host.acp_editor()
    zed.load(view.id)
    task = {"recipientSessionId": "kid", "content": [{"type": "text", "text": "look around"}]}

    def says(text):
        return ["child_update", "kid", "agent_message_chunk", {"content": {"type": "text", "text": text}}]

    begin = [subagent({"state": "running"}), ["update", "session_message", task]]
    rest = later(["child_update", "kid", *CALL[1:]], subagent({"state": "idle", "stopReason": "end_turn"}))
    turn = editor.start(view, *begin, says("a"), ["say", "1"], says("b"), ["say", "2"], rest)
    host.at_gate("wake")
    assert editor.ask("thread/get", view)["thread"]["status"] == "running"
    host.open_gate("wake")
    view.ended(turn)
    parent, call = view.of("toolCall")
    assert (parent["title"], parent["subagent"], parent["status"]) == ("look around", True, "completed")
    assert [(it["text"], it["parentId"]) for it in view.of("subagentMessage")] == [("ab", parent["id"])]
    assert (call["parentId"], [it["text"] for it in view.of("message")]) == (parent["id"], ["12"])
    until(lambda: "↳ deploy" in [it["title"] for it in zed.of("tool_call")], "the call in Zed")
    assert (
        zed.text(),
        [it for it in zed.of("tool_call_update") if "content" in it][-1]["content"][0]["content"]["text"],
    ) == ("12", "ab")


def test_a_question_that_is_not_waited_for_outlives_its_turn(host, editor):
    view = editor.create("codex")
    form = {"message": "Which?", "requestedSchema": {}, "_meta": {"codex": {"delivery": "async"}}}
    editor.play(view, ["begin_request", "elicitation/create", form])
    assert editor.ask("question/respond", view, entryId=view.of("question")[0]["id"], action="accept")["accepted"]
    assert until(lambda: host.log(asked="elicitation/create"), "the answer")[0]["reply"]["result"]["action"] == "accept"


def test_a_link_closes_when_the_agent_says_that_it_was_followed(host, editor):
    view, zed = editor.create(), host.acp_editor(elicitation={"url": {}})
    zed.load(view.id)
    link = {"mode": "url", "url": "https://example.com", "message": "Log in", "elicitationId": "l"}
    done = ["notify", "elicitation/complete", {"elicitationId": "l"}]
    editor.play(view, ["begin_request", "elicitation/create", link], done)
    assert (view.of("question")[0]["status"], view.of("question")[0]["completed"]) == ("answered", True)
    until(lambda: "elicitation/complete" in [it["method"] for it in zed.notifications], "the word in Zed")


def test_a_login_link_from_before_any_prompt_shows_in_the_first_turn(host, editor):
    host.faults(new="login_link")
    view = editor.create()
    editor.ask("thread/prepare", view, wait=True)
    turn = editor.play(view)
    assert [(it["turnId"], it["status"]) for it in view.of("question")] == [(turn["id"], "pending")]
