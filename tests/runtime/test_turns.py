"""The queue: order, repeats, cancels and interrupts, and where late output belongs."""

import json

from support.scripts import script
from support.waiting import until
from threadhost.rpc.framing import HeaderFramer


def test_the_same_turn_id_runs_once(editor):
    view = editor.create()
    assert [editor.start(view, ["say", "once"], turnId="t1") for _ in range(2)] == ["t1", "t1"]
    view.ended("t1")
    editor.start(view, ["say", "again"], turnId="t1")
    editor.play(view, ["say", "."])
    assert view.text() == "once."


def test_a_cancelled_queued_turn_never_runs(host, editor):
    view = editor.create()
    turns = [editor.start(view, ["gate", "a"], ["say", word]) for word in "123"]
    assert editor.cancel(view, turns[1])
    host.open_gate("a")
    assert [view.ended(turn)["status"] for turn in turns] == ["completed", "cancelled", "completed"]
    assert view.text() == "13"
    assert "startedAt" not in view.turns[turns[1]]
    assert not editor.cancel(view, turns[0])


def test_an_interrupt_waits_for_the_cancel_to_be_answered(host, editor):
    view = editor.create()
    old = editor.start(view, ["say", "old "], ["on_cancel", [["gate", "a"], ["say", "tail"]]])
    until(view.text, "the first text")
    new = editor.start(view, ["say", "new"], interrupt=True)
    host.at_gate("a")
    assert len(host.prompts()) == 1
    host.open_gate("a")
    assert view.ended(new)["status"] == "completed"
    assert (view.turns[old]["status"], view.text(old), view.text(new)) == ("cancelled", "old tail", "new")
    assert view.endings == [old, new]


def test_an_interrupt_during_the_start_loses_neither_message(host, editor):
    host.faults(start="gate")
    view = editor.create()
    first = editor.start(view, ["say", "first message"])
    host.at_gate("start")
    second = editor.start(view, ["say", "second message"], interrupt=True)
    assert view.ended(first)["status"] == "cancelled"
    host.open_gate("start")
    assert view.ended(second)["status"] == "completed"
    editor.play(view, ["say", "third message"])
    together, later = [json.dumps(prompt["params"]["prompt"]) for prompt in host.prompts()]
    assert together.index("first message") < together.index("second message")
    assert "first message" not in later
    assert len(host.log(method="initialize")) == 1


def test_a_cancel_during_the_start_takes_the_prompt_back_at_once(host, editor):
    host.faults(start="gate")
    view = editor.create()
    turn = editor.start(view, ["say", "never mind"])
    host.at_gate("start")
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    host.open_gate("start")
    editor.play(view, ["say", "this"])
    assert "never mind" not in json.dumps(host.prompts())


def test_a_cancel_that_codex_misses_is_repeated(host, editor):
    host.faults(missed_cancels=2)
    view = editor.create("codex")
    turn = editor.start(view, ["gate", "never"])
    host.at_gate("never")
    editor.cancel(view, turn)
    assert view.ended(turn)["status"] == "cancelled"
    assert host.log(answered="cancelled")
    assert view.of("notice") == []


def test_output_within_the_settle_time_comes_before_the_end(host, editor):
    host.configure(settle=3)
    view = editor.create()
    turn = editor.start(view, ["say", "half "], ["after", [["gate", "a"], ["say", "and half"]]])
    host.at_gate("a")
    host.clock.wait_for_timer(3)
    host.open_gate("a")
    until(lambda: view.text(turn) == "half and half", "the late output")
    assert view.turns[turn]["status"] == "running"
    host.clock.advance(3)
    view.ended(turn)
    assert view.text(turn) == "half and half"


def test_output_after_the_end_stays_with_its_turn_and_does_not_end_it_again(host, editor):
    view = editor.create()
    turn = editor.play(view, ["say", "answer"], ["after", [["gate", "a"], ["say", " and more"]]])["id"]
    host.open_gate("a")
    until(lambda: view.text(turn) == "answer and more", "the late output")
    after = editor.play(view, ["say", "next"])["id"]
    assert (view.text(after), view.endings) == ("next", [turn, after])


