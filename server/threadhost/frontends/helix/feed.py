"""One thread's cursor: the frames that take Helix from what it has to what the store holds. Nothing here waits.

Helix keeps one stream per thread and takes any ending for the end of that stream, so turns go out strictly in order.
A request can span several turns, when one is continued. A turn can span several requests, when it asks a question.
"""

from attrs import evolve, frozen

from threadhost.api import Reader
from threadhost.api.interruptions import is_continuation
from threadhost.frontends.helix import frames, markdown
from threadhost.frontends.helix.requests import Request, Requests, from_helix
from threadhost.frontends.helix.turn_stream import TurnStream
from threadhost.model.prompts import title_from
from threadhost.model.thread import Question, Thread, Turn, entry_id


@frozen(kw_only=True)
class DeliveryProgress:
    """How much of a thread Helix has. It is stored."""

    seq: int = 0  # every entry that is still owed changed after this
    opened: int = 0  # how many turns have had their beginning sent
    closed: int = 0  # and how many their ending
    title: str | None = None  # None until Helix has been told of the thread
    asked: int | None = None  # the newest question at which a request of the open turn was ended


def is_inherited(thread: Thread, turn: Turn) -> bool:
    return thread.forked_from is not None and turn.created_at < thread.created_at


def is_for_helix(thread: Thread, turn: Turn) -> bool:
    """Not history from a fork or a transcript, which Helix would take for new work, nor an editor's unstarted turn."""
    if turn.origin == "transcript" or is_inherited(thread, turn):
        return False
    return from_helix(turn) or turn.started_at is not None


