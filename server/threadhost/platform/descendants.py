"""Finding and killing everything that an agent started, even after the host that knew it has died."""

import contextlib
import os
import signal
from collections.abc import Callable, Collection

import psutil

# Each agent gets a random value. It is inherited through forks, setsid and orphaning, and no reused pid has it.
MARK = "THREADHOST_AGENT"
_ROUNDS = 5


def kill_marked(marks: Collection[str]) -> None:
    """Kill each process that carries one of the marks, with its children and its group. Blocks."""
    spared = {os.getpid()}
    for _ in range(_ROUNDS):  # one may fork while the others are being killed
        victims = [p for p in psutil.process_iter() if p.pid not in spared and _mark_of(p) in marks]
        if not victims:
            return
        groups = set()
        for process in victims[:]:
            with contextlib.suppress(psutil.Error, OSError):
                groups.add(os.getpgid(process.pid))
                victims += process.children(recursive=True)
        for group in groups - {os.getpgid(0)}:
            signal_group(group, signal.SIGKILL)
        for process in victims:
            with contextlib.suppress(psutil.Error):
                if process.pid != os.getpid():
                    process.kill()
        spared |= {process.pid for process in victims}


class Descendant:
    """What can be seen of a process that an agent started. It may end at any moment."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process

    def command_line(self) -> list[str]:
        return self._process.cmdline()

    def written_files(self) -> list[str]:
        """The files that are its standard output and error."""
        return [file.path for file in self._process.open_files() if file.fd in (1, 2)]


def kill_descendants(pid: int, is_wanted: Callable[[Descendant], bool]) -> bool:
    """Kill the wanted ones among a process's descendants, with their own. False if there were none. Blocks."""
    victims = []
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                if is_wanted(Descendant(process)):
                    victims += [process, *process.children(recursive=True)]
    for process in victims:
        with contextlib.suppress(psutil.Error):
            process.kill()
    return bool(victims)


def identity_of(pid: int) -> str:
    """A pid and its start time, which no later process shares. Empty if it has gone."""
    try:
        return f"{pid} {psutil.Process(pid).create_time()}"
    except psutil.Error:
        return ""


def kill_group_of(identity: str) -> None:
    """For an agent whose mark cannot be read, as macOS hides the environment of its own programs."""
    pid = identity.partition(" ")[0]
    if pid.isdigit() and identity_of(int(pid)) == identity:
        signal_group(int(pid), signal.SIGKILL)


def signal_group(group: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _mark_of(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(MARK)
    except (psutil.Error, OSError):
        return None
