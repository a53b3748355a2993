"""Streaming through each frontend, against the agent alone or another commit in the same run."""

import argparse
import contextlib
import statistics
from collections.abc import Callable

from benchmarks import commits
from benchmarks.clients import AcpClient, LspClient, delays_ms
from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, percentile, report, scratch_host
from support.repository import Repository
from support.scripts import words

BURST = 20_000
ROUNDS = 5
FRONTENDS = {"LSP": LspClient, "ACP": AcpClient.through}
AT_MOST_BEHIND = 1.15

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
    """The clients take turns, forwards and then backwards, so that a machine whose speed drifts treats them alike."""
    orders = [list(clients)[:: -1 if number % 2 else 1] for number in range(ROUNDS)]
    rounds = [{name: work(clients[name]) for name in order} for order in orders]
    return {name: statistics.median(figures[name] for figures in rounds) for name in clients}


def run_once(other_program: str | None, in_git: bool) -> tuple[dict[str, dict[str, float]], list[float]]:
    """The figures by work and client, and each host's peak memory."""
    with contextlib.ExitStack() as stack:
        hosts = {"": stack.enter_context(scratch_host())}
        if other_program:
            hosts["other "] = stack.enter_context(scratch_host(other_program))
        for host in hosts.values() if in_git else ():
            Repository(host.workspace, host.root).commit({f"{number}.txt": f"{number}\n" for number in range(100)})
        clients: dict[str, Client] = {"floor": AcpClient.of_agent_alone(hosts[""])}
        for frontend, connect in FRONTENDS.items():
            clients |= {prefix + frontend: connect(host) for prefix, host in hosts.items()}
        for client in clients.values():
            client.play(["say", "warm"])
        figures = {title: measure(clients, work) for title, work, _ in WORK}
        return figures, [peak_mb(host.pid()) for host in hosts.values()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench stream", description=__doc__)
    parser.add_argument("--against", metavar="COMMIT", help="also compare this checkout with that commit")
    parser.add_argument("--git", action="store_true", help="work in a repository of 100 files, with checkpoints")
    parser.add_argument("--runs", type=int, default=RUNS, choices=range(1, 100), metavar="N", help=f"default: {RUNS}")
    options = parser.parse_args()
    other_program = commits.install(options.against) if options.against else None
    runs, peaks = zip(*(run_once(other_program, options.git) for _ in range(options.runs)), strict=True)
    for title, _, target in WORK:
        for frontend in FRONTENDS:
            compare(f"{title}, {frontend}", [(run[title][frontend], run[title]["floor"]) for run in runs], target)
    report("Host's peak memory, highest of the runs", max(peak[0] for peak in peaks), 70, "MB")
    if other_program:
        print(f"\nAgainst commit {options.against}, whose host peaked at {max(peak[1] for peak in peaks):.0f} MB:")
        for title, _, _ in WORK:
            for frontend in FRONTENDS:
                pairs = [(run[title][frontend], run[title][f"other {frontend}"]) for run in runs]
                compare(f"{title}, {frontend}", pairs, AT_MOST_BEHIND)
