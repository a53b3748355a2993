"""Which turns a file's records make, and who is said to have typed them."""

import pytest

from support.transcripts import ClaudeFile, CodexFile, adopt, conversation, notices, shows, turns
from support.waiting import until

TASK = "<task-notification>\n<summary>The build ended</summary>\n</task-notification>\nRead the output file: b.out"


@pytest.fixture
def claude(host):
    return ClaudeFile(host.root, host.workspace)


def statuses(view):
    return [turn["status"] for turn in turns(view)]


def test_a_prompt_that_is_only_in_the_queue_follows_the_call_that_it_waited_for(editor, claude):
    with claude.held():
        claude.prompt("test")
        call = claude.call("Bash", {"command": "make"})
        claude.queue("enqueue", "not the slow ones")
        claude.queue("remove")
        view = adopt(editor, "claude", claude.id)
        claude.result(call, "ok")
        claude.finish("done")
        shows(view, ["test", "make"], ["not the slow ones", "done"])
    assert statuses(view) == ["completed", "completed"]
    assert view.of("toolCall")[0]["status"] == "completed"


QUEUES = {
    "several at once": ([("enqueue", "a"), ("enqueue", "b"), ("remove",), ("remove",)], ["a", "b"]),
    "taken back to edit": ([("enqueue", "a"), ("popAll", "a"), ("enqueue", "b"), ("remove",)], ["b"]),
    "behind a command": ([("enqueue", "/model"), ("enqueue", TASK), ("enqueue", "a"), ("remove",)], ["a"]),
    "named": ([("enqueue", "a"), ("enqueue", "b"), ("remove", "b")], ["b"]),
    "a notification": ([("enqueue", TASK), ("remove",)], []),
    "never sent": ([("enqueue", "a")], []),
    "its own turn": ([("enqueue", "a"), ("dequeue",), ("user", "a")], ["a"]),
    "attached after": ([("enqueue", "a"), ("remove",), ("attachment", "a")], ["a"]),
    "attached before": ([("enqueue", "a"), ("attachment", "a"), ("remove",)], ["a"]),
    "lost with a process": ([("enqueue", "a"), ("user", "b"), ("enqueue", "c"), ("remove",)], ["b", "c"]),
}


@pytest.mark.parametrize("case", QUEUES)
def test_each_prompt_that_claude_took_from_its_queue_comes_once(editor, claude, case):
    steps, expected = QUEUES[case]
    claude.prompt("go")
    for operation, *text in steps:
        if operation == "attachment":
            claude.record("attachment", attachment={"type": "queued_command", "prompt": text[0]})
        elif operation == "user":
            claude.prompt(*text)
        else:
            claude.queue(operation, *text)
    claude.finish("done")
    assert [turn[0] for turn in conversation(adopt(editor, "claude", claude.id))] == ["go", *expected]


def test_a_taken_prompt_is_kept_when_claude_ends_before_it_answers(editor, claude):
    claude.prompt("go")
    claude.queue("enqueue", "stop")
    claude.queue("remove")
    shows(adopt(editor, "claude", claude.id), ["go"], ["stop"])


@pytest.mark.parametrize(
    ("text", "fields"),
    [(TASK, {}), ('<teammate-message id="a">hi</teammate-message>', {}), ("hi", {"origin": {"kind": "peer"}})],
)
def test_what_claude_does_on_a_notification_is_a_turn_with_no_prompt(editor, claude, text, fields):
    claude.turn("build", "started").prompt(text, **fields)
    claude.finish("built")
    claude.prompt(text, **fields)
    view = adopt(editor, "claude", claude.turn("thanks", "ok").id)
    shows(view, ["build", "started"], ["", "built"], ["thanks", "ok"])
    assert notices(view) == ["agentWoken"]
    assert ("The build ended" in view.of("notice")[0]["text"]) == (text == TASK)


def test_a_hook_that_stops_a_prompt_says_so_in_its_turn(editor, claude):
    claude.prompt("push")
    claude.prompt("Operation stopped by hook: locked")
    view = adopt(editor, "claude", claude.id)
    assert (conversation(view), statuses(view), notices(view)) == ([["push"]], ["cancelled"], ["hookStopped"])


def test_commands_are_one_completed_turn_each(editor, claude):
    for prompt_id in "pq":
        claude.prompt("/compact", promptId=prompt_id)
        claude.record("system", subtype="compact_boundary")
        claude.prompt("<command-name>/compact</command-name><command-args></command-args>", promptId=prompt_id)
        claude.prompt("<local-command-stdout></local-command-stdout>", promptId=prompt_id)
    claude.prompt("<bash-input>touch a</bash-input>")
    claude.prompt("<bash-stdout></bash-stdout><bash-stderr></bash-stderr>")
    view = adopt(editor, "claude", claude.id)
    assert (conversation(view), statuses(view)) == ([["/compact"], ["/compact"], ["!touch a"]], ["completed"] * 3)


def test_titles_are_what_the_user_asked_for(host, editor, claude):
    claude.prompt("<bash-input>pwd</bash-input>")
    claude.prompt(TASK)
    claude.prompt("Implement the following plan:\n\n# Feed the owls", planContent="# Feed the owls\n\nFirst…")
    codex = CodexFile(host.root, host.workspace).turn("<skill>x</skill>\ncount owls", "3")
    (host.root / ".codex/session_index.jsonl").write_text(f'{{"id": "{codex.id}", "thread_name": "<skill>x"}}\n')
    titles = [adopt(editor, file.agent, file.id).thread["title"] for file in (claude, codex)]
    assert titles == ["Feed the owls", "count owls"]


def test_records_that_a_thread_never_had_stay_out_when_its_file_is_read_again(editor, claude):
    """As for a thread of a release that passed over them."""
    claude.prompt("go", timestamp="2026-01-01T00:00:00Z")
    head = claude.path.read_bytes()
    claude.queue("enqueue", "typed", timestamp="2026-01-01T00:00:01Z")
    claude.queue("remove")
    claude.prompt(TASK, timestamp="2026-01-01T00:00:02Z")
    middle = claude.path.read_bytes()
    claude.path.write_bytes(head)
    claude.finish("done")
    view = adopt(editor, "claude", claude.id)
    claude.path.write_bytes(middle + claude.path.read_bytes().removeprefix(head))
    claude.turn("next", "ok")
    until(lambda: len(view.turns) > 1, "the next turn")
    shows(view, ["go", "done"], ["next", "ok"])
