"""Dropped links, killed hosts and repeated requests."""

import contextlib
import json
import random
import time

import pytest
from websockets.exceptions import ConnectionClosed

from support.orchestrator import sandbox
from support.proxy import Proxy
from support.scripts import words
from support.serving import Serve, status
from support.waiting import until


def nth_ready(helix, count):
    until(lambda: len(helix.all("agent_ready")) >= count, f"agent_ready number {count}")
    return helix.all("agent_ready")[count - 1]


def confirmed(host):
    until(lambda: status(host)["sync"]["backlog"] == 0, "an empty backlog")


def test_a_repeated_request_never_runs_again(host, helix, network):
    steps = [["say", "a"], ["gate", "a"], ["say", "b"]]
    helix.chat("r1", None, *steps)
    thread = helix.one("message_added")["acp_thread_id"]
    helix.chat("r2", thread, ["say", "c"])
    helix.settle()
    network.cut()
    active = [{"request_id": "r1", "state": "running"}, {"request_id": "r2", "state": "queued"}]
    assert nth_ready(helix, 2)["active_turns"] == active
    for named in (thread, None, "gone"):
        helix.chat("r1", named, *steps, interrupt=True)
    helix.settle()
    host.open_gate("a")
    helix.one("message_completed", request_id="r2")
    assert len(helix.all("message_completed", request_id="r1")) == 1

    helix.events.clear()
    helix.chat("r1", None, *steps)
    helix.one("message_completed", request_id="r1")
    assert (helix.kinds(), helix.reply("r1")) == (["message_added", "message_completed"], "ab")
    assert len(host.prompts()) == 2


def test_frames_that_were_sent_but_never_confirmed_come_again_before_agent_ready(host, helix, network):
    helix.chat("r1", None, ["say", "one"])
    view = host.editor().watch(helix.one("message_completed")["acp_thread_id"])
    confirmed(host)
    helix.chat("r2", view.id, ["gate", "a"], ["say", "two"])
    host.at_gate("a")
    network.flowing.clear()
    host.open_gate("a")
    view.ended("r2")
    assert status(host)["sync"]["backlog"] == 1
    helix.events.clear()
    network.cut()
    assert nth_ready(helix, 1)["active_turns"] == []
    assert (helix.kinds(), helix.reply("r2")) == (["message_added", "message_completed", "agent_ready"], "two")
    confirmed(host)


@pytest.mark.processes
def test_a_killed_host_delivers_what_it_owed_and_no_more(host, helix, network):
    helix.chat("r1", None, ["say", "one"])
    view = host.editor().watch(helix.one("message_completed")["acp_thread_id"])
    confirmed(host)
    helix.chat("r2", view.id, ["gate", "a"], ["say", "two"])
    helix.chat("r3", view.id, ["say", "thr"], ["gate", "never"])
    helix.chat("r4", view.id, ["say", "four"])
    helix.settle()
    helix.drop()
    host.open_gate("a")
    until(lambda: view.text("r3") == "thr", "the third turn")
    assert status(host)["sync"]["state"] == "disconnected"
    host.crash()

    helix.events.clear()
    helix.accepting.set()
    Serve(host, **sandbox(network.port))
    helix.one("message_completed", request_id="r4")
    assert [helix.reply(f"r{number}") for number in (2, 3, 4)] == ["two", "thr", "four"]
    assert helix.kinds(request_id="r1") == []
    assert helix.kinds(request_id="r3") == ["message_added", "chat_response_error"]
    assert len(host.prompts()) == 4


@pytest.mark.parametrize("online", [True, False])
def test_a_request_whose_thread_is_deleted_still_ends(host, helix, online):
    helix.chat("r1", None, ["gate", "never"])
    thread = helix.thread_of("r1")
    if not online:
        helix.drop()
    host.editor().call("threadhost/thread/delete", {"threadId": thread})
    helix.accepting.set()
    nth_ready(helix, 1 if online else 2)
    confirmed(host)
    helix.settle()
    assert len(helix.all("message_completed") + helix.all("chat_response_error")) == 1


def test_a_stalled_helix_slows_nobody_and_then_gets_the_final_text(host, helix, network):
    editor = host.editor()
    view = editor.create()
    network.flowing.clear()
    turns = [editor.play(view, ["say", str(number), 3_000_000])["id"] for number in range(5)]
    assert status(host)["sync"]["backlog"] == 5
    network.flowing.set()
    helix.one("message_completed", request_id=turns[-1])
    assert [helix.reply(turn) == view.text(turn) for turn in turns] == [True] * 5


@pytest.mark.timeout(600)
def test_two_hundred_turns_over_a_link_that_is_cut_at_random(host, orchestrator, monkeypatch):
    """The test plays Helix: it repeats each waiting request that agent_ready does not list."""
    monkeypatch.setattr("threadhost.frontends.helix.bridge.FIRST_PAUSE", 0.05)
    helix, rng = orchestrator, random.Random(5)
    lanes = {lane: [f"{lane}-{number}" for number in range(50)] for lane in "abcd"}
    sizes = {request: rng.randint(1, 30) for requests in lanes.values() for request in requests}
    cuts = sorted((rng.randrange(200), rng.uniform(0, 0.15)) for _ in range(25))
    threads, waiting, ended, seen = {}, {}, set(), 0

    def ask(request):
        call = ["update", "tool_call", {"toolCallId": "c", "title": "look", "status": "completed"}]
        with contextlib.suppress(ConnectionClosed):
            helix.chat(request, threads.get(request[0]), ["say", request], call, ["stream", sizes[request], 0.003])

    def take(kind, data):
        if kind == "agent_ready":
            for request in set(waiting.values()) - {turn["request_id"] for turn in data["active_turns"]}:
                ask(request)
        elif kind == "thread_created":
            assert threads.setdefault(data["request_id"][0], data["acp_thread_id"]) == data["acp_thread_id"]
        elif kind == "message_completed" and (request := data["request_id"]) not in ended:
            assert helix.reply(request) == request + words(sizes[request])
            assert waiting.pop(request[0]) == request
            ended.add(request)
        else:
            assert kind in ("message_added", "message_completed")

    with contextlib.closing(Proxy(helix.port, delay=0.01)) as network:
        host.serve(helix, network.port)
        while len(ended) < 200:
            for lane, requests in lanes.items():
                if requests and lane not in waiting:
                    ask(waiting.setdefault(lane, requests.pop(0)))
            if cuts and len(ended) >= cuts[0][0]:
                time.sleep(cuts.pop(0)[1])
                links = len(helix.all("agent_ready"))
                network.cut()
                nth_ready(helix, links + 1)
            for event in until(lambda start=seen: helix.events[start:], "the next event"):
                seen += 1
                take(event["event_type"], event["data"])
        confirmed(host)

    editor = host.editor()
    views = [editor.watch(thread) for thread in threads.values()]
    stored = {turn: view.text(turn) for view in views for turn in view.turns}
    assert stored == {request: helix.reply(request) for request in sizes}
    assert {turn["status"] for view in views for turn in view.turns.values()} == {"completed"}
    assert len({json.dumps(prompt["params"]) for prompt in host.prompts()}) == len(host.prompts()) == 200
    assert len(helix.connections) > 20
