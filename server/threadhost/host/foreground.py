"""The life of `threadhost serve`: it is the host, or it lends its settings to the one that runs until that ends."""

import contextlib
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Callable

from threadhost import __version__, paths
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.host.serve_request import ServeRequest
from threadhost.jsonvalues import Json
from threadhost.platform.connect import PATIENCE, NoHost, connect_to_host
from threadhost.platform.lock import lock_and_listen

GOODBYE_SECONDS = 8.0


def run(request: ServeRequest, tell: Callable[[str], None]) -> None:
    """Returns, or exits with status 0, when it is told to stop."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    options, cwd = WIRE.dump(request), os.getcwd()
    deadline = time.monotonic() + PATIENCE
    while not (listener := lock_and_listen()):
        try:
            connection = connect_to_host("serve", start=False, options=options).socket
        except NoHost:  # the one that holds the lock is starting or stopping
            if time.monotonic() > deadline:
                raise HostError(
                    "refused", f"A host holds the lock and does not answer. See {paths.log_file()}."
                ) from None
            time.sleep(0.1)
            continue
        tell("Using the host that is running already. If it ends, this process takes its place.")
        _follow(connection, tell)
        deadline = time.monotonic() + PATIENCE
        time.sleep(0.1)
    _run_as_host(listener, options, cwd, tell)


def _follow(connection: socket.socket, tell: Callable[[str], None]) -> None:
    with connection, connection.makefile("rb") as lines, contextlib.suppress(ConnectionError):
        try:
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                news = json.loads(line)
                if "error" in news:
                    raise HostError("refused", news["error"])
                tell(news["note"])
        except SystemExit:
            # Leave only once the host has let go of the port and the link, so that a successor can have them.
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_WR)
                connection.settimeout(GOODBYE_SECONDS)
                lines.read()
            raise


def _run_as_host(listener: socket.socket, options: Json, cwd: str, tell: Callable[[str], None]) -> None:
    # Slow to import, and not needed beside another host.
    from threadhost.frontends.hello import Hello
    from threadhost.host.process import run_host
    from threadhost.host.serving import provide

    hello = Hello(face="serve", version=__version__, cwd=cwd, env=dict(os.environ), options=options)
    run_host(
        listener,
        on_ready=lambda: tell(f"The host is running, as pid {os.getpid()}. Its log is {paths.log_file()}"),
        alongside=lambda api: provide(hello, api, tell),
    )
