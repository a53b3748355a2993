"""However small the pages are, a client that reads them all has the whole thread."""

import asyncio
import tempfile
from pathlib import Path
from unittest import mock

from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from support.stored import add_turn, new_state
from support.view import View
from threadhost.codec import WIRE
from threadhost.model.thread import ToolCall
from threadhost.runtime.committer import Committer
from threadhost.store import paging
from threadhost.store.database import Database

STEPS = st.lists(st.sampled_from(["next turn", "call", "call", "child", "end call", "say", "commit", "commit"]))


async def play(committer, steps, split):
    state, buffer, _ = new_state(committer)
    turn, calls, cursors = add_turn(state), [], []
    for step in [*steps, "commit"]:
        if step == "next turn":
            state.end_turn(turn, "completed")
            turn, calls = add_turn(state), []
        elif step in ("call", "child"):
            parent = calls[0].id if step == "child" and calls else None
            calls.append(state.add(turn, ToolCall(title="c", status="running", parent_id=parent)))
        elif step == "end call" and calls:
            state.put(evolve(calls.pop(0), status="completed"))
        elif step == "say":
            state.say(turn, "message", "word ")
        elif step == "commit":
            buffer.commit()
            cursors.append(whole := View("t"))
            whole.load(WIRE.dump(paging.page(committer.reader, "t", limit=500)))
    with mock.patch.multiple(paging, SPLIT_ENTRIES=2, WHOLE_ENTRIES=2):
        for view in [read_back(committer.reader, whole, split), *(catch_up(committer.reader, it) for it in cursors)]:
            assert (view.turns, view.entries) == (whole.turns, whole.entries)


def read_back(reader, whole, split):
    view, page = View("t"), paging.page(reader, "t", split=split)
    still_open = {id for id, entry in whole.entries.items() if entry.get("status") == "running"}
    assert still_open <= {entry.id for entry in page.entries}
    while True:
        view.load(WIRE.dump(page))
        assert {entry["turnId"] for entry in view.entries.values()} <= view.turns.keys()
        assert {entry["parentId"] for entry in view.entries.values() if "parentId" in entry} <= view.entries.keys()
        if not split:
            assert {id for id, it in whole.entries.items() if it["turnId"] in view.turns} == view.entries.keys()
        if not page.older:
            return view
        page = paging.page(reader, "t", page.older, split=split)


def catch_up(reader, view):
    while view.seq < reader.seq("t"):
        page = paging.since(reader, "t", view.seq, split=True)
        assert page.seq > view.seq
        view.apply(WIRE.dump(page.as_batch(page.seq == reader.seq("t"))))
        assert sorted(entry["index"] for entry in view.entries.values()) == list(range(len(view.entries)))
        assert {entry["turnId"] for entry in view.entries.values()} <= view.turns.keys()
    assert len(view.endings) == len(set(view.endings))
    return view


@given(STEPS, st.booleans())
def test_history_and_catching_up_lose_nothing_at_a_pages_edge(steps, split):
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder))
        asyncio.run(play(Committer(database), steps, split))
        database.close()
