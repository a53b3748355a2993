"""Finding and killing what an agent started, even after the host that knew it has died."""

import contextlib
import itertools
import os
import re
import signal
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import psutil
from attrs import field, frozen

from threadhost.platform.shared_servers import is_shared_server, served_by

# Each agent gets a random value. It is inherited through forks, setsid and orphaning, and no reused pid has it.
MARK = "THREADHOST_AGENT"
_ROUNDS = 5
_MAX_NAMED = 10
_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_PLAIN_WORD = re.compile(r"\w[\w.+-]{0,19}")


@frozen
class Found:
    """A process that outlived its agent. `label` is its program and first plain arguments, which hold no key."""

    pid: int
    session: int
    label: str

    def __str__(self) -> str:
        return f"{self.label} (pid {self.pid})"


@frozen
class Leftovers:
    """What was killed, without the children of each, and the shared servers that were left running."""

    killed: list[Found] = field(factory=list)
    spared: list[Found] = field(factory=list)

    def notices(self) -> dict[str, str]:
        """What to tell the user, by the notice's code."""
        parts = {
            "processesKilled": ("These processes were killed when the agent ended", self.killed),
            "serversKept": ("The agent started these, and they still run, since others may be using them", self.spared),
        }
        return {code: f"{start}: {_listed(found)}." for code, (start, found) in parts.items() if found}


def _listed(found: list[Found]) -> str:
    more = [f"and {len(found) - _MAX_NAMED} more"] if len(found) > _MAX_NAMED else []
    return ", ".join([*map(str, found[:_MAX_NAMED]), *more])


def kill_marked(marks: Collection[str], leaders: Collection[int] = ()) -> Leftovers:
    """Kill each process that carries one of the marks, with its children and its group, but no shared server. Blocks.

    `leaders` are the processes that were given the marks. Nothing in their sessions is taken for a shared server.
    """
    found, seen = Leftovers(), {os.getpid()}
    for _ in range(_ROUNDS):  # one may fork while the others are being killed
        marked = {p.pid: p for p in psutil.process_iter() if p.pid != os.getpid() and _mark_of(p) in marks}
        servers = [p for p in marked.values() if is_shared_server(p, marked, leaders)]
        kept = served_by(servers, marked.values())
        found.spared[:] = _described(servers)
        victims = {pid: p for pid, p in marked.items() if pid not in seen and pid not in kept}
        if not victims:
            break
        groups = set()
        for process in list(victims.values()):
            with contextlib.suppress(psutil.Error, OSError):
                groups.add(os.getpgid(process.pid))
                victims |= {child.pid: child for child in process.children(recursive=True)}
        for pid in [*kept, os.getpid()]:
            victims.pop(pid, None)
            with contextlib.suppress(OSError):
                groups.discard(os.getpgid(pid))
        found.killed.extend(_described(victims.values(), but_children_of={*victims, *seen} - {os.getpid()}))
        for group in groups:
            signal_group(group, signal.SIGKILL)
        for process in victims.values():
            with contextlib.suppress(psutil.Error):
                process.kill()
        seen |= victims.keys()
    return found


def kill_recorded(records: Collection[Path]) -> Leftovers:
    """Kill what a dead host left. Each file is named by a mark and holds an identity, and is removed. Blocks."""
    if not records:
        return Leftovers()
    identities = [record.read_text() for record in records]
    leaders = [int(pid) for identity in identities if (pid := identity.partition(" ")[0]).isdigit()]
    found = kill_marked({record.name for record in records}, leaders)
    for record, identity in zip(records, identities, strict=True):
        kill_group_of(identity)
        record.unlink()
    return found


def family_of(pid: int) -> set[int]:
    """The process and its present descendants. Blocks."""
    with contextlib.suppress(psutil.Error, OSError):
        return {pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))}
    return {pid}


def _described(processes: Iterable[psutil.Process], but_children_of: Collection[int] = ()) -> list[Found]:
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            session, parent = os.getsid(process.pid), process.ppid()
            if parent not in but_children_of or session != os.getsid(parent):
                found.append(Found(process.pid, session, _label(process)))
    return found


def _label(process: psutil.Process) -> str:
    if process.name() in _SHELLS and (children := process.children()):
        return _label(children[0])
    words = map(os.path.basename, " ".join(process.cmdline()).split()[:3])
    return " ".join(itertools.takewhile(_PLAIN_WORD.fullmatch, words)) or process.name()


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
