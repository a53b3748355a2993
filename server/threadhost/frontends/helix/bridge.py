"""Keeping a link to Helix, for ever."""

import contextlib
import random
from collections.abc import Callable, Mapping
from functools import partial

import anyio
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from threadhost.api import Api, Client
from threadhost.errors import as_host_error
from threadhost.frontends.helix.command_handler import CommandHandler
from threadhost.frontends.helix.commands import MAX_FRAME
from threadhost.frontends.helix.cursors import Cursors
from threadhost.frontends.helix.outbox import Outbox
from threadhost.frontends.helix.requests import CLIENT_ID, Requests, from_helix
from threadhost.frontends.helix.sandbox import Sandbox
from threadhost.frontends.helix.settings import SyncSettings
from threadhost.jsonvalues import Json
from threadhost.model.events import Batch
from threadhost.model.thread import Approve
from threadhost.remote import websocket
from threadhost.tasks import race

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
# Helix answers a ping only after the frames before it, each of which may cost it a database write.
PING_PATIENCE = 60.0
GOODBYE_SECONDS = 2.0
# A frame must be read to be skipped. One past this is not read, and costs the link.
MAX_READ = 4 * MAX_FRAME


def pause_after(failures: int) -> float:
    return min(FIRST_PAUSE * 2.0 ** min(failures, 10), LONGEST_PAUSE / 1.25) * random.uniform(1, 1.25)


class Bridge:
    """The link to Helix, which it dials again whenever it is lost. `report` hears of each change."""

    def __init__(
        self,
        settings: SyncSettings,
        api: Api,
        env: Mapping[str, str] | None,
        approve: Approve | None,
        report: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._api = api
        self._approve = approve
        self._report = report
        self._client = Client(id=CLIENT_ID, origin="sync", name="Helix", attended=False, env=env)
        secure = settings.url.startswith("wss:")
        self._tls = websocket.client_tls(settings.ca_file, settings.verify) if secure else None
        self._outbox: Outbox | None = None
        self._state = "connecting"
        self._error: str | None = None
        self._failures = 0
        self._sandbox = Sandbox(api, settings.zed_settings) if settings.zed_settings else None
        self._cursors = Cursors(api, settings.folder, Requests(api, bool(self._sandbox) or api.interruptions.enabled))

    def status(self) -> Json:
        backlog = self._cursors.backlog()
        return {"state": self._state, "url": self._settings.shown_url, "backlog": backlog, "error": self._error}

    async def run(self) -> None:
        threads = self._api.threads
        with contextlib.ExitStack() as stack:
            stack.enter_context(threads.listening(on_batch=self._changed, on_deleted=self._deleted))
            if sandbox := self._sandbox:
                stack.enter_context(self._api.agents.configured_by(lambda it: sandbox.settings.latest().laid_over(it)))
                threads.shared_folder = self._settings.folder
                stack.callback(setattr, threads, "shared_folder", None)
            if self._cursors.requests.continues:
                self._continue_interrupted()
            await self._keep_connected()

    def _continue_interrupted(self) -> None:
        """Go on with each turn that Helix still waits for."""
        for thread_id, progress in list(self._cursors.confirmed.items()):
            turn = self._api.interruptions.interrupted(thread_id)
            awaited = turn and from_helix(turn) and turn.index >= progress.closed
            if turn and awaited and (not self._sandbox or self._sandbox.still_uses(self._api.reader.thread(thread_id))):
                self._api.interruptions.go_on(thread_id, turn, self._client.env)

    async def _keep_connected(self) -> None:
        if self._tls and not self._settings.verify:
            self._report("TLS verification is off, as asked: anyone on the way to Helix can read the token.")
        for thread_id, turn in self._cursors.active_turns():
            if from_helix(turn):
                self._api.turns.resume(self._client, thread_id)
        while True:
            try:
                options = websocket.connect_options(self._settings.token, self._tls)
                await self._converse(await connect(self._settings.url, max_size=MAX_READ, max_queue=4, **options))
            except (OSError, WebSocketException) as error:
                self._lost("refused" if websocket.is_refusal(error) else "disconnected", websocket.explain(error))
            except Exception as error:
                self._lost("disconnected", as_host_error(error).message)
            await anyio.sleep(pause_after(self._failures))
            self._failures += 1

    def _lost(self, state: str, reason: str) -> None:
        if reason != self._error:
            self._report(f"No link to {self._settings.shown_url}: {reason}. Trying again.")
        self._state, self._error = state, reason

    async def _converse(self, link: ClientConnection) -> None:
        self._state, self._error = "connected", None
        self._report(f"Connected to {self._settings.shown_url}, for threads in {self._settings.folder}")
        outbox = self._outbox = Outbox(link, self._api, self._cursors)
        talking = anyio.CancelScope(shield=True)
        silent = anyio.Event()

        async def talk() -> None:
            try:
                with talking:
                    heartbeat = partial(websocket.heartbeat, link, PING_PATIENCE)
                    await race(partial(self._receive, link, outbox), outbox.pump, outbox.confirm, heartbeat)
            finally:
                silent.set()

        async def say_goodbye() -> None:
            """Once cancelled, let Helix hear how the turns of a stopping host ended."""
            try:
                await anyio.sleep_forever()
            finally:
                with anyio.move_on_after(GOODBYE_SECONDS, shield=True):
                    await race(outbox.flushed, silent.wait)
                talking.cancel()

        try:
            await race(talk, say_goodbye)
        finally:
            self._outbox = None
            self._failures = 0 if outbox.proven else self._failures
            await websocket.hang_up(link)

    async def _receive(self, link: ClientConnection, outbox: Outbox) -> None:
        handler = CommandHandler(self._api, self._cursors, outbox, self._client, self._approve, self._sandbox)
        while True:
            await outbox.room()
            await handler.handle(await link.recv(decode=False))
            await anyio.sleep(0)  # frames that wait already would otherwise hold the loop

    def _changed(self, batch: Batch) -> None:
        if self._cursors.note(batch) and self._outbox:
            self._outbox.changed(batch)

    def _deleted(self, thread_id: str) -> None:
        self._cursors.forget(thread_id, self._outbox.deleted(thread_id) if self._outbox else None)
