"""What is committed is what every reader gets, by whichever route."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from support.view import View
from threadhost.codec import WIRE
from threadhost.live.ledger import Ledger, Pen
from threadhost.store.database import Database
from threadhost.threads.events import ThreadEvent, Unfinished
from threadhost.threads.journal import Journal
from threadhost.threads.model import Permission, Thread, ToolCall, Turn
from threadhost.threads.prompts import text_block

TEXT = st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=4), st.sampled_from([1, 1, 900]))
STEPS = st.lists(
    st.sampled_from(["turn", "end", "call", "ask", "think", "commit", "commit", "catch up"]) | TEXT.map(list)
)


def new_journal(ledger, thread_id="t"):
    thread = Thread(id=thread_id, agent="a", cwd="/w", created_at=0, updated_at=0, last_activity_at=0)
    failures = []
    pen = Pen(ledger, thread_id, 0, failures.append)
    pen.emit(ThreadEvent(thread))
    return Journal(Unfinished(thread=thread), pen.emit), pen, failures


def add_turn(journal):
    turn = Turn(id=f"turn{journal.turn_count}", index=0, prompt=[text_block("p")], origin="cli", created_at=0)
    return journal.start_turn(journal.add_turn(turn).id).id


def state(view):
    return view.seq, view.thread, view.turns, view.entries


async def play(ledger, steps):
    live, lagging, fresh = View("t"), View("t"), View("t")
    ledger.listeners.append(lambda batch: live.apply(WIRE.dump(batch)))
    journal, pen, _ = new_journal(ledger)
    turn, said = add_turn(journal), ""
    pen.commit()
    for step in [*steps, "commit", "catch up"]:
        match step:
            case "turn":
                turn = add_turn(journal)
            case "end":
                journal.end_turn(turn, "completed")
            case "call":
                journal.add(turn, ToolCall(title="c"))
            case "ask":
                journal.add(turn, Permission(title="p", tool_call_id="e0", options=[]))
            case "think":
                journal.say(turn, "thought", "hm")
            case "commit":
                pen.commit()
            case "catch up":
                lagging.apply(WIRE.dump(ledger.reader.since("t", lagging.seq).as_batch()))
            case _:
                journal.say(turn, "message", "".join(step))
                said += "".join(step)
    fresh.load(WIRE.dump(ledger.reader.page("t", limit=500)))
    assert state(live) == state(lagging) == state(fresh)
    assert fresh.text() == said
    assert len(live.endings) == len(set(live.endings))
    assert ledger.reader.unfinished("t").turns == list(journal.turns.values())


@given(STEPS)
def test_live_events_catching_up_and_a_fresh_page_agree(steps):
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder))
        asyncio.run(play(Ledger(database), steps))
        database.close()


async def test_a_write_that_fails_is_not_published_and_fails_no_other_thread(tmp_path):
    ledger = Ledger(Database(tmp_path))
    published = []
    ledger.listeners.append(lambda batch: published.append(batch.thread_id))
    (bad, _, bad_failures), (good, _, good_failures) = new_journal(ledger, "bad"), new_journal(ledger, "good")
    bad.add(add_turn(bad), ToolCall(title="c", input=float("nan")))
    add_turn(good)
    ledger.flush()
    assert (published, len(bad_failures), good_failures, ledger.reader.thread_ids()) == (["good"], 1, [], ["good"])


async def test_opening_a_thread_costs_the_same_however_long_it_is(tmp_path):
    ledger = Ledger(Database(tmp_path))
    work = {}
    for name, turns in [("short", 60), ("long", 3000)]:
        journal, pen, _ = new_journal(ledger, name)
        for _ in range(turns):
            journal.say(turn := add_turn(journal), "message", "a")
            journal.end_turn(turn, "completed")
        pen.commit()
        steps = work[name] = []
        ledger.database.connection.set_progress_handler(lambda steps=steps: steps.append(1), 10)
        ledger.reader.page(name), ledger.reader.unfinished(name), ledger.reader.since(name, pen.seq)
        ledger.database.connection.set_progress_handler(None, 0)
    assert len(work["long"]) < 1.2 * len(work["short"])
