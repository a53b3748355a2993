"""Noticing that the host's own files were deleted under it."""

import logging
import os
from pathlib import Path

import anyio

from threadhost import paths
from threadhost.api.clients import ClientsApi
from threadhost.host.socket_server import SocketServer
from threadhost.platform import lock

log = logging.getLogger(__name__)

CHECK_SECONDS = 1.0


class FolderWatch:
    """Makes the socket and the lock file again. Without its store the host stops, and `fault` says why."""

    def __init__(self, store: Path, server: SocketServer, clients: ClientsApi) -> None:
        self.fault: str | None = None
        self._server = server
        self._clients = clients
        self._store_files = [store, store.with_name(f"{store.name}-wal")]
        self._lock, self._socket = store.with_name(lock.LOCK_NAME), store.with_name(paths.SOCKET_NAME)
        self._known = {path: _identity(path) for path in (*self._store_files, self._lock, self._socket)}

    async def run(self) -> None:
        """Never returns: the server ends the host, once its clients have heard how their turns ended."""
        while not self._server.stopping.is_set():
            await anyio.sleep(CHECK_SECONDS)
            try:
                self._check()
            except OSError as error:
                log.warning("Cannot check the state folder: %s", error)
        await anyio.sleep_forever()

    def _check(self) -> None:
        if lost := next(filter(self._is_lost, self._store_files), None):
            self._stop(f"{lost} was deleted, moved or replaced")
            return
        if self._is_lost(self._lock):
            if not lock.lock_file(str(self._lock.parent)):
                self._stop(f"{self._lock} was deleted, and another host has taken it")
                return
            self._restored(self._lock)
        if self._is_lost(self._socket):
            self._server.listeners.put_nowait(lock.listen())
            self._restored(self._socket)

    def _is_lost(self, path: Path) -> bool:
        return _identity(path) != self._known[path]

    def _restored(self, path: Path) -> None:
        log.warning("%s was deleted, and has been made again", path)
        self._known[path] = _identity(path)

    def _stop(self, cause: str) -> None:
        self.fault = f"The host has stopped, with its agents, because {cause}. The next command starts a new one."
        log.error("%s", self.fault)
        for client in self._clients.all:
            client.warn(self.fault)
        self._server.stopping.set()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino
