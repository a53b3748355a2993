"""Every transition of a thread. Each one is handed to `emit`, and nothing here waits."""

import time
from collections.abc import Callable, Collection
from typing import Any, Literal, TypeVar

from attrs import evolve

from threadhost.codec import WIRE
from threadhost.model.events import Append, Batch, Change, EntryEvent, Marks, Memo, StoredState, ThreadEvent, TurnEvent
from threadhost.model.handover import echoes_hand_over
from threadhost.model.private import PrivateKey
from threadhost.model.prompts import title_from
from threadhost.model.thread import (
    Ask,
    Attention,
    Entry,
    Hold,
    Media,
    Notice,
    Permission,
    Plan,
    Question,
    Retry,
    Steer,
    Text,
    TextKind,
    ThreadStatus,
    ToolCall,
    Turn,
    TurnError,
    TurnStatus,
    entry_id,
    entry_index,
)

E = TypeVar("E", Text, Media, ToolCall, Permission, Question, Plan, Notice, Steer)
T = TypeVar("T")

_TITLED_BY_USER = PrivateKey("titledByUser", bool)
_UNSEEN = PrivateKey("unseen", Attention)  # type: ignore[arg-type, var-annotated]
ACTIVITY_RESOLUTION = 1.0
COMPACTED = Notice(code="compacted", text="The agent replaced its earlier history with a summary.")
HOST_STOPPED = TurnError(code="hostStopped", message="The host ended during this turn. Send a prompt to go on.")


def now() -> float:
    return round(time.time(), 3)


