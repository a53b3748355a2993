"""An editor that stops answering while its connection stays open."""

import threading

import pytest

from support.editor import Editor
from support.serving import status
from support.waiting import until
from threadhost.remote.heartbeat import BEAT_SECONDS, SILENT_AFTER_BEATS


class Suspendable(Editor):
    """It knows of no ping, as a released editor does not. It handles nothing while `awake` is clear."""

    def __init__(self, host, client_id="far", ignores_pings=False):
        self.awake = threading.Event()
        self.awake.set()
        self.pings = 0
        self._ignores_pings = ignores_pings
        super().__init__(host, client_id, capabilities={"workspace": {"applyEdit": True}})
        host.peers.append(self)
        self.offer_tools()

    def received(self, message):
        self.awake.wait()
        if message["method"] != "threadhost/ping":
            super().received(message)
            return
        self.pings += 1
        if not self._ignores_pings:
            self.send(id=message["id"], error={"code": -32601, "message": "Method not found"})

    def suspend(self):
        self.call("threadhost/thread/list", {})  # the host has heard all that was sent so far
        self.awake.clear()

    def kill(self):
        self.awake.set()
        super().kill()


@pytest.fixture(autouse=True)
def allowing(host):
    host.configure('[permissions]\ndefault = "allow"')


def beat(host, times=SILENT_AFTER_BEATS + 1):
    for _ in range(times):
        host.clock.expire(BEAT_SECONDS)
        host.clock.advance(0)


def answer_to(host, call):
    [record] = until(lambda: host.log(invoked=call), f"the result of {call}")
    return record["reply"]["result"]["content"][0]["text"]


def test_a_silent_editor_is_not_counted_until_it_answers_again(host):
    far = Suspendable(host)
    far.suspend()
    beat(host, SILENT_AFTER_BEATS - 1)
    far.send(method="$/setTrace", params={"value": "off"})  # anything at all is a sign of life
    assert status(host)["clients"] == 1
    beat(host)
    assert status(host)["clients"] == 0
    far.awake.set()
    until(lambda: status(host)["clients"] == 1, "the editor to count again")


def test_a_client_that_ignores_pings_gets_one_and_keeps_its_tools(host):
    far = Suspendable(host, ignores_pings=True)
    beat(host, 2 * SILENT_AFTER_BEATS)
    far.play(far.create(), ["invoke", "c", "peek", {}])
    assert (answer_to(host, "c"), far.pings) == ("peek {}", 1)


def test_a_local_client_with_no_tools_is_never_pinged_and_one_behind_ssh_is(host):
    local = host.editor()
    host.env["SSH_CONNECTION"] = "127.0.0.1 50000 127.0.0.1 22"
    far = host.editor()
    until(lambda: far.got("threadhost/ping"), "a ping")
    local.create()
    assert local.got("threadhost/ping") == []


def test_a_read_that_a_silent_editor_holds_and_later_calls_go_to_another(host):
    near = host.editor()
    near.offer_tools()
    far, script = Suspendable(host), host.editor()
    view = script.create()
    far.suspend()
    turn = script.start(view, ["invoke", "r", "peek", {}], ["invoke", "w", "poke", {}])
    host.clock.wait_for_timer(120)
    assert near.runs == []
    beat(host)
    assert view.ended(turn)["status"] == "completed"
    assert [run["name"] for run in near.runs] == ["peek", "poke"]


def test_with_no_other_editor_a_call_waits_as_for_one_that_has_left(host):
    host.configure('[permissions]\ndefault = "allow"', editor=70)
    far, script = Suspendable(host), host.editor()
    view = script.create()
    far.suspend()
    beat(host)
    turn = script.start(view, ["invoke", "first", "peek", {}], ["invoke", "second", "poke", {}])
    host.clock.expire(70)
    assert "No editor" in answer_to(host, "first")
    far.awake.set()
    assert answer_to(host, "second") == "poke {}"
    assert view.ended(turn)["status"] == "completed"


def test_a_busy_editor_keeps_the_write_that_it_is_running(host):
    near = host.editor()
    near.offer_tools()
    far, script = Suspendable(host), host.editor()
    view = script.create()
    far.suspend()
    script.start(view, ["invoke", "w", "poke", {}])
    host.clock.wait_for_timer(120)
    beat(host)
    host.clock.advance(60)
    far.awake.set()
    assert answer_to(host, "w") == "poke {}"
    assert (near.runs, far.got("$/cancelRequest")) == ([], [])


def test_a_suspended_editor_keeps_its_unsaved_text_and_subscriptions_and_holds_up_no_write(host):
    far, script = Suspendable(host), host.editor()
    typed, clean = host.workspace / "typed.txt", host.workspace / "clean.txt"
    for file, text in ((typed, "typed"), (clean, "saved")):
        file.write_text("saved")
        far.open_file(file, text)
    seen = far.create()
    view = script.watch(seen.id)
    far.suspend()
    beat(host)
    writes = [["request", "fs/write_text_file", {"path": str(file), "content": "new"}] for file in (typed, clean)]
    turn = script.play(view, ["request", "fs/read_text_file", {"path": str(typed)}], *writes)
    assert host.log(asked="fs/read_text_file")[0]["reply"]["result"]["content"] == "typed"
    assert (typed.read_text(), clean.read_text()) == ("saved", "new")
    far.awake.set()
    assert seen.ended(turn["id"])["status"] == "completed"
    assert far.got("workspace/applyEdit") == []


@pytest.mark.parametrize("returns_first", [True, False])
def test_the_silent_link_of_a_window_that_has_connected_again_is_closed(host, returns_first):
    far, file = Suspendable(host), host.workspace / "a.txt"
    file.write_text("saved")
    far.open_file(file, "since thrown away")
    far.suspend()
    again = host.editor("far") if returns_first else None
    beat(host)
    again = again or host.editor("far")
    far.process.wait(10)
    again.play(again.create(), ["request", "fs/read_text_file", {"path": str(file)}])
    assert host.log(asked="fs/read_text_file")[0]["reply"]["result"]["content"] == "saved"


def test_an_unattended_turn_does_not_wait_for_an_answer_from_a_silent_editor(host):
    host.configure()
    far, script = Suspendable(host), host.editor(attended=False)
    view = script.create()
    far.watch(view.id)
    far.suspend()
    beat(host)
    script.play(view, ["invoke", "w", "poke", {}])
    assert "denied" in answer_to(host, "w")
