"""Cutting a thread into pages of a bounded size."""

from attrs import define, evolve

from threadhost.model.events import Page, PageStart
from threadhost.model.thread import Entry, Turn, entry_index
from threadhost.store.reading import PAGE, Reader

SPLIT_BYTES, SPLIT_ENTRIES = 1024 * 1024, 150
# For clients that take only whole turns. Such a page has one turn at least, however large that is.
WHOLE_BYTES, WHOLE_ENTRIES = 4 * 1024 * 1024, 5000


@define
class _Room:
    bytes: int
    entries: int

    @classmethod
    def of_page(cls, split: bool) -> "_Room":
        return cls(SPLIT_BYTES, SPLIT_ENTRIES) if split else cls(WHOLE_BYTES, WHOLE_ENTRIES)

    @property
    def is_used_up(self) -> bool:
        return self.bytes <= 0 or self.entries <= 0

    def take(self, size: int, entries: int = 1) -> None:
        self.bytes -= size
        self.entries -= entries


def page(
    reader: Reader, thread_id: str, start: PageStart | None = None, limit: int = PAGE, split: bool = False
) -> Page:
    """The newest turns, or those before `start`. With `split`, the oldest of them may lack its earlier entries."""
    thread, count = reader.thread(thread_id), reader.turn_count(thread_id)
    before_entry = start.before_entry if start and start.before_index < count else None
    end = min(count, start.before_index + (before_entry is not None)) if start else count
    # A client cannot show what is going on without these.
    needed = min(reader.oldest_unfinished_turn(thread_id, count), end - 1)
    room, older = _Room.of_page(split), None
    turns: list[Turn] = []
    entries: list[Entry] = []
    for index in reversed(range(max(0, end - limit), end)):
        is_optional = index < needed
        if (is_optional and room.is_used_up) or not (found := reader.sized_turn(thread_id, index)):
            break
        turn, size = found
        room.take(size, entries=0)
        may_stop = index <= needed if split else is_optional
        own, is_all = _newest_entries(reader, thread_id, turn, before_entry, room, may_stop)
        if is_all or split:
            turns.append(turn)
            entries += own
        if not is_all:
            if split:
                older = PageStart(before_index=index, before_entry=own[-1].index)
                entries += _entries_in_play(reader, thread_id, turn, own)
            break
        before_entry = None
    if not older and turns and turns[-1].index > 0:
        older = PageStart(before_index=turns[-1].index)
    entries.sort(key=lambda entry: entry.index)
    return Page(
        seq=reader.seq(thread_id), thread=thread, turns=turns[::-1], entries=entries, has_more=bool(older), older=older
    )


def _newest_entries(
    reader: Reader, thread_id: str, turn: Turn, before: int | None, room: _Room, may_stop: bool
) -> tuple[list[Entry], bool]:
    """Newest first, and whether they are all of the turn's."""
    own: list[Entry] = []
    for entry, size in reader.sized_entries(thread_id, turn.id, newest_first=True, before=before):
        own.append(entry)
        room.take(size)
        if may_stop and room.is_used_up:
            return own, not reader.has_entry_before(thread_id, turn.id, entry.index)
    return own, True


def _entries_in_play(reader: Reader, thread_id: str, turn: Turn, shown: list[Entry]) -> list[Entry]:
    """The turn's earlier entries that are still open, and the calls of the subagents that any of these come from."""
    first = shown[-1].index
    extra = {it.id: it for it in reader.unfinished_entries(thread_id) if it.turn_id == turn.id and it.index < first}
    children = [*shown, *extra.values()]
    while children:
        parent_id = children.pop().parent_id
        if parent_id and parent_id not in extra and (index := entry_index(parent_id)) < first:
            parent = reader.entry(thread_id, index)
            if parent and parent.turn_id == turn.id:
                extra[parent_id] = parent
                children.append(parent)
    return list(extra.values())


def since(reader: Reader, thread_id: str, seq: int, split: bool = False) -> Page:
    """The turns and entries that changed after the cursor. If they are too many, the page's `seq` is not the newest."""
    room, thread = _Room.of_page(split), reader.thread(thread_id)
    entries: dict[int, Entry] = {}
    reached = seq
    for changed_at, index in reader.entry_changes(thread_id, seq):
        if room.is_used_up and changed_at > reached:
            return _up_to(reader, Page(seq=reached, thread=thread, turns=[], entries=[]), seq, entries)
        entries[index], size = reader.sized_entry(thread_id, index)
        room.take(size)
        reached = changed_at
    newest = reader.seq(thread_id)
    turns = reader.changed_turns(thread_id, seq, newest)
    return Page(seq=newest, thread=thread, turns=turns, entries=[entries[index] for index in sorted(entries)])


def _up_to(reader: Reader, empty: Page, seq: int, entries: dict[int, Entry]) -> Page:
    """Adds what changed again later, where a client would otherwise get entries out of order or without their turn."""
    thread_id = empty.thread.id
    for index in reader.entries_added(thread_id, seq, up_to_index=max(entries)):
        entries[index] = entries.get(index) or reader.sized_entry(thread_id, index)[0]
    turns = reader.changed_turns(thread_id, seq, empty.seq)
    for turn_id in {entry.turn_id for entry in entries.values()}:
        if later := reader.turn_changed_after(thread_id, turn_id, empty.seq):
            # Its end comes with a later page, after the rest of its entries.
            turns.append(evolve(later, status="running", ended_at=None, stop_reason=None, error=None))
    turns.sort(key=lambda turn: turn.index)
    return evolve(empty, turns=turns, entries=[entries[index] for index in sorted(entries)])
