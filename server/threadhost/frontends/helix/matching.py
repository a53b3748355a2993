"""Finding the turn that one of Helix's commands means."""

from collections.abc import Iterator

from threadhost.api import Reader
from threadhost.errors import HostError
from threadhost.frontends.helix import markdown
from threadhost.frontends.helix.commands import Chat
from threadhost.frontends.helix.cursors import Cursors
from threadhost.frontends.helix.feed import is_for_helix
from threadhost.frontends.helix.requests import from_helix
from threadhost.model.thread import Thread, Turn
from threadhost.tasks import loop_time

# Helix sends a waiting prompt again as soon as a link is ready. The same words later on are a new prompt.
RESEND_SECONDS = 60.0
_AFTER_SYSTEM_PROMPT = "**User Request:**\n"


class TurnMatcher:
    """Serves one link. A match is a thread's id and a turn."""

    def __init__(self, reader: Reader, cursors: Cursors) -> None:
        self._reader = reader
        self._cursors = cursors
        self._requests = cursors.requests
        self._resends_until = loop_time() + RESEND_SECONDS
        self._first_unconfirmed = {
            thread_id: progress.closed
            for thread_id, progress in cursors.confirmed.items()
            if progress.closed < reader.turn_count(thread_id)
        }

    def accepted_before(self, chat: Chat) -> tuple[str, Turn] | None:
        if chat.interaction_id:
            found = self._requests.find_interaction(self._cursors.confirmed, chat.interaction_id)
            return found or self._unnamed(chat, chat.interaction_id)
        for thread, turn in self.with_id(chat.request_id):
            # Editors choose ids too, which need be unique only in their own thread.
            if from_helix(turn) or thread.id == chat.thread_id:
                if not is_for_helix(thread, turn):
                    raise HostError("refused", "A turn has that request_id already")
                return thread.id, turn
        return found if (found := self.active(chat.request_id)) and from_helix(found[1]) else None

    def with_id(self, turn_id: str) -> Iterator[tuple[Thread, Turn]]:
        for thread_id in self._reader.threads_with_turn(turn_id):
            if thread_id in self._cursors.confirmed and (turn := self._reader.turn(thread_id, turn_id)):
                yield self._reader.thread(thread_id), turn

    def active(self, request_id: str) -> tuple[str, Turn] | None:
        """An unended turn that has had that request id. Helix's own come first, and then the one that has it now."""
        found = [
            ((from_helix(turn), request.address == request_id), (thread_id, turn))
            for thread_id in self._cursors.confirmed
            for turn in self._reader.unfinished_turns(thread_id)
            if request_id in (request := self._requests.of(thread_id, turn)).ids
        ]
        return max(found, key=lambda ranked: ranked[0])[1] if found else None

    def _unnamed(self, chat: Chat, interaction_id: str) -> tuple[str, Turn] | None:
        """A turn whose interaction Helix names only now, as it sends the prompt again.

        Either its request id was the interaction's, or only the text tells, as with a prompt from an editor.
        """
        for thread, named in self.with_id(interaction_id):
            if from_helix(named) and not self._requests.of(thread.id, named).interaction_id:
                return thread.id, named
        thread_id = chat.thread_id or ""
        index = self._first_unconfirmed.pop(thread_id, None)
        turn = None if index is None or loop_time() > self._resends_until else self._reader.turn_at(thread_id, index)
        if turn and is_for_helix(self._reader.thread(thread_id), turn):
            text = markdown.prompt(turn.prompt)
            is_same = chat.message == text or chat.message.endswith(_AFTER_SYSTEM_PROMPT + text)
            if is_same and not self._requests.of(thread_id, turn).interaction_id:
                return thread_id, turn
        return None
