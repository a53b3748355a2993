"""That a search costs what its hits cost, however much else is stored."""

import random

from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, report, scratch_host
from support.stored import StoredThreads

HITS = 10
ENTRIES_PER_THREAD = 100
# Every entry has "common", so that query must skip through its list and not read it.
QUERIES = ("needle", "common needle", "needle common")
VOCABULARY = [f"word{number}" for number in range(20_000)]


def fill(store: StoredThreads, entries: int) -> None:
    chance, threads = random.Random(1), entries // ENTRIES_PER_THREAD
    for number in range(threads):
        texts = [" ".join(["common", *chance.choices(VOCABULARY, k=30)]) for _ in range(ENTRIES_PER_THREAD)]
        if number % (threads // HITS) == 0:
            texts[chance.randrange(len(texts))] += " needle"
        store.add(str(number), texts)
    store.database.close()


def search_times(entries: int) -> tuple[dict[str, list[float]], float, float]:
    """Each query's times, the time of the first, which builds the index, and the host's peak memory."""
    with scratch_host() as host:
        fill(StoredThreads(host.home), entries)
        editor = host.editor()

        def search(query: str) -> None:
            reply = editor.begin("threadhost/thread/list", {"query": query}).get(timeout=600)
            assert len(reply["result"]["matches"]) == HITS

        first = median_ms(lambda: search(QUERIES[0]), 1)
        times = {query: [median_ms(lambda q=query: search(q), 21) for _ in range(RUNS)] for query in QUERIES}
        return times, first, peak_mb(host.pid())


def main() -> None:
    (many, building, peak), (few, _, _) = search_times(100_000), search_times(1_000)
    for query in QUERIES:
        compare(f"{query!r} in 100,000 entries, against 1,000", list(zip(many[query], few[query], strict=True)), 5)
    report("Peak memory, having indexed 100,000 entries", peak, 70, "MB", f"in {building / 1000:.1f} s")
