"""Servers that an agent happened to start and that others use too, such as tmux, gpg-agent or an ssh master."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable

import psutil

# tmux and screen name their server's pid in these, in every window.
_WINDOW_VARIABLES = ("TMUX", "STY")


def is_shared_server(process: psutil.Process, marked: Collection[int], leaders: Collection[int]) -> bool:
    """Whether it has detached from the agent, and either has a named Unix socket or is a daemon with a TCP client.

    An unused TCP daemon, such as Gradle's, holds nobody's work, and cannot be told from a forgotten web server.
    """
    try:
        session = os.getsid(process.pid)
        if session in leaders or process.ppid() in marked:
            return False
        if any(it.laddr and not str(it.laddr).startswith("@") for it in process.net_connections("unix")):
            return True
        tcp = process.net_connections("tcp") if session == process.pid else []
    except (psutil.Error, OSError):
        return False
    ports = {it.laddr.port for it in tcp if it.status == psutil.CONN_LISTEN}
    return any(it.status == psutil.CONN_ESTABLISHED and it.laddr.port in ports for it in tcp)


def served_by(servers: Collection[psutil.Process], candidates: Iterable[psutil.Process]) -> set[int]:
    """The servers and all that runs in them. It inherits the agent's mark, even when the user starts it."""
    pids = {server.pid for server in servers}
    roots = [*servers, *(process for process in candidates if pids and _is_from_a_window(process, pids))]
    for root in roots:
        with contextlib.suppress(psutil.Error):
            pids |= {root.pid, *(child.pid for child in root.children(recursive=True))}
    return pids


def _is_from_a_window(process: psutil.Process, servers: Collection[int]) -> bool:
    try:
        values = [process.environ().get(name, "") for name in _WINDOW_VARIABLES]
    except (psutil.Error, OSError):
        return False
    return any(str(pid) in re.split("[,.]", value) for pid in servers for value in values)
