"""What a checkpoint costs in a large repository, and that other threads go on meanwhile."""

import itertools
import time

from benchmarks.measuring import RUNS, compare, median_ms, peak_mb, report, scratch_host
from support.host import Host
from support.repository import Repository
from threadhost.features.review.checkpoints import Checkpoints

FILES = 50_000
FILES_PER_FOLDER = 25


def source(number: int) -> str:
    return f"package{number // 1000}/module{number // FILES_PER_FOLDER}/file{number}.py"


def large_repository(host: Host) -> Repository:
    repository = Repository(host.workspace, host.root)
    repository.write({source(number): f"value = {number}\n" * 40 for number in range(FILES)})
    repository.write({".gitignore": "*.log\nbuild/\n", "build/out": "", "run.log": ""})
    repository.git("init", "-q")
    repository.git("add", ".")
    repository.git("-c", "gc.auto=0", "commit", "-qm", "start")
    repository.git("gc", "-q")  # as a clone is
    return repository


def meanwhile(host: Host) -> None:
    """Quick turns in another folder, for as long as the first turn in the repository waits for its checkpoint."""
    editor = host.editor()
    other = editor.watch(editor.call("threadhost/thread/create", {"cwd": str(host.state)})["thread"]["id"])
    editor.play(other, ["say", "warm"])
    first, began, times = editor.create(), time.monotonic(), []
    turn = editor.start(first, ["say", "x"])
    while "endedAt" not in first.turns.get(turn, {}):
        times.append(median_ms(lambda: editor.play(other, ["say", "x"]), 1))
    assert first.turns[turn]["changedFiles"] == 0
    detail = f"{len(times)} turns during a first checkpoint of {time.monotonic() - began:.1f} s"
    report("Another thread's slowest turn", max(times), 250, "ms", f"{detail}; peak {peak_mb(host.pid()):.0f} MB")


def first_checkpoints(host: Host, repository: Repository) -> None:
    def take(number: int) -> float:
        return median_ms(lambda: Checkpoints(host.root / f"first{number}", str(host.workspace)).take("bench"), 1)

    pairs = [(take(number), median_ms(lambda: repository.git("status"), 3)) for number in range(RUNS)]
    compare("The first checkpoint, against git status", pairs, 10)


def main() -> None:
    with scratch_host() as host:
        repository = large_repository(host)
        first_checkpoints(host, repository)
        meanwhile(host)
        host.cli("stop")
        checkpoints = Checkpoints(host.home, str(host.workspace))
        numbers, pairs = itertools.count(0, 331), []
        taken = [checkpoints.take("bench")]
        for _ in range(3 * RUNS):
            repository.write({source(next(numbers)): "edited\n" for _ in range(3)})
            status = median_ms(lambda: repository.git("status"), 3)
            pairs.append((median_ms(lambda: taken.append(checkpoints.take("bench")), 1), status))
            assert len(checkpoints.between(*taken[-2:]).changes) == 3
        compare("A checkpoint of 50,000 files, against git status", pairs, 2)
