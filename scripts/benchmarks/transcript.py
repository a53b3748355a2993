"""Importing a large transcript: how long it takes, the host's peak memory, and the delay to a thread that is live."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from support.editor import Editor
from support.host import Host
from support.peer import Json
from support.transcripts import ClaudeFile, CodexFile
from support.waiting import until

MB = 1_000_000
CHUNK_SECONDS = 0.01


def write_session(file: ClaudeFile | CodexFile, size: int) -> int:
    """Turns of five calls with 4 KB of output each, and one record that is not shown. Returns how many."""
    turns = 0
    while file.path.stat().st_size < size:
        turns += 1
        file.prompt(f"Look into failure {turns}")
        file.write({"type": "context", "sessionId": file.id, "text": "context " * 2500})
        for call in range(5):
            file.say(f"Trying {call}.")
            file.run(f"pytest tests/test_{call}.py", "a line of the test's output, of forty by\n" * 100)
        file.finish("That was the cause. " * 20)
    return turns


class Delays:
    """Seconds from the agent's sending of each chunk to its arrival at the editor."""

    def __init__(self, editor: Editor) -> None:
        self.seconds: list[float] = []
        view = editor.create()
        apply = view.apply

        def timed(batch: Json) -> None:
            arrived = time.monotonic()
            texts = (event["text"] for event in batch["events"] if event["type"] == "append")
            self.seconds += [arrived - float(sent) for text in texts for sent in text.split(";") if sent]
            apply(batch)

        view.apply = timed
        editor.start(view, ["stamps", 10**6, CHUNK_SECONDS])

    def take(self) -> str:
        taken, self.seconds = self.seconds, []
        p99 = statistics.quantiles(taken, n=100, method="inclusive")[98]
        return f"median {statistics.median(taken) * 1e3:.1f} ms, p99 {p99 * 1e3:.1f} ms, most {max(taken) * 1e3:.1f} ms"


def measure(host: Host, file: ClaudeFile | CodexFile, size: int) -> None:
    turns = write_session(file, size)
    importer, delays = host.editor(), Delays(host.editor())
    process = psutil.Process(host.pid())
    until(lambda: len(delays.seconds) > 200, "the live thread")
    quiet, memory = delays.take(), [process.memory_info().rss]

    began = time.monotonic()
    params = {"agent": file.agent, "sessionId": file.id}
    reply = importer.begin("threadhost/session/import", params)
    while reply.empty():
        memory.append(process.memory_info().rss)
        time.sleep(0.02)
    seconds, busy = time.monotonic() - began, delays.take()
    view = importer.watch(reply.get()["result"]["thread"]["id"])
    assert max(turn["index"] for turn in view.turns.values()) == turns - 1

    print(f"{file.agent}: {size / MB:.0f} MB, {turns} turns, imported in {seconds:.1f} s")
    print(f"  host memory: {memory[0] / MB:.0f} MB before, {max(memory) / MB:.0f} MB at the peak")
    print(f"  delay to a live thread before: {quiet}")
    print(f"  delay to a live thread during: {busy}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    size = parser.parse_args().megabytes * MB
    for kind in (ClaudeFile, CodexFile):
        with tempfile.TemporaryDirectory(prefix="th-") as root:
            host = Host(Path(root).resolve())
            try:
                measure(host, kind(host.root, host.workspace), size)
            finally:
                host.close()
