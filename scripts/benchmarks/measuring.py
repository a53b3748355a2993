"""What the benchmarks share: a scratch host, clocks, and a table."""

import contextlib
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from support.host import Host

RUNS = 5


@contextlib.contextmanager
def scratch_host(program: str = Host.program) -> Iterator[Host]:
    with tempfile.TemporaryDirectory(prefix="th-bench-") as root:
        host = Host(Path(root).resolve())
        host.program = program
        try:
            yield host
        finally:
            host.close()


def median_ms(action: Callable[[], object], times: int) -> float:
    def once() -> float:
        began = time.monotonic()
        action()
        return (time.monotonic() - began) * 1000

    return statistics.median(once() for _ in range(times))


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[int(len(values) * share)]


def peak_mb(pid: int) -> float:
    """Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def compare(work: str, pairs: Sequence[tuple[float, float]], at_most: float) -> None:
    """Each pair is one run's (ours, floor) in milliseconds. The median of their ratios is what counts."""
    ratios = [ours / floor for ours, floor in pairs]
    ours, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
    spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
    report(work, statistics.median(ratios), at_most, "x", f"{spread}  {ours:.2f} ms against {floor:.2f} ms")


def report(work: str, figure: float, at_most: float, unit: str, detail: str = "") -> None:
    verdict = "met" if figure <= at_most else "MISSED"
    print(f"{work:<46} {figure:7.2f} {unit:<2}  target {at_most:<4g} {verdict:<6}  {detail}", flush=True)


def with_real_agents(file: str, function: str) -> None:
    # That suite installs the agents, and runs what it is given with only loopback to talk to.
    suite = ["scripts/test", "agents", file, "-o", f"python_functions={function}"]
    subprocess.run([*suite, "-qs", "-n0", "--no-header"], check=True)
