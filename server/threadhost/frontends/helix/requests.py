"""Which turn serves which of Helix's prompts, and under which request id it answers.

An interaction id is a prompt's identity. A request id is only its return address, which Helix reuses and changes.
"""

import uuid
from collections.abc import Iterable, Iterator

from attrs import evolve, frozen

from threadhost.api import Api
from threadhost.api.interruptions import continuation_id, first_attempt
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Question, Turn

CLIENT_ID = "threadhost-sync"


def from_helix(turn: Turn) -> bool:
    return turn.client_id == CLIENT_ID


@frozen(kw_only=True)
class Request:
    """The newest prompt that a turn serves. It is stored, unless the turn's own id says it all."""

    ids: list[str]  # each that Helix has used for it, the newest last
    interaction_id: str | None = None
    answers: int | None = None  # the index of the question that this prompt answered

    @property
    def address(self) -> str:
        return self.ids[-1]

    def resent_as(self, request_id: str) -> "Request":
        return evolve(self, ids=[*(it for it in self.ids if it != request_id), request_id])


def _request_key(turn_id: str) -> PrivateKey[Request]:
    return PrivateKey(f"syncRequest/{turn_id}", Request)


def _turn_key(interaction_id: str) -> PrivateKey[str]:
    return PrivateKey(f"syncInteraction/{interaction_id}", str)


class Requests:
    """Reads and writes those records. With `continues`, a turn that a host's end cuts short goes on under the next."""

    def __init__(self, api: Api, continues: bool) -> None:
        self.continues = continues
        self._api = api
        self._reader = api.reader

    def of(self, thread_id: str, turn: Turn) -> Request:
        first = self._first_id(thread_id, turn)
        return self._reader.private(thread_id, _request_key(first)) or Request(ids=[first])

    def _first_id(self, thread_id: str, turn: Turn) -> str:
        """Helix has had the ending of a terminal's turn by the time that it is continued."""
        return first_attempt(self._reader, thread_id, turn).id if from_helix(turn) else turn.id

    def begin(self, thread_id: str, request: Request) -> str:
        """Record a new prompt, and return the id for its turn: the request's, unless that is taken."""
        names = filter(None, (request.address, request.interaction_id, str(uuid.uuid4())))
        turn_id = next(name for name in names if not self._reader.turn(thread_id, name))
        self._write(thread_id, turn_id, request)
        return turn_id

    def update(self, thread_id: str, turn: Turn, request: Request) -> None:
        self._write(thread_id, self._first_id(thread_id, turn), request)

    def _write(self, thread_id: str, turn_id: str, request: Request) -> None:
        if request != (self._reader.private(thread_id, _request_key(turn_id)) or Request(ids=[turn_id])):
            self._api.threads.write_private(_request_key(turn_id), {thread_id: request})
            if request.interaction_id:
                self._api.threads.write_private(_turn_key(request.interaction_id), {thread_id: turn_id})

    def find_interaction(self, thread_ids: Iterable[str], interaction_id: str) -> tuple[str, Turn] | None:
        for thread_id in thread_ids:
            turn_id = self._reader.private(thread_id, _turn_key(interaction_id))
            if turn_id and (turn := self._reader.turn(thread_id, turn_id)):
                # If the prompt was refused, another may have got that turn id since.
                request = self.of(thread_id, turn)
                if request.interaction_id == interaction_id or request.answers is not None:
                    return thread_id, turn
        return None

    def attempts(self, thread_id: str, turn: Turn) -> Iterator[Turn]:
        """The turn, and each that went on with it."""
        yield turn
        if later := self.continuation(thread_id, turn):
            yield from self.attempts(thread_id, later)

    def continuation(self, thread_id: str, turn: Turn) -> Turn | None:
        return self._reader.turn(thread_id, continuation_id(turn)) if turn.status == "interrupted" else None

    def next_host_continues(self, thread_id: str, turn: Turn) -> bool:
        api = self._api
        return self.continues and api.threads.closing and api.interruptions.gets_continuation(thread_id, turn)

    def question(self, thread_id: str, turn: Turn) -> Question | None:
        """The turn's open question, if Helix's next message is to answer it."""
        question = self._api.turns.question_for_orchestrator(thread_id)
        return question if question and question.turn_id == turn.id else None
