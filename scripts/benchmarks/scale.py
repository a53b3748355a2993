"""That the cost of opening, listing and streaming does not grow with what is stored."""

import asyncio
import time
from pathlib import Path

from benchmarks.clients import LspClient
from benchmarks.measuring import RUNS, compare, median_ms, report, scratch_host
from support.scripts import words
from threadhost.model.content import text_block
from threadhost.model.events import StoredState, ThreadEvent
from threadhost.model.state import ThreadState, now
from threadhost.model.thread import Thread, ToolCall, Turn
from threadhost.runtime.committer import Committer, WriteBuffer
from threadhost.store.database import Database

ENTRIES_PER_TURN = 10
SHORT_ANSWER = 139_000  # chunks: 1 MB
LONG_ANSWER = 1_235_000  # 10 MB


async def fill(home: Path, cwd: Path, entries_by_thread: dict[str, int]) -> None:
    committer = Committer(Database(home))
    for thread_id, entries in entries_by_thread.items():
        times = dict.fromkeys(("created_at", "updated_at", "last_activity_at"), now())
        thread = Thread(id=thread_id, agent="plain", cwd=str(cwd), title=thread_id, **times)
        buffer = WriteBuffer(committer, thread_id, 0, print)
        buffer.emit(ThreadEvent(thread))
        state = ThreadState(StoredState(thread=thread), buffer.emit)
        for number in range(entries // ENTRIES_PER_TURN):
            prompt = [text_block("Go on")]
            turn = state.add_turn(
                Turn(id=str(number), index=0, prompt=prompt, origin="cli", created_at=0, status="completed")
            )
            for _ in range(ENTRIES_PER_TURN // 2):
                state.say(turn.id, "message", words(40))
                state.add(turn.id, ToolCall(title="Read a file", status="completed", input={"path": "a.py"}))
        buffer.commit()
    committer.database.close()


def request_times(entries_by_thread: dict[str, int], method: str) -> list[float]:
    with scratch_host() as host:
        asyncio.run(fill(host.home, host.workspace, entries_by_thread))
        editor = host.editor()
        params = {"threadId": "0", "cwd": str(host.workspace)}
        return [median_ms(lambda: editor.call(f"threadhost/{method}", params), 9) for _ in range(RUNS)]


def answer(chunks: int) -> tuple[float, float]:
    """The time that it takes, and the size of the store with its search index as a multiple of the text's."""
    with scratch_host() as host:
        client = LspClient(host)
        client.play(["say", "warm"])
        began = time.monotonic()
        size = sum(len(text) for _, text in client.play(["stream", chunks]))
        took = (time.monotonic() - began) * 1000
        assert client.call("threadhost/thread/list", {"query": "w7"})["threads"]
        host.cli("stop")
        return took, sum(file.stat().st_size for file in host.home.glob("*.db*")) / size


def main() -> None:
    long, short = (request_times({"0": entries}, "thread/subscribe") for entries in (100_000, 1_000))
    compare("Opening 100,000 entries, against 1,000", list(zip(long, short, strict=True)), 2)
    many, few = (request_times({str(n): 0 for n in range(count)}, "thread/list") for count in (10_000, 100))
    compare("Listing 10,000 threads, against 100", list(zip(many, few, strict=True)), 2)
    answers = [(answer(LONG_ANSWER), answer(SHORT_ANSWER)) for _ in range(RUNS)]
    compare("An answer of 10 MB, against 1 MB", [(long[0], short[0]) for long, short in answers], 12)
    report("Store and index, against that answer's text", max(long[1] for long, _ in answers), 3, "x")