class ThreadState:
    """The part of a thread that can still change: unfinished turns, open calls, and the newest turn's asks and plan.

    `read_entry` gives a stored entry by its index.
    """

    def __init__(
        self,
        stored: StoredState,
        emit: Callable[[Change], None],
        read_entry: Callable[[int], Entry | None] = lambda _: None,
    ) -> None:
        self._emit = emit
        self._read_entry = read_entry
        self.reset(stored)

    def reset(self, stored: StoredState) -> None:
        """Start again from what is stored, as after a write that failed."""
        self.thread = stored.thread
        self.turns = {turn.id: turn for turn in stored.turns}
        self.entries = {entry.id: entry for entry in stored.entries}
        self._private = dict(stored.memo)
        self.turn_count = stored.next_turn
        self._entry_count = stored.next_entry
        self._asking = {entry.id for entry in stored.entries if isinstance(entry, Ask) and entry.open}
        self._last_turn_id = stored.last_turn_id
        self.turns_without_calls: set[str] = set()
        """The unfinished turns that are known to have no tool call."""
        self.outliving: set[str] = set()
        """The open entries that their turn's end leaves open: jobs, and questions that the agent does not wait for."""
        self._growing: dict[str | None, tuple[tuple[str, str, str | None], str]] = {}  # for the agent and each subagent

    # The thread

    def update_thread(self, **changes: Any) -> None:
        if any(getattr(self.thread, name) != value for name, value in changes.items()):
            self.thread = evolve(self.thread, **changes)
            self._emit(ThreadEvent(self.thread))

    def recall(self, key: PrivateKey[T]) -> T | None:
        return key.load(self._private.get(key.name))

    def recall_each(self, key: PrivateKey[T]) -> dict[int, T]:
        """The values under `key.at(index)`, by index, lowest first."""
        prefix = f"{key.name}:"
        indexes = sorted(int(name.removeprefix(prefix)) for name in self._private if name.startswith(prefix))
        return {index: value for index in indexes if (value := self.recall(key.at(index))) is not None}

    def remember(self, key: PrivateKey[T], value: T | None) -> None:
        """Store a private value with the thread. None removes it."""
        stored = WIRE.dump(value)
        if self._private.get(key.name) != stored:
            if stored is None:
                del self._private[key.name]
            else:
                self._private[key.name] = stored
            self._emit(Memo(key.name, stored))

    def mark(self, names: list[str]) -> None:
        self._emit(Marks(names))

    def rename(self, title: str, by: Literal["user", "agent"]) -> None:
        if by == "user":
            self.remember(_TITLED_BY_USER, True if title else None)
        elif self.recall(_TITLED_BY_USER) or echoes_hand_over(title):
            return
        self.update_thread(title=title)

    def note_activity(self) -> None:
        if time.time() - self.thread.last_activity_at >= ACTIVITY_RESOLUTION:
            self.update_thread(last_activity_at=now())

    def set_retry(self, retry: Retry | None) -> None:
        if retry and not self.thread.retry:  # so that the history says why the turn took so long
            self.notice_on_last_turn("retrying", f"The agent is trying its model again: {retry.reason}")
        if retry or self.thread.retry:
            self.update_thread(activity="retrying" if retry else None, retry=retry)

    def drop_jobs(self, why: str) -> None:
        """The agent is ending, for that reason, and its background jobs with it."""
        if jobs := self.thread.background:
            names = "; ".join(job.description for job in jobs)
            self.notice_on_last_turn("jobsKilled", f"The agent's background jobs ended with it, because {why}: {names}")
            self.update_thread(background=None)

    def set_hold(self, hold: Hold | None) -> None:
        self.update_thread(hold=hold)
        self._refresh()

    @property
    def waits_for_person(self) -> bool:
        """Whether the agent is waiting for an answer."""
        return bool(self._asking - self.outliving)

    @property
    def has_open_calls(self) -> bool:
        return any(isinstance(it, ToolCall) and it.open and it.id not in self.outliving for it in self.entries.values())

    def mark_seen(self) -> None:
        self._show(self.thread.status, None)

    def _unseen(self) -> Attention | None:
        """The ending that no person has seen. While `attention` says `waiting`, it is kept aside."""
        return self.recall(_UNSEEN) if self.thread.attention == "waiting" else self.thread.attention

    def _refresh(self) -> None:
        self._show(self._status(), self._unseen())

    def _status(self) -> ThreadStatus:
        at_work = any(turn.status == "running" for turn in self.turns.values()) if self.thread.hold else self.turns
        return "waiting" if self._asking else "running" if at_work else "idle"

    def _show(self, status: ThreadStatus, unseen: Attention | None, **changes: Any) -> None:
        self.remember(_UNSEEN, unseen if status == "waiting" else None)
        self.update_thread(status=status, attention="waiting" if status == "waiting" else unseen, **changes)

    # Turns

    def add_turn(self, turn: Turn, seen: bool = False) -> Turn:
        """Gives the turn its index. One that has ended already is history, as from a fork or a transcript.

        `seen` marks the thread seen as well.
        """
        self.turns_without_calls.add(turn.id)
        turn = self.put_turn(evolve(turn, index=self.turn_count))
        self.turn_count, self._last_turn_id = self.turn_count + 1, turn.id
        title = self.thread.title or title_from(turn.prompt)
        self._show(self._status(), None if seen else self._unseen(), updated_at=now(), title=title)
        return turn

    def put_turn(self, turn: Turn) -> Turn:
        if turn.ended:
            self.turns.pop(turn.id, None)
            self.turns_without_calls.discard(turn.id)
        else:
            self.turns[turn.id] = turn
        self._emit(TurnEvent(turn))
        return turn

    def update_turn(self, turn_id: str, **changes: Any) -> None:
        """Change a turn that has not ended."""
        if turn := self.turns.get(turn_id):
            self.put_turn(evolve(turn, **changes))

    def next_queued(self) -> Turn | None:
        """The oldest prompt that waits."""
        return next((it for it in self.turns.values() if it.status == "queued" and it.origin != "agent"), None)

    def start_turn(self, turn_id: str) -> Turn:
        moment = now()
        turn = self.put_turn(evolve(self.turns[turn_id], status="running", started_at=moment))
        # A thread at work has not finished.
        keeps_failure = self._unseen() == "failed"
        self._show(self._status(), "failed" if keeps_failure else None, last_activity_at=moment)
        return turn

    def end_turn(self, turn_id: str, status: TurnStatus, **details: Any) -> Turn | None:
        """Returns None, and does nothing, for a turn that has ended already."""
        if turn_id not in self.turns:
            return None
        self.close_entries(turn_id, but=self.outliving)
        moment = now()
        details.setdefault("ended_at", moment)
        turn = self.put_turn(evolve(self.turns[turn_id], status=status, **details))
        changed_files = turn.changed_files or self.thread.changed_files
        self._show(self._status(), self._unseen_after(turn), updated_at=moment, changed_files=changed_files)
        return turn

    def _unseen_after(self, turn: Turn) -> Attention | None:
        """Whoever cancels a turn, or runs it in the agent's own program, knows how it ended."""
        if turn.status == "cancelled" or turn.origin == "transcript" or self._unseen() == "failed":
            return self._unseen()
        return "failed" if turn.status != "completed" else None if self.turns else "completed"

    def interrupt(self) -> None:
        """The host is ending, or did. Queued turns stay, and wait for the thread to be opened."""
        for turn in list(self.turns.values()):
            if turn.status == "running" or turn.origin == "agent":
                self.end_turn(turn.id, "interrupted", error=HOST_STOPPED)
        self.drop_jobs("the host ended")
        self.close_entries()
        self._show("idle", self._unseen(), activity=None, retry=None)

    # Entries

    def entry(self, identifier: str | None) -> Entry | None:
        """As it is now, from memory or else from the store."""
        return (self.entries.get(identifier) or self._read_entry(entry_index(identifier))) if identifier else None

    def add(self, turn_id: str, entry: E) -> E:
        """Gives the entry its id and index."""
        index = self._entry_count
        self._entry_count += 1
        self._growing.pop(entry.parent_id, None)
        entry = evolve(entry, id=entry_id(index), turn_id=turn_id, index=index)
        self.put(entry)
        return entry

    def put(self, entry: Entry) -> None:
        """Replace an entry whole."""
        if isinstance(entry, Ask | Plan | ToolCall):
            self.entries[entry.id] = entry
        if isinstance(entry, ToolCall):
            self.turns_without_calls.discard(entry.turn_id)
        self._emit(EntryEvent(entry))
        if isinstance(entry, Ask):
            (self._asking.add if entry.open else self._asking.discard)(entry.id)
            self._refresh()

    def say(
        self, turn_id: str, kind: TextKind, text: str, message_id: str | None = None, parent_id: str | None = None
    ) -> None:
        """Extend the newest entry if it is the same message, and otherwise begin one."""
        message = (turn_id, kind, message_id)
        if (growing := self._growing.get(parent_id)) and growing[0] == message:
            self._emit(Append(growing[1], text))
        else:
            self._growing[parent_id] = message, self.add(turn_id, Text(kind=kind, text=text, parent_id=parent_id)).id
            if message_id:
                self.mark([message_id])

    def notice(self, turn_id: str, code: str, text: str) -> None:
        self.add(turn_id, Notice(code=code, text=text))

    def notice_on_last_turn(self, code: str, text: str) -> None:
        """A notice about the thread. It goes with the running turn, or else with the newest."""
        running = (turn.id for turn in self.turns.values() if turn.status == "running")
        if turn_id := next(running, self._last_turn_id):
            self.notice(turn_id, code, text)

    def close_entries(self, turn_id: str | None = None, but: Collection[str] = ()) -> None:
        """Cancel the open calls and asks of one turn, or of all."""
        for entry in list(self.entries.values()):
            if (
                isinstance(entry, ToolCall | Ask)
                and entry.open
                and turn_id in (None, entry.turn_id)
                and entry.id not in but
            ):
                self.put(evolve(entry, status="cancelled"))

    def forget_stored_calls(self, stored: Batch) -> None:
        """Free the memory of the calls that ended in this batch. One turn can have thousands, with screenshots."""
        for event in stored.events:
            call = event.entry if isinstance(event, EntryEvent) else None
            if isinstance(call, ToolCall) and not call.open and self.entries.get(call.id) is call:
                del self.entries[call.id]

    def forget_settled_entries(self) -> None:
        """Free the memory of entries that nothing will change again."""
        self.entries = {key: e for key, e in self.entries.items() if isinstance(e, ToolCall | Ask) and e.open}
        self.outliving &= self.entries.keys()
        self._growing.clear()
