"""What is committed is what every reader gets, by whichever route."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from support.stored import add_turn, new_state
from support.view import View
from threadhost.codec import WIRE
from threadhost.model.thread import Permission, ToolCall
from threadhost.runtime.committer import Committer
from threadhost.store import paging
from threadhost.store.database import Database

TEXT = st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=4), st.sampled_from([1, 1, 900]))
STEPS = st.lists(
    st.sampled_from(["turn", "end", "call", "ask", "think", "commit", "commit", "catch up"]) | TEXT.map(list)
)


def contents(view):
    return view.seq, view.thread, view.turns, view.entries


async def play(committer, steps):
    live, lagging, fresh = View("t"), View("t"), View("t")
    committer.listeners.append(lambda batch: live.apply(WIRE.dump(batch)))
    state, buffer, _ = new_state(committer)
    turn, said = add_turn(state), ""
    buffer.commit()
    for step in [*steps, "commit", "catch up"]:
        match step:
            case "turn":
                turn = add_turn(state)
            case "end":
                state.end_turn(turn, "completed")
            case "call":
                state.add(turn, ToolCall(title="c"))
            case "ask":
                state.add(turn, Permission(title="p", tool_call_id="e0", options=[]))
            case "think":
                state.say(turn, "thought", "hm")
            case "commit":
                buffer.commit()
            case "catch up":
                lagging.apply(WIRE.dump(paging.since(committer.reader, "t", lagging.seq).as_batch(True)))
            case _:
                state.say(turn, "message", "".join(step))
                said += "".join(step)
    fresh.load(WIRE.dump(paging.page(committer.reader, "t", limit=500)))
    assert contents(live) == contents(lagging) == contents(fresh)
    assert fresh.text() == said
    assert len(live.endings) == len(set(live.endings))
    assert committer.reader.unfinished("t").turns == list(state.turns.values())


@given(STEPS)
def test_live_events_catching_up_and_a_fresh_page_agree(steps):
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder))
        asyncio.run(play(Committer(database), steps))
        database.close()


async def test_a_write_that_fails_is_not_published_and_fails_no_other_thread(tmp_path):
    committer = Committer(Database(tmp_path))
    published = []
    committer.listeners.append(lambda batch: published.append(batch.thread_id))
    (bad, _, bad_failures), (good, _, good_failures) = new_state(committer, "bad"), new_state(committer, "good")
    bad.add(add_turn(bad), ToolCall(title="c", input=object()))
    add_turn(good)
    committer.flush()
    assert (published, len(bad_failures), good_failures, committer.reader.thread_ids()) == (["good"], 1, [], ["good"])


async def test_opening_a_thread_costs_the_same_however_long_it_is(tmp_path):
    committer = Committer(Database(tmp_path))
    work = {}
    for name, turns in [("short", 60), ("long", 3000)]:
        state, buffer, _ = new_state(committer, name)
        for _ in range(turns):
            state.say(turn := add_turn(state), "message", "a")
            state.end_turn(turn, "completed")
        buffer.commit()
        steps = work[name] = []
        committer.database.connection.set_progress_handler(lambda steps=steps: steps.append(1), 10)
        reader = committer.reader
        paging.page(reader, name), reader.unfinished(name), paging.since(reader, name, buffer.seq)
        committer.database.connection.set_progress_handler(None, 0)
    assert len(work["long"]) < 1.2 * len(work["short"])
