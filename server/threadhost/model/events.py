"""How a thread changes, and how it is read back."""

from itertools import groupby
from typing import Any, Literal

from attrs import field, frozen

from threadhost.jsonvalues import Json
from threadhost.model.thread import Entry, Thread, Turn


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
class PageStart:
    """Where an older page begins: before that turn, or with `before_entry`, inside it."""

    before_index: int
    before_entry: int | None = None


@frozen(kw_only=True)
class Page:
    """Turns and entries in order of index, as they were at `seq`."""

    seq: int
    thread: Thread
    turns: list[Turn]
    entries: list[Entry]
    has_more: bool = False
    older: PageStart | None = None

    def as_batch(self, is_newest: bool = True) -> Batch:
        """Ordered as they would have been live: a turn's end follows its entries."""
        by_turn: dict[str, list[Event]] = {}
        for entry in self.entries:
            by_turn.setdefault(entry.turn_id, []).append(EntryEvent(entry))
        changed = {turn.id for turn in self.turns}
        events = [event for turn_id, own in by_turn.items() if turn_id not in changed for event in own]
        for turn in self.turns:
            own = by_turn.get(turn.id, [])
            events += [*own, TurnEvent(turn)] if turn.ended else [TurnEvent(turn), *own]
        return Batch(self.thread.id, self.seq, [*events, ThreadEvent(self.thread)] if is_newest else events)


@frozen(kw_only=True)
class StoredState:
    """As much of a stored thread as is needed to go on writing it."""

    thread: Thread
    seq: int = 0
    turns: list[Turn] = field(factory=list)
    entries: list[Entry] = field(factory=list)
    next_turn: int = 0
    next_entry: int = 0
    last_turn_id: str | None = None
    memo: Json = field(factory=dict)


def merged(changes: list[Change]) -> list[Change]:
    """The same outcome in fewer changes, so that a burst costs one write and one message."""
    if len(changes) == 1:
        return changes
    result: list[Change] = []
    for subject, same in groupby([change for change in changes if type(change) is not ThreadEvent], _subject):
        run: list[Any] = list(same)
        if isinstance(subject, str):
            result.append(Append(subject, "".join([append.text for append in run])))
        else:
            result += run if subject is None else run[-1:]
    return result + [change for change in changes if type(change) is ThreadEvent][-1:]


def _subject(change: Change) -> str | tuple[str, str] | None:
    """Appends in a row to one entry are joined; of replacements in a row, the last counts."""
    if isinstance(change, Append):
        return change.entry_id
    if isinstance(change, EntryEvent):
        return "entry", change.entry.id
    return ("turn", change.turn.id) if isinstance(change, TurnEvent) else None
