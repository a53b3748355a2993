"""The limit on live agents."""

from support.waiting import until


def live(host):
    return [host.agent_alive(pid) for pid in dict.fromkeys(prompt["pid"] for prompt in host.prompts())]


def test_the_least_recently_used_agent_is_released_and_comes_back_unnoticed(host, editor):
    host.configure("[limits]\nlive_agents = 2")
    first, second, third = editor.create(), editor.create(), editor.create()
    for view in (first, second, first, third):
        editor.play(view, ["say", "a"])
    until(lambda: live(host) == [True, False, True], "the second to be released")
    editor.play(second, ["say", "b"])
    until(lambda: live(host) == [False, False, True, True], "the first to be released")
    assert (second.text(), {entry["kind"] for entry in second.entries.values()}) == ("ab", {"message"})


def test_an_agent_with_a_turn_or_a_job_stays_even_above_the_limit(host, editor):
    host.configure("[limits]\nlive_agents = 1")
    with_job, working, other = editor.create(agent="claude"), editor.create(), editor.create()
    editor.play(with_job, ["jobs", "build"])
    turn = editor.start(working, ["gate", "a"])
    host.at_gate("a")
    assert editor.play(other, ["say", "a"])["status"] == "completed"
    until(lambda: live(host) == [True, True, False], "the only idle one to be released")
    host.open_gate("a")
    assert working.ended(turn)["status"] == "completed"
    until(lambda: live(host) == [True, False, False], "the limit to hold again")
