"""How subagents, steers, plans, retries and limits are printed, with no host."""

import io

import click

from threadhost.cli import summaries
from threadhost.cli.live import dialogs
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.screen import Screen
from threadhost.cli.view import View

THREAD = {"id": "abcdefgh1", "agent": "claude", "cwd": "/w", "status": "running"}
TURN = {"id": "t", "index": 0, "origin": "agent", "prompt": [], "status": "running"}
OPTIONS = [
    {"optionId": "ok", "name": "Yes", "kind": "allow_once"},
    {"optionId": "no", "name": "No", "kind": "reject_once"},
]


def entry(index, kind, parent=None, **fields):
    made = {"id": f"e{index}", "index": index, "turnId": "t", "kind": kind, **fields}
    return {"type": "entry", "entry": made | ({} if parent is None else {"parentId": f"e{parent}"})}


def call(index, title, status="completed", parent=None, **fields):
    return entry(index, "toolCall", parent, title=title, status=status, **fields)


def printed(*batches, turn=TURN, then=lambda printer: None):
    out = io.StringIO()
    view = View({"seq": 0, "thread": THREAD, "turns": [turn], "entries": [], "hasMore": False})
    printer = ThreadPrinter(view, Screen(out, out), lambda turn: True, prompts=False)
    for events in batches:
        view.apply({"seq": 1, "events": events})
        printer.tell(answering=True)
        then(printer)
    heading, *lines = out.getvalue().splitlines()
    assert heading == "Turn 1: the agent went on by itself"
    return lines


SIDE_BY_SIDE = [
    call(0, "A", "running", subagent=True),
    call(1, "B", "running", subagent=True),
    call(2, "read a", parent=0),
    entry(3, "subagentMessage", 1, text="from \x1b"),
    entry(4, "subagentMessage", 0, text="from A"),
    {"type": "append", "entryId": "e3", "text": "B\nand more"},
    call(1, "B", "failed", subagent=True),
    call(0, "A", subagent=True),
]


def test_subagents_that_work_side_by_side_are_told_apart_live():
    assert printed(*([event] for event in SIDE_BY_SIDE)) == [
        *("◆ A (subagent)", "◆ B (subagent)"),
        *("◆ A (subagent)", "│ ✓ read a"),
        *("◆ B (subagent)", "│ from ␛B", "│ and more", "✗ B (failed)"),
        *("◆ A (subagent)", "│ from A", "✓ A"),
    ]


def test_afterwards_each_subagents_work_stands_together():
    events = [
        call(0, "A", subagent=True),
        call(1, "own"),
        call(2, "B", parent=0, subagent=True),
        call(3, "x", parent=2),
    ]
    assert printed(events) == ["◆ A (subagent)", "│ ◆ B (subagent)", "│ │ ✓ x", "│ ✓ B", "✓ A", "✓ own"]


def test_what_a_woken_agent_says_before_its_turn_has_started_is_printed():
    batches = [entry(0, "message", text="awake")], [{"type": "turn", "turn": TURN}]
    assert printed(*batches, turn=TURN | {"status": "queued"}) == ["awake"]


def test_a_steer_a_reason_and_each_retry_are_printed_once():
    steer = entry(0, "steer", prompt=[{"type": "text", "text": "use tabs"}])
    refusal = entry(1, "permission", title="rm", status="answered", options=OPTIONS, optionId="no", reason="keep it")
    retry = {"type": "thread", "thread": THREAD | {"retry": {"reason": "overloaded", "attempt": 2, "maxAttempts": 9}}}
    lines = printed([steer], [refusal], [retry], [retry])
    assert lines == ["> use tabs", "? rm (No: keep it)", "claude is retrying, attempt 2 of 9: overloaded"]


def test_a_plan_is_printed_once_whether_or_not_a_person_is_asked():
    plan = {"toolKind": "switch_mode", "input": {"plan": "# Steps"}}
    content = [{"type": "content", "content": {"type": "text", "text": "# Steps"}}]
    asked = entry(1, "permission", title="Ready?", status="pending", toolCallId="e0", content=content)

    def ask(printer):
        for pending in printer.view.unfinished("permission"):
            printer.put_to_person(pending)

    settled = {"type": "entry", "entry": asked["entry"] | {"status": "answered"}}
    lines = printed([call(0, "Ready?", "pending", **plan), asked], [settled, call(0, "Ready?", **plan)], then=ask)
    assert lines == ["", "# Steps", "? Ready?", "✓ Ready?"]
    assert printed([call(0, "Ready?", "failed", **plan)]) == ["# Steps", "✗ Ready? (failed)"]


def test_a_hold_offers_the_reset_only_if_it_is_known():
    texts = [
        click.unstyle("\n".join(summaries.hold(THREAD | {"hold": it}))) for it in ({"retryAt": 5}, {"turnId": "t"})
    ]
    assert ["continue abcdefgh --at reset" in text for text in texts] == [True, False]


def test_a_refusal_takes_a_reason_and_an_approval_can_be_saved():
    def answer(*lines):
        left = list(lines)
        return dialogs.permission({"options": OPTIONS, "commandRules": ["ls *"]}, lambda text: left.pop(0))

    assert answer("y but carefully", "No, use the other one") == {"optionId": "no", "reason": "use the other one"}
    assert answer("3") == {"optionId": "ok", "saveRules": True}
