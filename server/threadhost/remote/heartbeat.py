"""Notices a client that has stopped answering although its connection is open, as behind a dead SSH link."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import anyio

from threadhost.rpc.peer import Peer

BEAT_SECONDS = 4.0
# Counted in beats, not by the clock, so that a pause of the host's own is not held against a client.
SILENT_AFTER_BEATS = 4


def is_remote(env: Mapping[str, str] | None) -> bool:
    """Whether a client with this environment came through the listener, or has an SSH link behind it."""
    return env is None or "SSH_CONNECTION" in env


class Heartbeat:
    """Pings a quiet client, and tells `on_change` whether it is silent. It never closes the connection.

    Any reply counts, "method not found" too, so a client need not know the method. One that has never replied is
    never called silent, since it may be one that ignores such requests.
    """

    def __init__(self, peer: Peer, ping: Callable[[], asyncio.Future[Any]], on_change: Callable[[bool], None]) -> None:
        self._peer = peer
        self._send_ping = ping
        self._on_change = on_change
        self._ping: asyncio.Future[Any] | None = None
        self._replies = False
        self._silent = False

    def start(self) -> None:
        """Safe to repeat."""
        if self._ping is None:
            self._ask()
            self._peer.tasks.start(self._beat())

    async def _beat(self) -> None:
        quiet_beats = 0
        while True:
            received = self._peer.received_bytes
            await anyio.sleep(BEAT_SECONDS)
            quiet_beats = quiet_beats + 1 if self._peer.received_bytes == received else 0
            if quiet_beats:
                self._ask()
            self._set_silent(self._replies and quiet_beats >= SILENT_AFTER_BEATS)

    def _ask(self) -> None:
        """One ping at a time, so that a suspended editor wakes to no pile of them."""
        if self._ping is None or self._ping.done():
            self._ping = self._send_ping()
            self._ping.add_done_callback(self._replied)

    def _replied(self, _: object) -> None:
        self._replies = True
        self._set_silent(False)

    def _set_silent(self, silent: bool) -> None:
        if silent != self._silent and not self._peer.closed:
            self._silent = silent
            self._on_change(silent)
