"""How a thread changes, and how it is read back."""

from collections.abc import Iterable
from typing import Any, Literal

from attrs import field, frozen

from threadhost.threads.model import Entry, Json, Thread, Turn


@frozen
class ThreadEvent:
    thread: Thread
    type: Literal["thread"] = "thread"


@frozen
class TurnEvent:
    turn: Turn
    type: Literal["turn"] = "turn"


@frozen
class EntryEvent:
    entry: Entry
    type: Literal["entry"] = "entry"


@frozen
class Append:
    entry_id: str
    text: str
    type: Literal["append"] = "append"


@frozen
class Memo:
    """A private note about a thread: stored with its events, never published. None removes it."""

    key: str
    value: Any


@frozen
class Marks:
    """Names to add to a thread's private set. Unlike memos they may be many, and are never loaded whole."""

    names: list[str]


Event = ThreadEvent | TurnEvent | EntryEvent | Append
Change = Event | Memo | Marks


@frozen
class Batch:
    """The events that take a reader of one thread to the cursor `seq`."""

    thread_id: str
    seq: int
    events: list[Event]


@frozen(kw_only=True)
class Page:
    """Turns and entries, each whole and in order of index, as they were at `seq`."""

    seq: int
    thread: Thread
    turns: list[Turn]
    entries: list[Entry]
    has_more: bool = False

    def as_batch(self) -> Batch:
        """Ordered as they would have been live: a turn's end follows its entries."""
        by_turn: dict[str, list[Event]] = {}
        for entry in self.entries:
            by_turn.setdefault(entry.turn_id, []).append(EntryEvent(entry))
        changed = {turn.id for turn in self.turns}
        events = [event for turn_id, own in by_turn.items() if turn_id not in changed for event in own]
        for turn in self.turns:
            own = by_turn.get(turn.id, [])
            events += [*own, TurnEvent(turn)] if turn.ended else [TurnEvent(turn), *own]
        return Batch(self.thread.id, self.seq, [*events, ThreadEvent(self.thread)])


@frozen(kw_only=True)
class Unfinished:
    """As much of a stored thread as is needed to go on writing it."""

    thread: Thread
    seq: int = 0
    turns: list[Turn] = field(factory=list)
    entries: list[Entry] = field(factory=list)
    next_turn: int = 0
    next_entry: int = 0
    memo: Json = field(factory=dict)


def merged(changes: Iterable[Change]) -> list[Change]:
    """The same outcome in fewer changes, so that a burst costs one write and one message."""
    result: list[Change] = []
    texts: list[str] = []
    thread: list[Change] = []

    def join_texts() -> None:
        if len(texts) > 1 and isinstance(last := result[-1], Append):
            result[-1] = Append(last.entry_id, "".join(texts))
        texts.clear()

    for change in changes:
        last = result[-1] if result else None
        if isinstance(change, ThreadEvent):
            thread = [change]
        elif isinstance(change, Append) and isinstance(last, Append) and last.entry_id == change.entry_id:
            texts.append(change.text)
        elif isinstance(change, EntryEvent) and isinstance(last, EntryEvent) and last.entry.id == change.entry.id:
            result[-1] = change
        else:
            join_texts()
            result.append(change)
            if isinstance(change, Append):
                texts.append(change.text)
    join_texts()
    return result + thread
