"""Carrying out Helix's commands. What follows from a command reaches Helix from the store."""

import logging

from attrs import evolve

from threadhost.api import Api, Client
from threadhost.errors import as_host_error
from threadhost.frontends.helix import commands, frames
from threadhost.frontends.helix.answers import read_answer
from threadhost.frontends.helix.commands import BadFrame, Cancel, Chat, OpenThread, QueryUi
from threadhost.frontends.helix.cursors import Cursors
from threadhost.frontends.helix.feed import is_for_helix
from threadhost.frontends.helix.matching import TurnMatcher
from threadhost.frontends.helix.outbox import Outbox
from threadhost.frontends.helix.requests import Request
from threadhost.frontends.helix.sandbox import Sandbox
from threadhost.frontends.helix.zed_settings import ZED_AGENT
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Approve, Question, Turn
from threadhost.paths import folders_overlap

log = logging.getLogger(__name__)

_MCP_STATES = {
    "connected": "running",
    "pending": "starting",
    "failed": "error",
    "needs-auth": "error",
    "disabled": "stopped",
}


class CommandHandler:
    """Handles the frames of one link, one at a time."""

    def __init__(
        self,
        api: Api,
        cursors: Cursors,
        outbox: Outbox,
        client: Client,
        approve: Approve | None,
        sandbox: Sandbox | None,
    ) -> None:
        self._sandbox = sandbox
        self._requests = cursors.requests
        self._api = api
        self._reader = api.reader
        self._cursors = cursors
        self._outbox = outbox
        self._client = client
        self._approve = approve
        self._last_created: str | None = None
        self._matcher = TurnMatcher(api.reader, cursors)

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
                    await self._open(command)
                case QueryUi():
                    self._query_ui(command.query_id)
        except Exception as error:
            problem = as_host_error(error)
            log.warning("%s failed: %s", type(command).__name__, problem.message)
            if isinstance(command, Chat) and command.interaction_id:
                self._outbox.reply(frames.error(command.request_id, problem.message))
            elif isinstance(command, Chat):
                self._refuse(command.request_id, problem.message)
            elif isinstance(command, Cancel):
                self._outbox.reply(frames.turn_cancelled(command.request_id, False))

    def _refuse(self, request_id: str | None, reason: str) -> None:
        """Unless the request has a turn, which has an ending of its own."""
        if request_id and not any(is_for_helix(*found) for found in self._matcher.with_id(request_id)):
            self._outbox.reply(frames.error(request_id, reason))

    async def _chat(self, chat: Chat) -> None:
        if known := self._matcher.accepted_before(chat):
            self._repeat(chat, *known)
            return
        if chat.thread_id and not await self._admits(chat.thread_id, chat.request_id, chat.agent):
            return
        if not (thread_id := chat.thread_id or (chat.interrupt and self._still_starting())):
            thread_id = self._api.threads.create(self._client, self._agent_for(chat.agent), self._cursors.folder).id
            self._last_created = thread_id
        request = Request(ids=[chat.request_id], interaction_id=chat.interaction_id)
        question = self._api.turns.question_for_orchestrator(thread_id)
        if question and self._answer(thread_id, question, chat.message, request):
            return
        if self._sandbox:
            self._sandbox.shown = thread_id
            await self._sandbox.apply_settings(self._reader.thread(thread_id))
        client = evolve(self._client, origin="editor") if chat.typed else self._client
        prompt: list[ContentBlock] = [text_block(chat.message)]
        # A message that does not fit the form reaches the agent all the same, in place of the answer.
        interrupt = chat.interrupt or question is not None
        turn_id = self._requests.begin(thread_id, request)
        await self._api.turns.start(client, thread_id, prompt, turn_id, interrupt, self._approve)

    def _agent_for(self, name: str | None) -> str | None:
        if self._sandbox:
            settings = self._sandbox.settings.checked()
            return settings.agent_for(name) if name else settings.current_agent
        return None if name == ZED_AGENT else name

    def _repeat(self, chat: Chat, thread_id: str, turn: Turn) -> None:
        """Answer under the id that Helix used last."""
        request = self._requests.of(thread_id, turn)
        if chat.interaction_id and request.interaction_id not in (None, chat.interaction_id):
            # Its question has been answered since, and the turn serves that message now.
            waited = evolve(turn, status="completed", usage=None)
            self._outbox.reply(frames.ending(self._reader.thread(thread_id), waited, chat.request_id, None))
            return
        request = evolve(
            request.resent_as(chat.request_id), interaction_id=chat.interaction_id or request.interaction_id
        )
        self._requests.update(thread_id, turn, request)
        self._api.turns.resume(self._client, thread_id)
        for attempt in self._requests.attempts(thread_id, turn):
            self._outbox.feed(thread_id).repeat(attempt)
            if not attempt.ended:
                self._cursors.note_address(thread_id, attempt)
        self._outbox.mark_changed(thread_id)

    def _answer(self, thread_id: str, question: Question, message: str, request: Request) -> bool:
        """Whether the message answered the question. The rest of the turn then goes to its request."""
        was_shown = self._outbox.feed(thread_id).progress.asked == question.index
        if not was_shown or (content := read_answer(question, message)) is None:
            return False
        turn = self._reader.existing_turn(thread_id, question.turn_id)
        self._requests.update(thread_id, turn, evolve(request, answers=question.index))
        self._cursors.note_address(thread_id, turn)
        self._api.turns.answer(thread_id, question.id, "accept", content)
        return True

    def _still_starting(self) -> str | None:
        """An interrupt that crossed thread_created on the wire names no thread, but means the one just begun."""
        if self._last_created and self._last_created in self._cursors.confirmed:
            state = self._reader.unfinished(self._last_created)
            if state.turns and state.next_entry == 0:
                return self._last_created
        return None

    async def _admits(self, thread_id: str, request_id: str | None, agent: str | None) -> bool:
        """Tells Helix why not."""
        if self._sandbox and not self._reader.find(thread_id):
            await self._sandbox.take_up(self._client, self._cursors.folder, thread_id, agent)
            if thread_id in self._cursors.confirmed:
                self._outbox.feed(thread_id).already_known(self._reader.thread(thread_id).title)
        if thread_id in self._cursors.confirmed:
            return True
        if self._reader.find(thread_id):
            reason = f"it is outside the bridge's folder, {self._cursors.folder}"
            self._outbox.reply(frames.thread_load_error(thread_id, request_id, reason))
        else:
            self._outbox.reply(frames.thread_missing(thread_id, request_id))
        return False

    async def _cancel(self, request_id: str) -> None:
        cancelled = False
        if found := self._matcher.active(request_id):
            thread_id, turn = found
            if cancelled := await self._api.turns.cancel(thread_id, turn.id):
                self._outbox.feed(thread_id).cancel_told(turn.id)
        self._outbox.reply(frames.turn_cancelled(request_id, cancelled))

    async def _open(self, command: OpenThread) -> None:
        if await self._admits(command.thread_id, command.request_id, command.agent):
            if self._sandbox:
                self._sandbox.shown = command.thread_id
            self._api.turns.resume(self._client, command.thread_id)
            home = self._reader.thread(command.thread_id).home
            for client in self._api.clients.all:
                if not client.folders or any(folders_overlap(home, folder) for folder in client.folders):
                    client.show(command.thread_id)
            self._outbox.ready(command.thread_id)

    def _query_ui(self, query_id: str) -> None:
        on_screen = [client.shown_thread for client in reversed(self._api.clients.all)]
        on_screen.append(self._sandbox.shown if self._sandbox else None)
        shown = next((thread_id for thread_id in on_screen if thread_id in self._cursors.confirmed), None)
        state = self._reader.unfinished(shown) if shown else None
        # Agents start these servers, and only some say how that went.
        told = self._api.threads.mcp_states(shown) if shown else {}
        servers = {
            name: _MCP_STATES.get(told.get(name, ""), "configured") for name in self._api.agents.mcp_server_names
        }
        thread, entries = (state.thread, state.next_entry) if state else (None, 0)
        self._outbox.reply(frames.ui_state(query_id, thread, entries, servers))
