"""That a thread of 1 GB, or a turn of 50,000 calls, opens at once, in little memory, and holds up no other thread."""

import threading
import time
from collections.abc import Callable
from typing import Any

from benchmarks.clients import LspClient, delays_ms
from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, percentile, report, scratch_host
from support.editor import Editor
from support.host import Host
from support.scripts import script

ON_DEMAND = {"splitTurns": True, "abridge": True}
LARGE = {"1 GB": [["calls", 200, 5_000_000, True]], "50,000 calls": [["calls", 50_000, 200]]}
SMALL = [["calls", 500, 200]]


def fill(editor: Editor, steps: list[Any]) -> str:
    thread = {"threadId": editor.call("threadhost/thread/create", {})["thread"]["id"]}
    editor.call("threadhost/turn/start", thread | {"prompt": [{"type": "text", "text": script(*steps)}]})
    while editor.call("threadhost/thread/get", thread)["thread"]["status"] != "idle":
        time.sleep(0.2)
    return thread["threadId"]


def first_screen(editor: Editor, thread_id: str) -> Any:
    return editor.call("threadhost/thread/subscribe", {"threadId": thread_id, **ON_DEMAND})


def chunk_delay(client: LspClient, beside: Callable[[], object] | None = None) -> float:
    """The 99th percentile, with `beside` repeated five times a second."""
    ended = threading.Event()

    def repeat() -> None:
        while beside and not ended.wait(0.2):
            beside()

    (other := threading.Thread(target=repeat)).start()
    delays = delays_ms(client.play(["stamps", 400, 0.005]))
    ended.set()
    other.join()
    return percentile(delays, 0.99)


def measure(host: Host, name: str, steps: list[Any]) -> None:
    editor = host.editor()
    small, large = fill(editor, SMALL), fill(editor, steps)
    report(f"{name}: the host's peak while storing it", peak_mb(host.pid()), 120, "MB")
    editor.call("threadhost/thread/list", {"query": "call"})  # waits for the search index
    host.stop()
    editor, client = host.editor(), LspClient(host)
    times = [[median_ms(lambda id=id: first_screen(editor, id), 5) for id in (large, small)] for _ in range(RUNS)]
    compare(f"{name}: first screen, against 500 calls", times, 2)
    client.play(["say", "warm"])
    delays = [(chunk_delay(client, lambda: first_screen(editor, large)), chunk_delay(client)) for _ in range(RUNS)]
    compare(f"{name}: another thread's p99 delay", delays, 5)
    assert host.cli("show", large).returncode == 0
    report(f"{name}: the host's peak, with `show`", peak_mb(host.pid()), 120, "MB")


def main() -> None:
    for name, steps in LARGE.items():
        with scratch_host() as host:
            measure(host, name, steps)
