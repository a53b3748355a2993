"""Carrying out Helix's commands. What follows from a command reaches Helix from the store."""

import logging
from collections.abc import Iterator
from pathlib import PurePath

from attrs import evolve

from threadhost.api import Api, Client
from threadhost.errors import HostError, as_host_error
from threadhost.frontends.helix import commands, frames
from threadhost.frontends.helix.commands import BadFrame, Cancel, Chat, OpenThread, QueryUi
from threadhost.frontends.helix.cursors import Cursors, home_of
from threadhost.frontends.helix.feed import from_helix, is_for_helix
from threadhost.frontends.helix.outbox import Outbox
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Approve, Thread, Turn

log = logging.getLogger(__name__)

DEFAULT_AGENT = "zed-agent"


class CommandHandler:
    """Handles the frames of one link, one at a time."""

    def __init__(self, api: Api, cursors: Cursors, outbox: Outbox, client: Client, approve: Approve | None):
        self._api = api
        self._reader = api.reader
        self._cursors = cursors
        self._outbox = outbox
        self._client = client
        self._approve = approve
        self._last_created: str | None = None

    async def handle(self, frame: bytes) -> None:
        # What a stopping host leaves undone, Helix sends again to the next.
        if self._api.threads.closing:
            return
        self._api.threads.flush()
        try:
            command = commands.parse(frame)
        except BadFrame as bad:
            log.warning("Skipped a frame of %d bytes: %s", len(frame), bad)
            self._refuse(bad.request_id, f"Bad frame: {bad}")
            return
        try:
            match command:
                case Chat():
                    await self._chat(command)
                case Cancel():
                    await self._cancel(command.request_id)
                case OpenThread():
                    self._open(command)
                case QueryUi():
                    self._query_ui(command.query_id)
        except Exception as error:
            problem = as_host_error(error)
            log.warning("%s failed: %s", type(command).__name__, problem.message)
            if isinstance(command, Chat):
                self._refuse(command.request_id, problem.message)
            elif isinstance(command, Cancel):
                self._outbox.reply(frames.turn_cancelled(command.request_id, False))

    def _refuse(self, request_id: str | None, reason: str) -> None:
        """Unless the request has a turn, which has an ending of its own."""
        if request_id and not any(is_for_helix(*found) for found in self._turns_named(request_id)):
            self._outbox.reply(frames.error(request_id, reason))

    def _turns_named(self, request_id: str) -> Iterator[tuple[Thread, Turn]]:
        for thread_id in self._reader.threads_with_turn(request_id):
            if thread_id in self._cursors.confirmed and (turn := self._reader.turn(thread_id, request_id)):
                yield self._reader.thread(thread_id), turn

    async def _chat(self, chat: Chat) -> None:
        for thread, turn in self._turns_named(chat.request_id):
            # Editors choose ids too, which need be unique only in their own thread.
            if from_helix(turn) or thread.id == chat.thread_id:
                if not is_for_helix(thread, turn):
                    raise HostError("refused", "A turn has that request_id already")
                self._api.turns.resume(self._client, thread.id)
                self._outbox.feed(thread.id).repeat(turn)
                self._outbox.mark_changed(thread.id)
                return
        if chat.thread_id and not self._admits(chat.thread_id, chat.request_id):
            return
        if not (thread_id := chat.thread_id or (chat.interrupt and self._still_starting())):
            agent = None if chat.agent == DEFAULT_AGENT else chat.agent
            thread_id = self._last_created = self._api.threads.create(self._client, agent, self._cursors.folder).id
        client = evolve(self._client, origin="editor") if chat.typed else self._client
        prompt: list[ContentBlock] = [text_block(chat.message)]
        await self._api.turns.start(client, thread_id, prompt, chat.request_id, chat.interrupt, self._approve)

    def _still_starting(self) -> str | None:
        """An interrupt that crossed thread_created on the wire names no thread, but means the one just begun."""
        if self._last_created and self._last_created in self._cursors.confirmed:
            state = self._reader.unfinished(self._last_created)
            if state.turns and state.next_entry == 0:
                return self._last_created
        return None

    def _admits(self, thread_id: str, request_id: str | None) -> bool:
        """Tells Helix why not."""
        if thread_id in self._cursors.confirmed:
            return True
        if self._reader.find(thread_id):
            reason = f"it is outside the bridge's folder, {self._cursors.folder}"
            self._outbox.reply(frames.thread_load_error(thread_id, request_id, reason))
        else:
            self._outbox.reply(frames.thread_missing(thread_id, request_id))
        return False

    async def _cancel(self, request_id: str) -> None:
        unended = [(thread, turn) for thread, turn in self._turns_named(request_id) if not turn.ended]
        cancelled = False
        if unended:
            thread, _ = max(unended, key=lambda found: from_helix(found[1]))
            if cancelled := await self._api.turns.cancel(thread.id, request_id):
                self._outbox.feed(thread.id).cancel_told(request_id)
        self._outbox.reply(frames.turn_cancelled(request_id, cancelled))

    def _open(self, command: OpenThread) -> None:
        if self._admits(command.thread_id, command.request_id):
            self._api.turns.resume(self._client, command.thread_id)
            home = home_of(self._reader.thread(command.thread_id))
            for client in self._api.clients.all:
                if not client.folders or any(_overlap(home, PurePath(folder)) for folder in client.folders):
                    client.show(command.thread_id)
            self._outbox.ready(command.thread_id)

    def _query_ui(self, query_id: str) -> None:
        on_screen = (client.shown_thread for client in reversed(self._api.clients.all))
        shown = next((thread_id for thread_id in on_screen if thread_id in self._cursors.confirmed), None)
        state = self._reader.unfinished(shown) if shown else None
        # Agents start these servers and do not report on them, so no more than this is known.
        servers = dict.fromkeys(self._api.agents.mcp_server_names, "configured")
        thread, entries = (state.thread, state.next_entry) if state else (None, 0)
        self._outbox.reply(frames.ui_state(query_id, thread, entries, servers))


def _overlap(one: PurePath, other: PurePath) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
