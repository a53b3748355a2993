"""An interaction id is a prompt's identity, and a request id only its return address."""

from support.scripts import script
from support.waiting import until

SLOW = (["say", "early "], ["gate", "g"], ["say", "late"])


def first_turn(helix):
    helix.chat("r1", None, ["say", "one"], interaction_id="i1")
    thread = helix.one("message_completed")["acp_thread_id"]
    helix.settle()
    helix.events.clear()
    return thread


def reconnect(helix):
    ready = len(helix.all("agent_ready"))
    helix.drop()
    helix.accepting.set()
    return until(lambda: helix.all("agent_ready")[ready:], "agent_ready")[0]


def test_a_new_interaction_runs_under_a_used_request_id_and_only_once(host, helix):
    thread = first_turn(helix)
    helix.chat("r1", thread, ["say", "two"], interaction_id="i2")
    helix.one("message_completed", request_id="r1")
    helix.chat("r0", thread, ["say", "two"], interaction_id="i2")
    helix.one("message_completed", request_id="r0")
    assert (helix.reply("r1"), helix.reply("r0"), len(host.prompts())) == ("two", "two", 2)


def test_a_running_interaction_answers_to_the_id_that_was_used_last(host, helix):
    thread = first_turn(helix)
    helix.chat("r2", thread, *SLOW, interaction_id="i2")
    host.at_gate("g")
    helix.chat("r1", thread, *SLOW, interaction_id="i2")
    helix.settle()
    assert helix.all("message_completed") == []
    assert reconnect(helix)["active_turns"] == [{"request_id": "r1", "state": "running"}]
    host.open_gate("g")
    assert helix.one("message_completed")["request_id"] == "r1"
    assert (helix.reply("r1"), len(host.prompts())) == ("early late", 2)


def test_a_cancel_under_a_reused_id_stops_the_turn_that_has_it_now(host, helix):
    helix.chat("r1", first_turn(helix), *SLOW, interaction_id="i2")
    host.at_gate("g")
    helix.send("cancel_current_turn", request_id="r1")
    helix.one("message_completed", request_id="r1")
    assert [data["status"] for data in helix.all("turn_cancelled", request_id="r1")] == ["cancelled"]


def test_a_refused_interaction_gets_its_error_under_a_used_id(host, helix):
    thread = first_turn(helix)
    host.configure("not toml")
    helix.chat("r1", thread, ["say", "two"], interaction_id="i2")
    assert "config.toml" in helix.one("chat_response_error", request_id="r1")["error"]


def test_a_deleted_thread_ends_the_request_under_its_address(host, helix):
    helix.chat("r1", thread := first_turn(helix), *SLOW, interaction_id="i2")
    host.at_gate("g")
    helix.drop()
    host.editor().call("threadhost/thread/delete", {"threadId": thread})
    helix.accepting.set()
    assert helix.one("chat_response_error")["request_id"] == "r1"


def test_a_prompt_whose_request_id_was_its_interactions_is_known_when_that_is_named(host, helix):
    helix.chat("i1", None, *SLOW)
    helix.chat("r0", helix.thread_of("i1"), *SLOW, interaction_id="i1")
    helix.settle()
    host.open_gate("g")
    assert (helix.one("message_completed")["request_id"], len(host.prompts())) == ("r0", 1)


def test_an_editors_prompt_that_helix_sends_back_after_a_reconnect_does_not_run_again(host, helix):
    view = (editor := host.editor()).create()
    editor.start(view, *SLOW)
    helix.one("message_added", role="assistant")
    reconnect(helix)
    helix.send("chat_message", request_id="r0", interaction_id="i1", acp_thread_id=view.id, message=script(*SLOW))
    helix.settle()
    host.open_gate("g")
    assert (helix.one("message_completed")["request_id"], len(view.turns)) == ("r0", 1)


def test_an_agents_own_turn_is_a_request_of_its_own_and_never_empty(host, helix):
    later = [["wait", "g"], ["work", []]]
    helix.chat("r1", None, ["say", "one"], ["after", later], agent_name="claude")
    helix.one("message_completed", request_id="r1")
    host.open_gate("g")
    own = helix.one("message_added", role="user")["request_id"]
    helix.one("message_completed", request_id=own)
    assert helix.reply(own) == "(No output)"
    assert [data["request_id"] for data in helix.all("message_completed")] == ["r1", own]
