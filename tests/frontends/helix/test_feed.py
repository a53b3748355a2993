"""One thread's cursor over a real store, with a clock that the test turns."""

import contextlib
import json
from types import SimpleNamespace

import pytest
from attrs import evolve

from threadhost.frontends.helix.feed import DeliveryProgress, Feed
from threadhost.frontends.helix.requests import CLIENT_ID, Requests
from threadhost.model.events import StoredState, ThreadEvent
from threadhost.model.state import ThreadState
from threadhost.model.thread import ForkPoint, Plan, Thread, ToolCall, Turn
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader


class Rig:
    def __init__(self, database):
        self.database, self.reader = database, Reader(database.query)
        thread = Thread(id="t", agent="a", cwd="/", created_at=10, updated_at=10, last_activity_at=10)
        self.changes, self.seq, self.sent, self.bytes = [ThreadEvent(thread)], 0, [], 0
        self.journal = ThreadState(StoredState(thread=thread), self.changes.append)
        self.requests = Requests(SimpleNamespace(reader=self.reader), continues=False)
        self.feed = Feed(self.reader, self.requests, "t", DeliveryProgress())

    def begin(self, turn_id, **fields):
        fields = {"origin": "sync", "client_id": CLIENT_ID, "created_at": 11} | fields
        self.journal.add_turn(Turn(id=turn_id, index=0, prompt=[{"type": "text", "text": "hi"}], **fields))
        self.journal.start_turn(turn_id)

    def at(self, now):
        """Commit, and return the contents, or else the kinds, of the frames that are due."""
        self.seq += 1
        with self.database.transaction() as db:
            writing.write(db, "t", self.seq, self.changes)
        self.changes.clear()
        self.feed.turns_changed()
        frames = self.feed.step(now)
        while self.feed.due is not None and self.feed.due <= now:
            frames += self.feed.step(now)
        self.bytes += sum(map(len, frames))
        self.sent += (events := [json.loads(frame) for frame in frames])
        return [event["data"].get("content", event["event_type"]) for event in events]


@pytest.fixture
def rig(tmp_path):
    with contextlib.closing(Database(tmp_path)) as database:
        yield Rig(database)


def test_a_short_answer_updates_every_fifty_milliseconds_and_is_final_before_what_follows(rig):
    rig.begin("r")
    seen = []
    for now, text in ((0, "a"), (0.049, "b"), (0.05, "c"), (0.06, "d")):
        rig.journal.say("r", "message", text)
        seen.append(rig.at(now))
    assert seen == [["thread_created", "a"], [], ["abc"], []]
    assert rig.feed.due == pytest.approx(0.1)
    rig.journal.say("r", "thought", "hm")
    assert rig.at(0.061) == ["abcd", "<thinking>\nhm\n</thinking>"]
    rig.journal.say("r", "thought", "m")
    rig.journal.end_turn("r", "completed", usage={"totalTokens": 3, "cachedReadTokens": 1, "novel": 9})
    assert rig.at(0.062) == ["<thinking>\nhmm\n</thinking>", "message_completed"]
    ending = rig.sent[-1]["data"]
    assert (ending["message_id"], ending["usage"]) == ("e1", {"total_tokens": 3, "cached_read_tokens": 1})


@pytest.mark.parametrize("letter", ["x", "\n", "語"])
def test_a_megabyte_streamed_over_a_minute_costs_under_thirty(rig, letter):
    rig.begin("r")
    chunk = letter * (875 // len(letter.encode()))
    for tick in range(1200):
        rig.journal.say("r", "message", chunk)
        rig.at(tick / 20)
    rig.journal.end_turn("r", "completed")
    assert rig.at(60)[-2:] == [chunk * 1200, "message_completed"]
    assert rig.bytes < 30_000_000


def test_a_large_growing_tool_call_keeps_its_pace_while_other_entries_come(rig):
    rig.begin("r")
    call = rig.journal.add("r", ToolCall(title="build", status="running"))
    for tick in range(100):
        rig.journal.put(evolve(call, output="x" * (200_000 + tick)))
        rig.journal.notice("r", "note", str(tick))
        assert f"> {tick}" in rig.at(tick / 100)
    assert rig.bytes < 500_000


def test_output_after_the_ending_is_sent_at_its_pace_and_does_not_end_the_turn_again(rig):
    rig.begin("r")
    rig.journal.end_turn("r", "completed")
    rig.at(0)
    seen = []
    for now in (1, 1.01, 1.06):
        rig.journal.say("r", "message", "x")
        seen.append(rig.at(now))
    rig.begin("next", origin="editor", client_id="e")
    assert [*seen, rig.at(1.07)] == [["x"], [], ["xxx"], ["hi"]]


def test_imported_and_inherited_turns_stay_here(rig):
    rig.journal.update_thread(forked_from=ForkPoint(thread_id="parent"))
    for turn_id, fields in {"inherited": {"created_at": 9}, "imported": {"origin": "transcript"}}.items():
        rig.begin(turn_id, **fields)
        rig.journal.say(turn_id, "message", "old")
        rig.journal.end_turn(turn_id, "completed")
    assert rig.at(0) == []
    rig.begin("own", origin="editor", client_id="e")
    assert rig.at(1) == ["user_created_thread", "hi"]


def test_a_new_link_repeats_the_running_turns_entries_but_not_its_prompt(rig):
    for turn_id in ("done", "running"):
        rig.begin(turn_id, origin="editor", client_id="e")
        rig.journal.say(turn_id, "message", turn_id)
        if turn_id == "done":
            rig.journal.end_turn(turn_id, "completed")
        rig.at(0)
    rig.feed = Feed(rig.reader, rig.requests, "t", rig.feed.progress)
    assert rig.at(1) == ["running"]


def test_how_entries_look(rig):
    rig.begin("r")
    diff = {"type": "diff", "path": "/a.md", "oldText": "```\n", "newText": "b\n"}
    rig.journal.add("r", ToolCall(title="Edit\na.md", status="cancelled", content=[diff, {"type": "terminal"}]))
    rig.journal.add("r", Plan(items=[{"content": "one", "status": "completed"}, {"content": "two"}]))
    rig.journal.add("r", Plan(items=[]))
    rig.journal.say("r", "thought", "")
    assert rig.at(0)[1:] == [
        "**Tool Call: Edit a.md**\nStatus: Canceled\n\n````diff\n--- /a.md\n+++ /a.md\n@@ -1 +1 @@\n-```\n+b\n````",
        "- [x] one\n- [ ] two",
    ]
    call = rig.sent[1]["data"]
    assert (call["entry_type"], call["tool_name"], call["tool_status"]) == ("tool_call", "Edit a.md", "Canceled")
