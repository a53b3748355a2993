"""Streaming through each face, against the agent alone in the same run."""

import statistics
from collections.abc import Callable

from benchmarks.clients import AcpClient, LspClient, delays_ms
from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, percentile, report, scratch_host
from support.scripts import words

BURST = 20_000
ROUNDS = 5

Client = AcpClient | LspClient


def burst(client: Client) -> float:
    took = median_ms(lambda: client.play(["stream", BURST]), 1)
    assert "".join(text for _, text in client.arrivals) == words(BURST), "text was lost or reordered"
    return took


def delay(client: Client) -> float:
    return percentile(delays_ms(client.play(["stamps", 60, 0.01])), 0.5)


def turn(client: Client) -> float:
    return median_ms(lambda: client.play(["say", "x"]), 31)


WORK = [
    ("Burst of 20,000 chunks", burst, 1.2),
    ("Chunk delay at 100 a second, p50", delay, 3.5),
    ("One-chunk turn", turn, 4),
]


def measure(clients: dict[str, Client], work: Callable[[Client], float]) -> dict[str, float]:
    """The clients take turns, so that a machine whose speed drifts treats them alike."""
    rounds = [{name: work(client) for name, client in clients.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(figures[name] for figures in rounds) for name in clients}


def main() -> None:
    runs, peaks = [], []
    for _ in range(RUNS):
        with scratch_host() as host:
            clients = {"floor": AcpClient.of_agent_alone(host), "LSP": LspClient(host), "ACP": AcpClient.through(host)}
            for client in clients.values():
                client.play(["say", "warm"])
            runs.append({title: measure(clients, work) for title, work, _ in WORK})
            peaks.append(peak_mb(host.pid()))
    for title, _, target in WORK:
        for face in ("LSP", "ACP"):
            compare(f"{title}, {face}", [(run[title][face], run[title]["floor"]) for run in runs], target)
    report("Host's peak memory, highest of the runs", max(peaks), 70, "MB")
