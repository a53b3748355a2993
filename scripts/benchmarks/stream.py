"""Streaming through each face, against the agent alone in the same run."""

from benchmarks.clients import AcpClient, LspClient, delays_ms
from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, percentile, report, scratch_host
from support.scripts import words

BURST = 20_000
TARGETS = {"Burst of 20,000 chunks": 1.2, "Chunk delay at 100 a second, p50": 3.5, "One-chunk turn": 4}


def measure(client: AcpClient | LspClient) -> list[float]:
    expected = words(BURST)

    def burst() -> None:
        assert "".join(text for _, text in client.play(["stream", BURST])) == expected, "text was lost or reordered"

    client.play(["say", "warm"])
    turn = median_ms(lambda: client.play(["say", "x"]), 31)
    delay = percentile(delays_ms(client.play(["stamps", 300, 0.01])), 0.5)
    return [median_ms(burst, 3), delay, turn]


def main() -> None:
    runs, peaks = [], []
    for _ in range(RUNS):
        with scratch_host() as host:
            clients = {"floor": AcpClient.of_agent_alone(host), "LSP": LspClient(host), "ACP": AcpClient.through(host)}
            runs.append({name: measure(client) for name, client in clients.items()})
            peaks.append(peak_mb(host.pid()))
    for number, (work, target) in enumerate(TARGETS.items()):
        for face in ("LSP", "ACP"):
            compare(f"{work}, {face}", [(run[face][number], run["floor"][number]) for run in runs], target)
    report("Host's peak memory, highest of the runs", max(peaks), 70, "MB")
