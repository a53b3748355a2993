"""Keeping a link to Helix, for ever."""

import asyncio
import contextlib
import random
from collections.abc import Callable, Mapping

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from threadhost.errors import as_host_error
from threadhost.frontends.helix.command_handler import CommandHandler
from threadhost.frontends.helix.commands import MAX_FRAME
from threadhost.frontends.helix.cursors import Cursors
from threadhost.frontends.helix.feed import CLIENT_ID, from_helix
from threadhost.frontends.helix.outbox import Outbox
from threadhost.frontends.helix.settings import SyncSettings
from threadhost.model.events import Batch
from threadhost.model.thread import Approve, Json
from threadhost.remote import websocket
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
# Helix answers a ping only after the frames before it, each of which may cost it a database write.
PING_PATIENCE = 60.0
GOODBYE_SECONDS = 2.0
# A frame must be read to be skipped. One past this is not read, and costs the link.
MAX_READ = 4 * MAX_FRAME


def pause_after(failures: int) -> float:
    return min(FIRST_PAUSE * 2.0 ** min(failures, 10), LONGEST_PAUSE / 1.25) * random.uniform(1, 1.25)


class Bridge:
    """`report` hears each change of the link's state, as a sentence."""

    def __init__(
        self,
        settings: SyncSettings,
        threads: ThreadRegistry,
        env: Mapping[str, str] | None,
        approve: Approve | None,
        report: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._threads = threads
        self._approve = approve
        self._report = report
        self._client = Client(id=CLIENT_ID, origin="sync", name="Helix", attended=False, env=env)
        secure = settings.url.startswith("wss:")
        self._tls = websocket.client_tls(settings.ca_file, settings.verify) if secure else None
        self._outbox: Outbox | None = None
        self._state = "connecting"
        self._error: str | None = None
        self._failures = 0
        self._cursors = Cursors(threads, settings.folder)
        threads.on_batch.append(self._changed)
        threads.on_deleted.append(self._deleted)

    def close(self) -> None:
        self._threads.on_batch.remove(self._changed)
        self._threads.on_deleted.remove(self._deleted)

    def status(self) -> Json:
        backlog = self._cursors.backlog()
        return {"state": self._state, "url": self._settings.shown_url, "backlog": backlog, "error": self._error}

    async def run(self) -> None:
        if self._tls and not self._settings.verify:
            self._report("TLS verification is off, as asked: anyone on the way to Helix can read the token.")
        for thread_id, turn in self._cursors.active_turns():
            if from_helix(turn):
                self._threads.get(thread_id).resume(self._client)
        while True:
            try:
                options = websocket.connect_options(self._settings.token, self._tls)
                await self._converse(await connect(self._settings.url, max_size=MAX_READ, max_queue=4, **options))
            except (OSError, WebSocketException) as error:
                self._lost("refused" if websocket.is_refusal(error) else "disconnected", websocket.explain(error))
            except Exception as error:
                self._lost("disconnected", as_host_error(error).message)
            await asyncio.sleep(pause_after(self._failures))
            self._failures += 1

    def _lost(self, state: str, reason: str) -> None:
        if reason != self._error:
            self._report(f"No link to {self._settings.shown_url}: {reason}. Trying again.")
        self._state, self._error = state, reason

    async def _converse(self, link: ClientConnection) -> None:
        self._state, self._error = "connected", None
        self._report(f"Connected to {self._settings.shown_url}, for threads in {self._settings.folder}")
        outbox = self._outbox = Outbox(link, self._threads, self._cursors)
        jobs = [self._receive(link, outbox), outbox.pump(), outbox.confirm(), websocket.heartbeat(link, PING_PATIENCE)]
        talk = asyncio.create_task(websocket.race(*jobs))
        try:
            await asyncio.wait([talk])
            talk.result()
        except asyncio.CancelledError:
            # So that Helix hears how the turns of a stopping host ended.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(GOODBYE_SECONDS):
                    await websocket.race(outbox.flushed(), asyncio.wait([talk]))
            raise
        finally:
            self._outbox = None
            self._failures = 0 if outbox.proven else self._failures
            talk.cancel()
            await asyncio.gather(talk, websocket.hang_up(link), return_exceptions=True)

    async def _receive(self, link: ClientConnection, outbox: Outbox) -> None:
        handler = CommandHandler(self._threads, self._cursors, outbox, self._client, self._approve)
        while True:
            await outbox.room()
            handler.handle(await link.recv(decode=False))
            await asyncio.sleep(0)  # frames that wait already would otherwise hold the loop

    def _changed(self, batch: Batch) -> None:
        if self._cursors.note(batch) and self._outbox:
            self._outbox.changed(batch)

    def _deleted(self, thread_id: str) -> None:
        self._cursors.forget(thread_id, self._outbox.deleted(thread_id) if self._outbox else None)
