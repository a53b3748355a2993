"""One thread, as one ACP client has it open: a cursor over the store."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import anyio

from threadhost.api import Api
from threadhost.api.clients import Subscription
from threadhost.errors import HostError
from threadhost.frontends.acp import params, shapes
from threadhost.frontends.acp.asking import ask_permission, ask_question
from threadhost.frontends.acp.carrying_on import SessionNote
from threadhost.frontends.acp.client import AcpClient
from threadhost.frontends.acp.encoder import UpdateEncoder
from threadhost.frontends.dialogs import Dialogs
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.events import Append, Batch, EntryEvent, Event, ThreadEvent, TurnEvent
from threadhost.model.thread import Ask, Permission, Question, Thread, ToolCall, Turn
from threadhost.rpc.errors import PeerGone, RpcError
from threadhost.tasks import fail, settle


class ClientSession:
    """An open session. Call `replay` or `skip_history` before the reply that opens it, and `follow` after.

    Its `id` is its thread's, unless it was opened as an outside session.
    """

    def __init__(
        self, client: AcpClient, api: Api, session_id: str, thread_id: str, setup: params.Setup, commands: list[Json]
    ) -> None:
        self.id = session_id
        self.client = client
        self.api = api
        self.thread_id = thread_id
        self.dialogs = Dialogs(self._ask, self.remark, client.tasks)
        self.note = SessionNote(client, session_id, thread_id, setup)
        self._reader = api.reader
        self._encoder = UpdateEncoder(commands, client.shows_booleans, client.shows_terminals, client.is_zed)
        self._seq = self._reader.seq(thread_id)
        self._subscription: Subscription | None = None
        self._prompts: dict[str, Callable[[Turn | None], None]] = {}
        self._stoppable: set[anyio.CancelScope] = set()
        self._commands_repeated = False
        self._closed = False

    @property
    def thread(self) -> Thread:
        return self._reader.thread(self.thread_id)

    async def replay(self) -> None:
        """An entry at a time, so that a long thread neither holds the loop nor floods the stream."""
        settled = True
        for turn in self._reader.turns(self.thread_id):
            # After a turn that can still grow, a pause would let the next one overtake its end.
            settled = settled and turn.ended
            self._send(self._encoder.begin(turn))
            for entry in self._reader.entries(self.thread_id, turn.id):
                self._send(self._encoder.tell([EntryEvent(entry)]))
                if settled:
                    await self.client.stream.drained()
            self._send(self._encoder.tell([TurnEvent(turn)]))

    async def learn_settings(self) -> None:
        """Start an agent that has never run, as after a hand-over, so that the client can offer its modes."""
        if not self.api.threads.knows_settings(self.thread_id):
            with contextlib.suppress(HostError):  # the history is worth showing all the same, and a prompt says why
                await self.api.threads.prepared(self.client.identity, self.thread_id)

    def skip_history(self, up_to_turn: int | None = None) -> None:
        """Count as told whatever could still be added to, except the open calls, which `follow` announces.

        The turns after the one with that index are sent.
        """
        missed: list[list[Event]] = []
        for turn in self._reader.turns(self.thread_id, newest_first=True):
            if up_to_turn is not None and turn.index > up_to_turn:
                missed.append([*map(EntryEvent, self._reader.entries(self.thread_id, turn.id)), TurnEvent(turn)])
                continue
            entries = self._reader.abridged.entries(self.thread_id, turn.id)
            closed = [entry for entry in entries if not (isinstance(entry, ToolCall) and entry.open)]
            list(self._encoder.tell([*map(EntryEvent, closed), TurnEvent(turn)]))
            if turn.ended and turn.started_at:
                break
        for events in reversed(missed):
            self._send(self._encoder.tell(events))

    def follow(self) -> None:
        if self._closed:
            return
        self._subscription = self.api.clients.subscribe(
            self.client.identity, self.thread_id, self._seq, self._deliver, self.client.stream
        )
        self._subscription.catch_up()
        stored = self._reader.unfinished(self.thread_id)
        self._tell([*map(EntryEvent, stored.entries), ThreadEvent(stored.thread)])
        if self.client.can("fs", "readTextFile"):
            self.api.buffers.add_reader(self.thread_id, self._read_file)

    def repeat_commands(self) -> None:
        """Zed misses a list that comes right behind the reply which opened the session, and then refuses /stop."""
        if self._subscription and not self._commands_repeated:
            self._commands_repeated = True
            self._send([self._encoder.commands()])

    def close(self) -> None:
        """The turns go on. That is the point of the host, although ACP would have them cancelled."""
        self._closed = True
        if self._subscription:
            self._subscription.close()
        self.api.buffers.remove_reader(self.thread_id, self._read_file)
        self.dialogs.withdraw()
        for end in self._prompts.values():
            end(None)

    def start_turn(self, prompt: list[ContentBlock], reply_to: Callable[[Turn | None], Json]) -> asyncio.Future[Json]:
        """Gives the reply to the ended turn once all of it has been sent, or to None if the session is closed first."""
        turn_id = str(uuid.uuid4())
        self._encoder.own_turns.add(turn_id)
        accepted = self.api.turns.start(self.client.identity, self.thread_id, prompt, turn_id)
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._prompts[turn_id] = partial(settle, reply, reply_to)

        def check(_: object) -> None:
            if isinstance(error := accepted.exception(), Exception):
                self._prompts.pop(turn_id, None)
                fail(reply, error)

        if not accepted.done():
            accepted.add_done_callback(check)
        return reply

    @contextlib.contextmanager
    def stoppable(self) -> Iterator[None]:
        """Lets `cancel` end the body."""
        with anyio.CancelScope() as scope:
            self._stoppable.add(scope)
            try:
                yield
            finally:
                self._stoppable.remove(scope)

    def cancel(self) -> None:
        """Cancel this client's own commands and prompts; with none, whatever runs."""
        for scope in self._stoppable:
            scope.cancel()
        running = None if self._stoppable else self.api.turns.running(self.thread_id)
        for turn_id in list(self._prompts) or ([running.id] if running else []):
            self.api.turns.cancel(self.thread_id, turn_id)

    def say(self, text: str) -> None:
        """Show Markdown to this client alone. It is not part of the thread."""
        self._send([shapes.text_chunk("agent_message_chunk", str(uuid.uuid4()), text)])

    def remark(self, text: str) -> None:
        self._send([shapes.host_message(str(uuid.uuid4()), text)])

    def _deliver(self, batch: Batch) -> None:
        self._tell(batch.events)

    def _tell(self, events: list[Event]) -> None:
        self._send(self._encoder.tell(events))
        if self.client.notes.active and not (self._closed or all(isinstance(event, Append) for event in events)):
            self.note.update(self._encoder.last_turn, self._encoder.farewell())
        for event in events:
            if isinstance(event, EntryEvent) and isinstance(event.entry, Ask):
                self.dialogs.update(event.entry)
                if (
                    isinstance(event.entry, Question)
                    and event.entry.completed
                    and self.client.can("elicitation", "url")
                ):
                    self.client.notify("elicitation/complete", {"elicitationId": f"{self.id}/{event.entry.id}"})
            elif isinstance(event, TurnEvent) and event.turn.ended and (end := self._prompts.pop(event.turn.id, None)):
                end(event.turn)

    def _send(self, updates: Iterable[Json]) -> None:
        for update in () if self._closed else updates:
            self.client.notify("session/update", {"sessionId": self.id, "update": update})

    async def _ask(self, entry: Ask) -> None:
        if isinstance(entry, Permission):
            if (option_id := await ask_permission(self.client, self.id, entry)) is not None:
                self.api.turns.respond(self.thread_id, entry.id, option_id)
        elif answer := await ask_question(self.client, self.id, entry):
            self.api.turns.answer(self.thread_id, entry.id, *answer)

    async def _read_file(self, path: Path) -> str | None:
        wanted = {"sessionId": self.id, "path": str(path)}
        try:
            reply = await self.client.request("fs/read_text_file", wanted, withdraw=True)
        except (RpcError, PeerGone):
            return None
        content = reply.get("content") if isinstance(reply, dict) else None
        return content if isinstance(content, str) else None
