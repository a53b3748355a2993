"""What agents do beyond prompt and reply: steering, their own turns, subagents, jobs, retries and limits."""

import pytest

from editors.neovim.driver import tool_call
from support.scripted.turn import OPTIONS
from support.scripts import script
from support.waiting import until

SUBAGENT = [
    ["update", "subagent_update", {"sessionId": "kid", "state": {"state": "running"}}],
    ["update", "session_message", {"recipientSessionId": "kid", "content": [{"type": "text", "text": "Look around"}]}],
]
IDLE = ["update", "subagent_update", {"sessionId": "kid", "state": {"state": "idle"}}]


def test_sending_during_a_turn_steers_it_and_another_key_queues(host, nvim):
    host.faults(steering=True)
    nvim.enter("new claude")
    nvim.start(["say", "First."], ["gate", "g"])
    nvim.shows("\nFirst.")
    steer = script(["say", "Joined."])
    nvim.keys(f"i{steer}<C-s>")
    nvim.shows("## You, during the turn")
    nvim.keys("iLater<C-q>")
    nvim.shows("## You (queued)\n\nLater")
    host.open_gate("g")
    nvim.shows(f"First.\n\n## You, during the turn\n\n{steer}\n\n## claude\n\nJoined.\n\n## You")


def test_a_message_that_cannot_join_is_queued_and_the_user_is_told(host, nvim):
    nvim.enter()
    nvim.start(["gate", "g"])
    host.at_gate("g")
    until(lambda: nvim.status() == "plain: running", "Neovim to see the turn")
    nvim.command("Threadhost steer More")
    nvim.notified("Queued")
    nvim.shows("## You (queued)\n\nMore")


@pytest.mark.parametrize("how", ["key", "choice", "command"])
def test_a_denial_carries_a_reason(nvim, how):
    nvim.enter()
    nvim.start(tool_call("c", "Deploy"), ["ask", "c"])
    nvim.point_at("3. Reject, and say why")
    if how == "command":
        nvim.command("Threadhost deny Not today")
    else:
        nvim.keys("gD" if how == "key" else "<CR>")
        nvim.type_answer("Not today")
    nvim.shows('» Reject ("Not today"): Deploy')


def test_a_job_is_listed_and_its_end_wakes_the_agent(host, nvim):
    nvim.enter("new claude")
    nvim.play(["jobs", "build"], ["after", [["wait", "wake"], ["jobs"], ["work", [["say", "Built."]]]]])
    nvim.shows("● In the background: build")
    assert nvim.status() == "claude: idle, 1 job"
    host.open_gate("wake")
    nvim.ended(2)
    assert nvim.conversation().endswith("\n## claude went on by itself\n\nBuilt.")


def test_a_job_that_cannot_be_stopped_ends_when_the_agent_is_released(host, nvim):
    nvim.enter("new claude")
    nvim.play(["jobs", "build", "serve"])
    nvim.point_at("● In the background: build")
    nvim.keys("<CR>")
    nvim.choose("Stop it")
    nvim.notified("This job has no process of its own")
    nvim.command("Threadhost release")
    nvim.choose("Release")
    nvim.notified("The agent has ended")
    until(lambda: "●" not in nvim.conversation(), "the jobs to go")


def test_a_subagent_s_work_stands_under_its_call(host, nvim):
    def says(text):
        return ["child_update", "kid", "agent_message_chunk", {"content": {"type": "text", "text": text}}]

    call = ["child_update", "kid", *tool_call("c", "Read", status="completed", rawInput="a.py")[1:]]
    nvim.enter("new codex")
    nvim.start(*SUBAGENT, says("It is\n"), ["say", "Mean"], ["gate", "g"], says("here."), call, ["say", "while."], IDLE)
    nvim.shows("● Subagent: Look around")
    nvim.shows("\n  It is\n\nMean")
    host.open_gate("g")
    nvim.ended(1)
    assert nvim.conversation().endswith("\n  It is\n  here.\n\n  ✓ Read\n  ```\n  a.py\n  ```\n\nMeanwhile.")


def test_a_subagent_s_approval_waits_at_the_end_and_moves_under_it_once_answered(nvim):
    call = ["child_update", "kid", *tool_call("b", "Read")[1:]]
    ask = {"sessionId": "kid", "toolCall": {"toolCallId": "b"}, "options": OPTIONS}
    nvim.enter("new codex")
    nvim.start(*SUBAGENT, call, ["say", "Between."], ["request", "session/request_permission", ask], IDLE)
    nvim.shows("\nBetween.\n\n? Read\nAsked by the subagent: Look around\n1. Allow")
    nvim.keys("ga")
    nvim.ended(1)
    assert nvim.conversation().endswith(" Read\n  » Allow: Read\n\nBetween.")


def test_a_retry_shows_while_it_lasts_and_a_failure_folds_its_detail(host, nvim):
    retry = {"subtype": "api_retry", "attempt": 2, "max_retries": 5, "error_status": 529, "error": "busy"}
    nvim.enter("new claude")
    nvim.start(["raw", retry], ["gate", "g"], ["fail", -32603, 'API Error: 529 {"error": {"message": "Overloaded"}}'])
    nvim.shows("↻ Retrying (2 of 5): busy")
    assert nvim.status() == "claude: retrying (2 of 5)"
    host.open_gate("g")
    nvim.shows("◇ Details")
    nvim.point_at('{"error"')
    assert nvim.lua("vim.fn.getline(vim.fn.foldclosed('.'))") == "◇ Details"
    assert "↻" not in nvim.conversation()


def test_after_a_usage_limit_the_user_goes_on_later_now_or_not_at_all(host, nvim):
    reset = ["update", "usage_update", {"_meta": {"_claude/rateLimit": {"status": "rejected", "resetsAt": 4e9}}}]
    nvim.enter("new claude")
    nvim.play(reset, ["fail", -32603, "Resets 3pm"])
    nvim.point_at("→ Go on at")
    assert nvim.status() == "claude: usage limit"
    nvim.keys("<CR>")
    nvim.shows("the thread goes on at")
    assert nvim.thread()["hold"]["continueAt"] == 4e9
    nvim.point_at("→ Go on now")
    nvim.keys("<CR>")
    nvim.ended(2)
    nvim.point_at("→ Do not go on")
    nvim.keys("<CR>")
    until(lambda: "hold" not in nvim.thread(), "the hold to end")
