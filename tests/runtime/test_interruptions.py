"""Going on with an unattended turn after the host has ended in it."""

import json

from support.scripts import script
from support.waiting import until


def switch_on(host):
    config = host.home / "config.toml"
    host.write_config(f"continue_interrupted = true\n{config.read_text()}")


def interrupt(host, *queued, attended=False):
    """Returns the id of a thread whose first turn the host ended in."""
    terminal = host.editor(origin="cli", attended=attended)
    view = terminal.create()
    terminal.start(view, ["say", "begun"], ["gate", "never"], approve="reads")
    until(lambda: view.of("message"), "its first words")
    for steps in queued:
        terminal.start(view, steps)
    host.stop()
    return view.id


def test_it_goes_on_in_the_same_session_with_the_same_approvals_and_is_told_why(host):
    switch_on(host)
    thread = interrupt(host)
    view = host.editor().watch(thread)
    turn = view.ended("continues-turn-0")
    assert (turn["status"], turn["approve"], turn["attended"]) == ("completed", "reads", False)
    first, second = (prompt["params"] for prompt in host.prompts())
    assert first["sessionId"] == second["sessionId"]
    assert "was restarted" in json.dumps(second)
    assert [notice["code"] for notice in view.of("notice")] == ["continued"]
    until(lambda: view.thread.get("attention") == "completed", "the new ending to be the news")


def test_it_is_off_by_default(host):
    thread = interrupt(host)
    assert len(host.editor().watch(thread).turns) == 1


def test_an_attended_turn_is_left_to_its_person(host):
    switch_on(host)
    thread = interrupt(host, attended=True)
    assert len(host.editor().watch(thread).turns) == 1


def test_a_queued_prompt_takes_the_note_with_it(host):
    switch_on(host)
    interrupt(host, ["say", "next"])
    host.editor()
    second = until(lambda: host.prompts()[1:], "the queued turn")[0]["params"]
    assert "was restarted" in json.dumps(second)
    assert second["prompt"][-1]["text"] == script(["say", "next"])


def test_it_gives_up_after_three_times_and_says_so_once(host):
    switch_on(host)
    thread = interrupt(host)
    host.faults(load="missing", new="stall")
    for _ in range(5):
        view = host.editor().watch(thread)
        host.stop()
    assert [turn["status"] for turn in view.turns.values()] == ["interrupted"] * 4
    assert [notice["code"] for notice in view.of("notice")] == ["continued"] * 3 + ["continueFailed"]
    assert view.thread["attention"] == "failed"