class Feed:
    """`due` is when `step` will have more to say, unless the thread changes before then."""

    def __init__(self, reader: Reader, requests: Requests, thread_id: str, progress: DeliveryProgress) -> None:
        self.progress = progress
        self.due: float | None = 0.0
        self._reader = reader
        self._requests = requests
        self._id = thread_id
        self._scanned = progress.seq
        self._newest_entry = -1
        self._streams: dict[str, TurnStream] = {}
        self._repeats: set[str] = set()
        self._cancels_told: set[str] = set()
        self._current: Turn | None = None

    def turns_changed(self) -> None:
        self._current = None

    def cancel_told(self, turn_id: str) -> None:
        self._cancels_told.add(turn_id)

    def already_known(self, title: str) -> None:
        """Helix has had this thread from Zed, so it is not announced."""
        self.progress = evolve(self.progress, title=title)

    def ended_at_question(self, request: Request) -> bool:
        """Whether the request has had its ending, though its turn is still open."""
        asked = self.progress.asked
        return asked is not None and (request.answers is None or request.answers < asked)

    def repeat(self, turn: Turn) -> None:
        """Send a turn's entries and ending again, unless its ending is still to come."""
        if turn.index == self.progress.closed and self._requests.question(self._id, turn):
            self.progress = evolve(self.progress, asked=None)
        elif turn.index < self.progress.closed:
            since = self._streams[turn.id].since if turn.id in self._streams else self._scanned
            stream = self._streams[turn.id] = TurnStream(self._reader, self._id, turn, since)
            for index, turn_id, _, _ in self._reader.changed_entries(self._id, 0):
                if turn_id == turn.id:
                    stream.owed[index] = False
            self._repeats.add(turn.id)
            self.due = 0.0

    def step(self, now: float) -> list[bytes]:
        """A bounded amount of work. `progress` counts its frames as delivered."""
        thread = self._reader.thread(self._id)
        self._scan()
        earlier = [stream for stream in self._streams.values() if stream.turn_index < self.progress.closed]
        out = self._revisit(thread, earlier[0], now) if earlier else self._advance(thread, now)
        if self.progress.title is not None and thread.title and thread.title != self.progress.title:
            out.append(frames.title_changed(thread))
            self.progress = evolve(self.progress, title=thread.title)
        # The cursor stays before a turn until it ends, so a new link repeats what Helix may have held only in memory.
        seq = min((stream.since for stream in self._streams.values()), default=self._scanned)
        self.progress = evolve(self.progress, seq=seq)
        return out

    def _scan(self) -> None:
        for index, turn_id, seq, is_open in self._reader.changed_entries(self._id, self._scanned):
            if turn_id not in self._streams and (turn := self._reader.turn(self._id, turn_id)):
                self._streams[turn_id] = TurnStream(self._reader, self._id, turn, seq - 1)
            if stream := self._streams.get(turn_id):
                stream.since = min(stream.since, seq - 1)
                stream.owed[index] = is_open
            self._newest_entry, self._scanned = max(self._newest_entry, index), max(self._scanned, seq)

    def _revisit(self, thread: Thread, stream: TurnStream, now: float) -> list[bytes]:
        """Output that came after its turn's ending, or a turn that Helix asked for again."""
        turn = self._reader.turn(self._id, stream.turn_id)
        out: list[bytes] = []
        if turn and is_for_helix(thread, turn):
            repeating = turn.id in self._repeats
            may_grow = not repeating and self._reader.turn_count(self._id) == self.progress.closed
            address = self._requests.of(self._id, turn).address
            out, self.due = stream.step(now, self._newest_entry if may_grow else None, address)
            if stream.owed:
                return out
            if repeating:
                out += self._ending(thread, turn, address, stream.last_id)
            elif out and may_grow:  # keep the stream for as long as its pace matters
                self.due = stream.rested_at
                return out
        self._repeats.discard(stream.turn_id)
        del self._streams[stream.turn_id]
        self.due = now
        return out

    def _advance(self, thread: Thread, now: float) -> list[bytes]:
        """The first turn that has not had its ending."""
        self.due = None
        turn = self._current = self._current or self._reader.turn_at(self._id, self.progress.closed)
        if turn is None:
            return []
        out: list[bytes] = []
        if is_for_helix(thread, turn) and (request := self._open_request(turn, out)):
            out += self._beginning(thread, turn, address := request.address)
            question = self._requests.question(self._id, turn) if thread.status == "waiting" else None
            if stream := self._streams.get(turn.id):
                entries, self.due = stream.step(now, None if turn.ended or question else self._newest_entry, address)
                out += entries
                if stream.owed:
                    return out
            if question and question.index != request.answers:
                out += self._ending_at(question, thread, turn, address)
            elif from_helix(turn) and self._requests.next_host_continues(self._id, turn):
                return out
            elif turn.ended:
                out += self._ending(thread, turn, address, stream.last_id if stream else None)
        if turn.ended:
            self._streams.pop(turn.id, None)
            self.progress = evolve(self.progress, opened=turn.index + 1, closed=turn.index + 1, asked=None)
            self._current, self.due = None, now
        return out

    def _open_request(self, turn: Turn, out: list[bytes]) -> Request | None:
        """The request that the turn's output goes to. After a question there is none, until the turn goes on."""
        request, asked = self._requests.of(self._id, turn), self.progress.asked
        if asked is None or not self.ended_at_question(request):
            return request
        question, waiting = self._reader.entry(self._id, asked), self._requests.question(self._id, turn)
        answered = isinstance(question, Question) and question.status == "answered"
        if not (answered or turn.status == "completed" or (waiting and waiting.index != asked)):
            return None
        # It went on with no message from Helix, which needs a prompt to show the rest under.
        self._requests.update(self._id, turn, request := Request(ids=[f"{self._id}-{entry_id(asked)}"], answers=asked))
        shown = markdown.Shown("(Answered outside Helix)" if answered else "(The agent went on with no answer)")
        out.append(frames.message(self._id, request.address, f"answer-{asked}", shown, role="user"))
        return request

    def _ending_at(self, question: Question, thread: Thread, turn: Turn, address: str) -> list[bytes]:
        """Helix holds a user's next message back for as long as it waits for a request, so this one ends here."""
        self.progress, hint_id = evolve(self.progress, asked=question.index), f"hint-{question.index}"
        hint = frames.message(self._id, address, hint_id, markdown.how_to_answer(question))
        return [hint, frames.ending(thread, turn, address, hint_id)]

    def _beginning(self, thread: Thread, turn: Turn, address: str) -> list[bytes]:
        out = []
        if self.progress.title is None and from_helix(turn):
            out.append(frames.thread_created(thread.id, address))
            # Helix has named the session; the start of its own prompt is no news.
            self.progress = evolve(self.progress, title=title_from(turn.prompt))
        elif self.progress.title is None:
            out.append(frames.user_created_thread(thread))
            self.progress = evolve(self.progress, title=thread.title)
        if turn.started_at is not None and turn.index >= self.progress.opened:
            self.progress = evolve(self.progress, opened=turn.index + 1)
            if turn.origin != "sync" and not (from_helix(turn) and is_continuation(turn)):
                out.append(frames.user_message(thread.id, turn, address))
        return out

    def _ending(self, thread: Thread, turn: Turn, address: str, last_id: str | None) -> list[bytes]:
        if from_helix(turn) and self._requests.continuation(self._id, turn):
            return []
        out = []
        if turn.origin == "agent" and turn.status == "completed" and last_id is None:
            # Helix takes an empty answer for a fault, and would send the user's last prompt again.
            out.append(
                frames.message(self._id, address, last_id := f"empty-{turn.index}", markdown.Shown("(No output)"))
            )
        # However it was cancelled: to Helix, an empty answer with no such word is a fault to retry.
        if turn.status == "cancelled" and turn.id not in self._cancels_told:
            out.append(frames.turn_cancelled(address, True))
        self._cancels_told.discard(turn.id)
        return [*out, frames.ending(thread, turn, address, last_id)]
