"""Steers, reasons, plans, an agent's own turns, jobs, failures and limits."""

from support.scripts import script

CALL = ["update", "tool_call", {"toolCallId": "c", "title": "deploy"}]


def test_enter_steers_the_running_turn(host, chat):
    host.faults(steering=True)
    window = chat(script(["gate", "g"], ["say", "ab", 3]))
    window.shows("Type to steer")
    host.at_gate("g")
    window.enter(script(["say", "cd", 3]))
    window.wait(lambda: host.log("steered"), "the steer")
    host.open_gate("g")
    window.shows("cdcdcd")
    assert len(host.prompts()) == window.text.count('> @script [["say", "cd"') == 1


def test_a_steer_that_cannot_join_is_said_to_be_queued(host, chat):
    window = chat(script(["gate", "g"]))
    window.shows("plain is working")
    window.enter("later")
    window.shows("so it is queued")
    window.shows("Queued: later")


def test_a_plan_is_rendered_once_and_refused_with_a_reason(host, editor, chat):
    text = "# Steps\n\nMove **every** file"
    plan = {"toolCallId": "c", "title": "Ready?", "kind": "switch_mode", "rawInput": {"plan": text}}
    failed = ["update", "tool_call_update", {"toolCallId": "c", "status": "failed"}]
    editor.start(view := editor.create(), ["update", "tool_call", plan], ["ask", "c"], failed)
    window = chat("-t", view.id)
    window.shows("1 Allow")
    window.enter(reason := script(["say", "cd", 3]))
    window.shows("cdcdcd")
    assert view.of("permission")[0]["reason"] == reason
    assert window.text.count("Move every file") == 1
    assert "→ Reject: @script" in window.text


def test_a_woken_agent_has_a_turn_and_its_job_is_listed(host, chat):
    woken = [["wait", "g"], ["work", [CALL, ["say", "ab", 3], ["gate", "never"]]]]
    window = chat("-a", "claude", script(["work", [["jobs", "npm test"]]], ["after", woken]))
    window.shows("· 1 job")
    window.hides("is working")
    window.enter("/jobs")
    window.shows("Stop which background job?\n  1 npm test")
    window.type("\x1b")
    window.hides("Stop which")
    host.open_gate("g")
    window.shows("the agent went on by itself")
    window.shows("ababab")
    window.type("\x1b")
    window.shows("The turn was cancelled.")


def test_a_failure_keeps_its_detail_folded(host, chat):
    window = chat(script(["stderr", "xy", 3], ["stderr", "\nlast words\n"], ["exit", 3]))
    window.shows("Ctrl-O shows the details.")
    assert "xyxyxy" not in window.text
    window.type("\x0f")
    window.shows("xyxyxy")


def test_a_usage_limit_holds_the_queue_until_the_person_goes_on(host, chat):
    limit = {"message": "You've hit your usage limit. Try again at Dec 27th, 2096 3:45 PM."}
    fail = ["fail", -32603, "Internal error", limit | {"codexErrorInfo": "usageLimitExceeded"}]
    window = chat("-a", "codex", script(["say", "half"], ["gate", "g"], fail))
    window.shows("codex is working")
    window.enter(script(["say", "cd", 3]), "\t")
    window.shows("Queued: @script")
    host.open_gate("g")
    window.shows("Held by a usage limit until")
    window.enter("/continue")
    window.shows("Hand over to plain")
    window.enter("2")
    window.shows("Going on at")
    window.enter("/continue")
    window.shows("1 Go on now")
    window.enter("1")
    window.shows("cdcdcd")


def test_a_commands_output_and_a_retry_show_while_they_last(host, chat):
    call = {"toolCallId": "c", "title": "make", "kind": "execute", "status": "in_progress"}
    output = {"toolCallId": "c", "_meta": {"terminal_output_delta": {"terminal_id": "c", "data": "one\ntwo\n"}}}
    retry = {"subtype": "api_retry", "attempt": 2, "max_retries": 10, "error_status": 529, "error": "overloaded"}
    steps = [["update", "tool_call", call], ["update", "tool_call_update", output], ["raw", retry], ["gate", "g"]]
    window = chat("-a", "claude", script(*steps))
    window.shows(" make\n  one\n  two\n")
    window.shows("claude is retrying, attempt 2 of 10")
    host.open_gate("g")
    window.hides("is retrying")
