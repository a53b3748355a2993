"""The host's life, from a claimed socket to a clean end."""

import asyncio
import contextlib
import gc
import logging
import logging.handlers
import os
import signal
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import anyio
import uvloop

from threadhost import __version__, paths
from threadhost.api import Api
from threadhost.errors import HostError
from threadhost.host.folder_watch import FolderWatch
from threadhost.host.socket_server import SocketServer
from threadhost.host.web import open_web
from threadhost.host.wiring import open_host
from threadhost.platform.descendants import MARK
from threadhost.store.database import Database
from threadhost.tasks import race

log = logging.getLogger(__name__)

LOG_BYTES = 2 * 1024 * 1024
OLD_LOGS = 2


def run_host(
    listener: socket.socket,
    on_ready: Callable[[], None] = lambda: None,
    alongside: Callable[[Api], Awaitable[None]] | None = None,
) -> None:
    """Serve until stopped, by a signal or a client. With `alongside` the host is in the foreground, and ends with it.

    Raises HostError if the store cannot be opened or is deleted, and whatever `alongside` raises.
    """
    # A host that an agent's shell started must not pass that agent's mark on to what it runs.
    os.environ.pop(MARK, None)
    _start_log()
    try:
        with contextlib.closing(Database(Path(paths.state_dir()))) as database:
            options = {"loop_factory": uvloop.new_event_loop}
            anyio.run(_serve, listener, database, on_ready, alongside, backend_options=options)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(paths.SOCKET_NAME)
        log.info("Stopped")


async def _serve(
    listener: socket.socket,
    database: Database,
    on_ready: Callable[[], None],
    alongside: Callable[[Api], Awaitable[None]] | None,
) -> None:
    async with open_host(database, paths.config_file()) as api, open_web(api) as web:
        server = SocketServer(api, web, foreground=alongside is not None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, server.stopping.set)
        log.info("threadhost %s is ready, as pid %s", __version__, os.getpid())
        gc.freeze()  # the imported types are most of the heap, and scanning them would pause every stream
        watch = FolderWatch(database.path, server, api.clients)
        on_ready()
        companions = [partial(alongside, api)] if alongside else []
        await race(partial(server.serve, listener), watch.run, *companions)
    if watch.fault:
        raise HostError("storeFailed", watch.fault)


def _start_log() -> None:
    file = logging.handlers.RotatingFileHandler(
        paths.log_file(), maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8", delay=True
    )
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # a log on a full disk must not fail what was being logged
    logging.getLogger().addHandler(file)
    # Libraries stay at WARNING: below it, pygls logs prompts and files, and websockets logs headers.
    logging.getLogger("threadhost").setLevel(logging.INFO)
