"""Reading threads back. Every query follows an index, and reads only what it returns."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar, get_args

from attrs import fields

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.model.abridging import Item, restore
from threadhost.model.events import StoredState
from threadhost.model.private import DRAFT, PrivateKey
from threadhost.model.thread import Entry, Text, Thread, Turn

T = TypeVar("T")

PAGE = 50
_ENTRY_TYPES: dict[str, Any] = {kind: cls for cls in get_args(Entry) for kind in get_args(fields(cls).kind.type)}
_PAST_ANY_TEXT = "\U0010ffff"
_SIZES = {
    "turns": "length(data)",
    "entries": "length(data) + length(CAST(coalesce(tail, '') AS BLOB))",
    "pieces": "length(CAST(text AS BLOB))",
    "memos": "length(value)",
    "content_uses": "(SELECT total(length(text)) FROM contents WHERE id = content)",
}
_ROWS_AT_ONCE = 100
_SMALL_ROW_BYTES = 16 * 1024


class Reader:
    """Read access to what is committed. `query` is the host's own connection, or a read-only one in a worker."""

    def __init__(self, query: Callable[[str, Sequence[Any]], list[Any]], abridges: bool = False) -> None:
        self._query = query
        self._abridges = abridges

    @property
    def abridged(self) -> "Reader":
        """A reader whose turns and entries lack their long strings."""
        return Reader(self._query, abridges=True)

    # Threads

    def find(self, thread_id: str) -> Thread | None:
        return next(iter(self._threads("id = ?", thread_id)), None)

    def thread(self, thread_id: str) -> Thread:
        if thread := self.find(thread_id):
            return thread
        raise HostError("notFound", f"No thread has the id {thread_id!r}")

    def by_prefix(self, prefix: str) -> Thread:
        found = self._threads("id >= ? AND id < ? ORDER BY id LIMIT 5", prefix, prefix + _PAST_ANY_TEXT)
        if not found or not prefix:
            raise HostError("notFound", f"No thread has an id that starts with {prefix!r}")
        if len(found) > 1:
            raise HostError("invalidParams", f"{prefix!r} fits several threads: {', '.join(t.id for t in found)}")
        return found[0]

    def threads(
        self,
        folder: str | None = None,
        cursor: str | None = None,
        limit: int = PAGE,
        among: Collection[str] | None = None,
        also_in: str | None = None,
    ) -> tuple[list[Thread], str | None]:
        """Newest first and without drafts, with the next page's cursor.

        `folder` covers subfolders and worktrees. `also_in` adds the threads of exactly that folder.
        """
        before, _, before_id = (cursor or "inf:").partition(":")
        try:
            moment = float(before)
        except ValueError:
            raise HostError("invalidParams", f"cursor {cursor!r} did not come from thread/list") from None
        prefix = folder.rstrip("/") + "/" if folder else ""
        # The plus keeps SQLite from walking the index by time when it has been given the ids.
        only = "" if among is None else "id IN (SELECT value FROM json_each(?6)) AND +"
        ids = [] if among is None else [jsontext.dumps(list(among)).decode()]
        found = self._threads(
            f"{only}updated_at <= ?1 AND (updated_at < ?1 OR id < ?2)"
            " AND (instr(cwd || '/', ?3) = 1 OR instr(home || '/', ?3) = 1 OR cwd = ?5)"
            f" AND NOT EXISTS (SELECT 1 FROM memos WHERE thread = threads.id AND key = '{DRAFT.name}')"
            " ORDER BY updated_at DESC, id DESC LIMIT ?4",
            *(moment, before_id, prefix, limit + 1, also_in, *ids),
        )
        last = found[limit - 1] if len(found) > limit else None
        return found[:limit], f"{last.updated_at!r}:{last.id}" if last else None

    def uses_folder(self, folder: str) -> bool:
        """Whether any thread works in the folder or below it."""
        return bool(self._query("SELECT 1 FROM threads WHERE instr(cwd || '/', ?) = 1 LIMIT 1", (f"{folder}/",)))

    def thread_ids(self, updated_before: float = math.inf) -> list[str]:
        return [row[0] for row in self._query("SELECT id FROM threads WHERE updated_at < ?", (updated_before,))]

    def stored_bytes(self, thread_id: str) -> int:
        """The size of the thread's content. Reads all of its rows."""
        sums = (f"(SELECT total({size}) FROM {table} WHERE thread = ?1)" for table, size in _SIZES.items())
        return int(self._query(f"SELECT {' + '.join(sums)}", (thread_id,))[0][0])

    def busy_thread_ids(self) -> list[str]:
        return [row[0] for row in self._query("SELECT id FROM threads WHERE busy", ())]

    def count(self) -> int:
        return int(self._query("SELECT count(*) FROM threads", ())[0][0])

    def seq(self, thread_id: str) -> int:
        """The cursor after the thread's last change; 0 for no such thread."""
        rows = self._query(
            "SELECT seq FROM threads WHERE id = ?1 UNION ALL SELECT max(seq) FROM turns WHERE thread = ?1"
            " UNION ALL SELECT max(seq) FROM entries WHERE thread = ?1",
            (thread_id,),
        )
        return int(max(row[0] or 0 for row in rows))

    # Many turns and entries

    def sized_entries(
        self, thread_id: str, turn_id: str, newest_first: bool = False, before: int | None = None
    ) -> Iterator[tuple[Entry, int]]:
        """A turn's entries, read a few at a time, each with its rough size in bytes."""
        beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
        last = (math.inf if before is None else before) if newest_first else -1
        while True:
            rows = self._query(
                f"SELECT position, tail, CASE WHEN length(data) < {_SMALL_ROW_BYTES} THEN data END"
                f" FROM entries INDEXED BY entries_by_turn WHERE thread = ? AND turn = ? AND position {beyond} ?"
                f" ORDER BY position {order} LIMIT {_ROWS_AT_ONCE}",
                (thread_id, turn_id, last),
            )
            for last, tail, data in rows:
                yield self._entry(thread_id, last, tail, data) if data else self.sized_entry(thread_id, last)
            if len(rows) < _ROWS_AT_ONCE:
                return

    def entries(self, thread_id: str, turn_id: str, newest_first: bool = False) -> Iterator[Entry]:
        return (entry for entry, _ in self.sized_entries(thread_id, turn_id, newest_first))

    def has_entry_before(self, thread_id: str, turn_id: str, index: int) -> bool:
        earlier = "SELECT 1 FROM entries INDEXED BY entries_by_turn WHERE thread = ? AND turn = ? AND position < ?"
        return bool(self._query(f"{earlier} LIMIT 1", (thread_id, turn_id, index)))

    def entries_with_diffs(self, thread_id: str, turn_id: str) -> Iterator[Entry]:
        """Those of a turn's entries that may report an edit."""
        for (index,) in self._query(
            "SELECT position FROM entries INDEXED BY entries_by_turn"
            " WHERE thread = ? AND turn = ? AND instr(data, ?) ORDER BY position",
            (thread_id, turn_id, b'"newText"'),
        ):
            yield self.sized_entry(thread_id, index)[0]

    def last_answer(self, thread_id: str, turn_id: str) -> str | None:
        """The text of the turn's last message."""
        entries = self.abridged.entries(thread_id, turn_id, newest_first=True)
        return next((it.text for it in entries if isinstance(it, Text) and it.kind == "message"), None)

    def entry_changes(self, thread_id: str, seq: int) -> Iterator[tuple[int, int]]:
        """The seq and index of each entry that changed after `seq`, oldest change first."""
        select = "SELECT rowid, seq, position FROM entries INDEXED BY entries_by_seq WHERE thread = ? AND seq"
        order, rowid = f"ORDER BY seq, rowid LIMIT {_ROWS_AT_ONCE}", math.inf
        # In two steps, because SQLite would answer `(seq, rowid) > (?, ?)` by scanning all rows of that seq.
        while rows := (
            self._query(f"{select} = ? AND rowid > ? {order}", (thread_id, seq, rowid))
            or self._query(f"{select} > ? {order}", (thread_id, seq))
        ):
            yield from ((changed_at, index) for _, changed_at, index in rows)
            rowid, seq, _ = rows[-1]

    def entries_added(self, thread_id: str, seq: int, up_to_index: int) -> range:
        """The indexes, up to that one, that follow the last entry which has not changed since `seq`."""
        rows = self._query(
            "SELECT position FROM entries INDEXED BY entries_by_position"
            " WHERE thread = ? AND position <= ? AND seq <= ? ORDER BY position DESC LIMIT 1",
            (thread_id, up_to_index, seq),
        )
        return range(rows[0][0] + 1 if rows else 0, up_to_index + 1)

    def changed_turns(self, thread_id: str, after_seq: int, up_to_seq: int) -> list[Turn]:
        return self._turns("thread = ? AND seq > ? AND seq <= ?", thread_id, after_seq, up_to_seq)

    def changed_entries(self, thread_id: str, seq: int) -> list[tuple[int, str, int, bool]]:
        """The index, turn id, seq and openness of each entry that changed after `seq`, without its content."""
        return self._query(
            "SELECT position, turn, seq, unfinished FROM entries INDEXED BY entries_by_seq"
            " WHERE thread = ? AND seq > ? ORDER BY seq",
            (thread_id, seq),
        )

    def changed(self, thread_id: str, seq: int) -> Iterator[Turn | Entry]:
        """All that changed after `seq`. A long text comes in parts: several entries in a row with one id."""
        for (position,) in self._query("SELECT position FROM turns WHERE thread = ? AND seq > ?", (thread_id, seq)):
            yield from self._turns("thread = ? AND position = ?", thread_id, position)
        for position, *_ in self.changed_entries(thread_id, seq):
            key = (thread_id, position)
            for tail, stored in self._query("SELECT tail, data FROM entries WHERE thread = ? AND position = ?", key):
                data = jsontext.loads(stored)
                for piece_id in self._query("SELECT id FROM pieces WHERE thread = ? AND entry = ? ORDER BY id", key):
                    for (piece,) in self._query("SELECT text FROM pieces WHERE id = ?", piece_id):
                        yield _load({**data, "text": piece}, Text)
                entry = _load(data if tail is None else {**data, "text": tail}, _ENTRY_TYPES[data["kind"]])
                yield self._filled(thread_id, entry, 0)[0]

    def turns(self, thread_id: str, newest_first: bool = False) -> Iterator[Turn]:
        """Read one at a time."""
        indexes = range(self._next_position("turns", thread_id))
        found = (self.turn_at(thread_id, index) for index in (reversed(indexes) if newest_first else indexes))
        return filter(None, found)

    def history(self, thread_id: str, newest_first: bool = False) -> Iterator[tuple[Turn, list[Entry]]]:
        """Each turn with its entries."""
        return ((turn, list(self.entries(thread_id, turn.id))) for turn in self.turns(thread_id, newest_first))

    def unfinished(self, thread_id: str) -> StoredState:
        memos = self._query("SELECT key, value FROM memos WHERE thread = ?", (thread_id,))
        last = self._query("SELECT id FROM turns WHERE thread = ? ORDER BY position DESC LIMIT 1", (thread_id,))
        return StoredState(
            thread=self.thread(thread_id),
            seq=self.seq(thread_id),
            turns=self.unfinished_turns(thread_id),
            entries=self.unfinished_entries(thread_id),
            next_turn=self._next_position("turns", thread_id),
            last_turn_id=last[0][0] if last else None,
            next_entry=self._next_position("entries", thread_id),
            memo={key: jsontext.loads(value) for key, value in memos},
        )

    # Single things

    def turn(self, thread_id: str, turn_id: str) -> Turn | None:
        return next(iter(self._turns("id = ? AND thread = ?", turn_id, thread_id)), None)

    def turn_at(self, thread_id: str, index: int) -> Turn | None:
        return next(iter(self._turns("thread = ? AND position = ?", thread_id, index)), None)

    def sized_turn(self, thread_id: str, index: int) -> tuple[Turn, int] | None:
        return next(iter(self._sized_turns("thread = ? AND position = ?", thread_id, index)), None)

    def turn_changed_after(self, thread_id: str, turn_id: str, seq: int) -> Turn | None:
        return next(iter(self._turns("id = ? AND thread = ? AND +seq > ?", turn_id, thread_id, seq)), None)

    def oldest_unfinished_turn(self, thread_id: str, otherwise: int) -> int:
        """Its index."""
        rows = self._query(
            "SELECT min(position) FROM turns INDEXED BY unfinished_turns WHERE thread = ? AND unfinished", (thread_id,)
        )
        return otherwise if rows[0][0] is None else int(rows[0][0])

    def turn_count(self, thread_id: str) -> int:
        return self._next_position("turns", thread_id)

    def unfinished_turns(self, thread_id: str) -> list[Turn]:
        return self._turns("thread = ? AND unfinished", thread_id)

    def unfinished_entries(self, thread_id: str) -> list[Entry]:
        """The open calls, approvals and questions."""
        return [entry for entry, _ in self._entries("unfinished_entries", "unfinished", thread_id)]

    def existing_turn(self, thread_id: str, turn_id: str) -> Turn:
        if turn := self.turn(thread_id, turn_id):
            return turn
        raise HostError("notFound", f"Thread {thread_id} has no turn {turn_id!r}")

    def threads_with_turn(self, turn_id: str) -> list[str]:
        """Oldest first: a fork repeats its parent's turn ids."""
        return [row[0] for row in self._query("SELECT thread FROM turns WHERE id = ? ORDER BY rowid", (turn_id,))]

    def entry(self, thread_id: str, index: int) -> Entry | None:
        found = self._entries("entries_by_position", "position = ?2", thread_id, index)
        return found[0][0] if found else None

    def sized_entry(self, thread_id: str, index: int) -> tuple[Entry, int]:
        if found := self._entries("entries_by_position", "position = ?2", thread_id, index):
            return found[0]
        raise HostError("notFound", f"Thread {thread_id} has no entry {index}")

    def content_part(self, thread_id: str, content_id: str, part: int) -> tuple[str, int]:
        """One part of a long string of that thread, and how many it has."""
        rows = self._query(
            "SELECT text, (SELECT count(*) FROM contents WHERE id = ?2) FROM content_uses JOIN contents ON id = content"
            " WHERE thread = ?1 AND content = ?2 AND part = ?3",
            (thread_id, content_id, part),
        )
        if not rows:
            raise HostError("notFound", f"Thread {thread_id} has no content {content_id!r} with a part {part}")
        return rows[0][0].decode(), rows[0][1]

    def private(self, thread_id: str, key: PrivateKey[T]) -> T | None:
        rows = self._query("SELECT value FROM memos WHERE thread = ? AND key = ?", (thread_id, key.name))
        return key.load(jsontext.loads(rows[0][0])) if rows else None

    def private_by_thread(self, key: PrivateKey[T]) -> dict[str, T]:
        """One key's value in every thread that has it."""
        rows = self._query("SELECT thread, value FROM memos WHERE key = ?", (key.name,))
        return {id: value for id, stored in rows if (value := key.load(jsontext.loads(stored))) is not None}

    def is_marked(self, thread_id: str, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM marks WHERE thread = ? AND name = ?", (thread_id, name)))

    # Rows

    def _next_position(self, table: str, thread_id: str) -> int:
        last = self._query(f"SELECT max(position) FROM {table} WHERE thread = ?", (thread_id,))[0][0]
        return 0 if last is None else int(last) + 1

    def _threads(self, where: str, *parameters: Any) -> list[Thread]:
        rows = self._query(f"SELECT data FROM threads WHERE {where}", parameters)
        return [_load(jsontext.loads(data), Thread) for (data,) in rows]

    def _turns(self, where: str, *parameters: Any) -> list[Turn]:
        return [turn for turn, _ in self._sized_turns(where, *parameters)]

    def _sized_turns(self, where: str, *parameters: Any) -> list[tuple[Turn, int]]:
        rows = self._query(f"SELECT position, thread, data FROM turns WHERE {where}", parameters)
        return [self._filled(thread, _load(jsontext.loads(data), Turn), len(data)) for _, thread, data in sorted(rows)]

    def _entries(self, index: str, where: str, thread_id: str, *parameters: Any) -> list[tuple[Entry, int]]:
        rows = self._query(
            f"SELECT position, tail, data FROM entries INDEXED BY {index} WHERE thread = ?1 AND {where}",
            (thread_id, *parameters),
        )
        return [self._entry(thread_id, *row) for row in sorted(rows)]

    def _entry(self, thread_id: str, index: int, tail: str | None, stored: bytes) -> tuple[Entry, int]:
        data = jsontext.loads(stored)
        if tail is None:
            return self._filled(thread_id, _load(data, _ENTRY_TYPES[data["kind"]]), len(stored))
        pieces = self._query("SELECT text FROM pieces WHERE thread = ? AND entry = ? ORDER BY id", (thread_id, index))
        data["text"] = "".join([piece for (piece,) in pieces]) + tail
        return _load(data, Text), len(stored) + len(data["text"])

    def _filled(self, thread_id: str, item: Item, size: int) -> tuple[Item, int]:
        if self._abridges or not item.omitted:
            return item, size
        return restore(item, lambda id: self._content(thread_id, id)), size + sum(it.length for it in item.omitted)

    def _content(self, thread_id: str, content_id: str) -> str:
        first, parts = self.content_part(thread_id, content_id, 0)
        return "".join([first, *(self.content_part(thread_id, content_id, part)[0] for part in range(1, parts))])


def _load(data: Json, kind: Any) -> Any:
    return WIRE.load(data, kind, "storeFailed", "A stored row cannot be read")