def test_an_agent_that_never_answers_shows_its_silence_and_can_be_cancelled(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "a"], ["sleep", 1.1], ["say", "whole answer"], ["gate", "never"])
    host.at_gate("a")
    began = editor.ask("thread/get", view)["thread"]["lastActivityAt"]
    host.open_gate("a")
    host.at_gate("never")
    until(lambda: view.thread["lastActivityAt"] > began, "the time of the last output")
    assert view.thread["status"] == "running"
    editor.cancel(view, turn)
    assert (view.ended(turn)["status"], view.text()) == ("cancelled", "whole answer")


def test_the_title_is_the_prompts_then_the_agents_unless_the_user_gave_one(editor):
    view = editor.create()
    retitle = ["update", "session_info_update", {"title": "From the agent"}]
    prompt = [{"type": "text", "text": "\n Explain   this\n" + script(["say", "a"])}]
    view.ended(editor.ask("turn/start", view, prompt=prompt)["turnId"])
    assert view.thread["title"] == "Explain this"
    editor.play(view, retitle)
    assert view.thread["title"] == "From the agent"
    editor.ask("thread/configure", view, title="Mine")
    editor.play(view, retitle)
    assert view.thread["title"] == "Mine"


def test_a_title_that_only_repeats_a_hand_over_is_not_taken(host, editor):
    editor.play(parent := editor.create(), ["say", "a"])
    view = editor.watch(editor.ask("thread/fork", parent, agent="codex")["thread"]["id"])
    editor.play(view, ["say", "b"])
    title, first_words = view.thread["title"], host.prompts()[-1]["params"]["prompt"][0]["text"][:80]
    editor.play(view, ["update", "session_info_update", {"title": first_words}])
    assert view.thread["title"] == title


def test_deleting_a_running_thread_ends_its_turn_and_its_agent(host, editor):
    view = editor.create()
    turn = editor.start(view, ["gate", "never"])
    host.at_gate("never")
    editor.ask("thread/delete", view)
    assert view.turns[turn]["status"] == "cancelled"
    assert editor.got("threadhost/thread/changed")[-1] == {"threadId": view.id, "deleted": True}
    assert editor.error("threadhost/thread/subscribe", {"threadId": view.id})["data"]["code"] == "notFound"
    until(lambda: not host.agent_alive(host.prompts()[0]["pid"]), "the agent to end")


def test_an_interrupt_in_the_same_read_as_the_prompt_still_interrupts(host, editor):
    view = editor.create()
    turns = [("a", ["gate", "never"], False), ("b", ["say", "second"], True)]
    bodies = [
        {
            "threadId": view.id,
            "turnId": name,
            "prompt": [{"type": "text", "text": script(step)}],
            "interrupt": interrupt,
        }
        for name, step, interrupt in turns
    ]
    requests = [{"id": body["turnId"], "method": "threadhost/turn/start", "params": body} for body in bodies]
    editor.process.stdin.write(b"".join(HeaderFramer.frame(json.dumps(request).encode()) for request in requests))
    editor.process.stdin.flush()
    assert [view.ended(name)["status"] for name in "ab"] == ["cancelled", "completed"]
    assert "never" in json.dumps(host.prompts()[0])


def test_a_failed_turn_settles_too(host, editor):
    host.configure(settle=3)
    view = editor.create()
    failing = editor.start(view, ["after", [["gate", "a"], ["say", "tail"]]], ["fail", -32603, "no"])
    editor.start(view, ["gate", "never"])
    host.at_gate("a")
    host.clock.wait_for_timer(3)
    host.open_gate("a")
    until(lambda: view.text(failing), "the late output")
    assert view.turns[failing]["status"] == "running"
    host.clock.advance(3)
    assert (view.ended(failing)["status"], view.text(failing)) == ("failed", "tail")
