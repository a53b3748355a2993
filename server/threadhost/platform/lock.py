"""Becoming the one host. Standard library only, so that a process that loses the race has cost little."""

import contextlib
import fcntl
import os
import socket

from threadhost import paths
from threadhost.errors import HostError

LOCK_NAME = "host.lock"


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
        if not lock_file(folder, then_folder=True):
            return None
        # From inside the folder the socket's address is short, however long the path is.
        os.chdir(folder)
        return listen()
    except OSError as error:
        raise HostError("storeFailed", f"Cannot use {folder}: {error.strerror or error}") from None


def lock_file(folder: str, then_folder: bool = False) -> bool:
    """Take the lock file, which every version honours. The folder's own lock holds even if that file is deleted."""
    with contextlib.ExitStack() as undo:
        undo.callback(os.close, file := os.open(os.path.join(folder, LOCK_NAME), os.O_CREAT | os.O_RDWR, 0o600))
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if then_folder:
                undo.callback(os.close, directory := os.open(folder, os.O_RDONLY))
                _lock_folder(directory)
        except BlockingIOError:
            return False
        undo.pop_all()
    return True


def _lock_folder(descriptor: int) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        pass  # NFS locks only what is open for writing, which a folder cannot be


def listen() -> socket.socket:
    """Listen in the current folder, in place of any socket that is there."""
    if os.path.lexists(paths.SOCKET_NAME):
        os.unlink(paths.SOCKET_NAME)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(paths.SOCKET_NAME)
    os.chmod(paths.SOCKET_NAME, 0o600)
    listener.listen(256)
    return listener
