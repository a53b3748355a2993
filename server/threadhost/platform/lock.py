"""Becoming the one host. Standard library only, so that a process that loses the race has cost little."""

import fcntl
import os
import socket

from threadhost import paths
from threadhost.errors import HostError


def lock_and_listen() -> socket.socket | None:
    """Lock the state folder, move into it and listen. None if another host has the lock.

    The lock is held until the process ends, however it does.
    """
    folder = paths.state_dir()
    if "THREADHOST_HOME" in os.environ:
        os.environ["THREADHOST_HOME"] = folder  # it may have been relative to the folder that we leave
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.stat(folder).st_uid != os.geteuid():
            raise HostError(
                "refused", f"{folder} belongs to another user. Set THREADHOST_HOME to a folder of your own."
            )
        os.chmod(folder, os.stat(folder).st_mode & 0o700)
        lock = os.open(os.path.join(folder, "host.lock"), os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            return None
        # From inside the folder the socket's address is short, however long the path is.
        os.chdir(folder)
        if os.path.lexists(paths.SOCKET_NAME):
            os.unlink(paths.SOCKET_NAME)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(paths.SOCKET_NAME)
        os.chmod(paths.SOCKET_NAME, 0o600)
        listener.listen(256)
    except OSError as error:
        raise HostError("storeFailed", f"Cannot use {folder}: {error.strerror or error}") from None
    return listener
