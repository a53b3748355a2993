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
from pathlib import Path

import uvloop

from threadhost import __version__, paths
from threadhost.host.socket_server import HELLO_BYTES, SocketServer
from threadhost.host.wiring import assemble
from threadhost.platform.descendants import MARK
from threadhost.services import Services
from threadhost.store.database import Database

log = logging.getLogger(__name__)

LOG_BYTES = 2 * 1024 * 1024
OLD_LOGS = 2


def run_host(
    listener: socket.socket,
    on_ready: Callable[[], None] = lambda: None,
    alongside: Callable[[Services], Awaitable[None]] | None = None,
) -> None:
    """Serve until stopped, by a signal or a client. With `alongside` the host is in the foreground, and ends with it.

    Raises HostError if the store cannot be opened, and whatever `alongside` raises.
    """
    # A host that an agent's shell started must not pass that agent's mark on to what it runs.
    os.environ.pop(MARK, None)
    _start_log()
    try:
        with contextlib.closing(Database(Path(paths.state_dir()))) as database:
            uvloop.run(_serve(listener, database, on_ready, alongside))
    finally:
        with contextlib.suppress(OSError):
            os.unlink(paths.SOCKET_NAME)
        log.info("Stopped")


async def _serve(
    listener: socket.socket,
    database: Database,
    on_ready: Callable[[], None],
    alongside: Callable[[Services], Awaitable[None]] | None,
) -> None:
    services = assemble(database)
    socket_server = SocketServer(services, foreground=alongside is not None)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, socket_server.stopping.set)
    server = await asyncio.start_unix_server(socket_server.admit, sock=listener, limit=HELLO_BYTES, backlog=256)
    log.info("threadhost %s is ready, as pid %s", __version__, os.getpid())
    gc.freeze()  # the imported types are most of the heap, and scanning them would pause every stream
    on_ready()
    companion = asyncio.ensure_future(alongside(services) if alongside else socket_server.stopping.wait())
    companion.add_done_callback(lambda _: socket_server.stopping.set())
    try:
        await socket_server.stopping.wait()
    finally:
        # Threads first, so that clients still hear how their turns ended.
        await services.threads.close()
        companion.cancel()
        server.close()
        await socket_server.close()
    with contextlib.suppress(asyncio.CancelledError):
        await companion


def _start_log() -> None:
    file = logging.handlers.RotatingFileHandler(
        paths.log_file(), maxBytes=LOG_BYTES, backupCount=OLD_LOGS, encoding="utf-8", delay=True
    )
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # a log on a full disk must not fail what was being logged
    logging.getLogger().addHandler(file)
    # Libraries stay at WARNING: below it, pygls logs prompts and files, and websockets logs headers.
    logging.getLogger("threadhost").setLevel(logging.INFO)
