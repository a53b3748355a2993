"""Reading threads back. Every query follows an index, and reads only what it returns."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar, get_args

from attrs import fields

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.jsonvalues import Json
from threadhost.model.events import Page, StoredState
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
}


class Reader:
    """Read access to what is committed. `query` is the host's own connection, or a read-only one in a worker."""

    def __init__(self, query: Callable[[str, Sequence[Any]], list[Any]]) -> None:
        self._query = query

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

    # Pages

    def page(self, thread_id: str, before_index: int | None = None, limit: int = PAGE) -> Page:
        """The newest turns, or those before an index, with their entries."""
        thread = self.thread(thread_id)
        end = self._next_position("turns", thread_id)
        end = end if before_index is None else max(0, min(end, before_index))
        span = (thread_id, max(0, end - limit), end)
        in_span = "thread = ?1 AND position >= ?2 AND position < ?3"
        return Page(
            seq=self.seq(thread_id),
            thread=thread,
            turns=self._turns(in_span, *span),
            entries=self._entries("entries_by_turn", f"turn IN (SELECT id FROM turns WHERE {in_span})", *span),
            has_more=end > limit,
        )

    def since(self, thread_id: str, seq: int) -> Page:
        """Every turn and entry that changed after the cursor `seq`."""
        return Page(
            seq=self.seq(thread_id),
            thread=self.thread(thread_id),
            turns=self._turns("thread = ? AND seq > ?", thread_id, seq),
            entries=self._entries("entries_by_seq", "seq > ?2", thread_id, seq),
        )

    def changed_entries(self, thread_id: str, seq: int) -> list[tuple[int, str, int, bool]]:
        """The index, turn id, seq and openness of each entry that changed after `seq`, without its content."""
        return self._query(
            "SELECT position, turn, seq, unfinished FROM entries INDEXED BY entries_by_seq"
            " WHERE thread = ? AND seq > ? ORDER BY seq",
            (thread_id, seq),
        )

    def changed(self, thread_id: str, seq: int) -> Iterator[Turn | Entry]:
        """As `since`, one at a time. A long text comes in parts: several entries in a row with one id."""
        for (position,) in self._query("SELECT position FROM turns WHERE thread = ? AND seq > ?", (thread_id, seq)):
            yield from self._turns("thread = ? AND position = ?", thread_id, position)
        for position, *_ in self.changed_entries(thread_id, seq):
            key = (thread_id, position)
            for tail, stored in self._query("SELECT tail, data FROM entries WHERE thread = ? AND position = ?", key):
                data = jsontext.loads(stored)
                for piece_id in self._query("SELECT id FROM pieces WHERE thread = ? AND entry = ? ORDER BY id", key):
                    for (piece,) in self._query("SELECT text FROM pieces WHERE id = ?", piece_id):
                        yield _load({**data, "text": piece}, Text)
                yield _load(data if tail is None else {**data, "text": tail}, _ENTRY_TYPES[data["kind"]])

    def history(self, thread_id: str, newest_first: bool = False) -> Iterator[tuple[Turn, list[Entry]]]:
        """Each turn with its entries, read one at a time."""
        positions = range(self._next_position("turns", thread_id))
        for position in reversed(positions) if newest_first else positions:
            if turn := self.turn_at(thread_id, position):
                yield turn, self.entries(thread_id, turn.id)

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

    def turn_count(self, thread_id: str) -> int:
        return self._next_position("turns", thread_id)

    def unfinished_turns(self, thread_id: str) -> list[Turn]:
        return self._turns("thread = ? AND unfinished", thread_id)

    def unfinished_entries(self, thread_id: str) -> list[Entry]:
        """The open calls, approvals and questions."""
        return self._entries("unfinished_entries", "unfinished", thread_id)

    def existing_turn(self, thread_id: str, turn_id: str) -> Turn:
        if turn := self.turn(thread_id, turn_id):
            return turn
        raise HostError("notFound", f"Thread {thread_id} has no turn {turn_id!r}")

    def threads_with_turn(self, turn_id: str) -> list[str]:
        """Oldest first: a fork repeats its parent's turn ids."""
        return [row[0] for row in self._query("SELECT thread FROM turns WHERE id = ? ORDER BY rowid", (turn_id,))]

    def entries(self, thread_id: str, turn_id: str) -> list[Entry]:
        return self._entries("entries_by_turn", "turn = ?2", thread_id, turn_id)

    def entry(self, thread_id: str, index: int) -> Entry | None:
        return next(iter(self._entries("entries_by_position", "position = ?2", thread_id, index)), None)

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
        rows = self._query(f"SELECT position, data FROM turns WHERE {where}", parameters)
        return [_load(jsontext.loads(data), Turn) for _, data in sorted(rows)]

    def _entries(self, index: str, where: str, thread_id: str, *parameters: Any) -> list[Entry]:
        rows = self._query(
            f"SELECT position, tail, data FROM entries INDEXED BY {index} WHERE thread = ?1 AND {where}",
            (thread_id, *parameters),
        )
        entries: list[Entry] = []
        for position, tail, stored in sorted(rows):
            data = jsontext.loads(stored)
            kind = _ENTRY_TYPES[data["kind"]]
            if kind is Text:
                pieces = self._query(
                    "SELECT text FROM pieces WHERE thread = ? AND entry = ? ORDER BY id", (thread_id, position)
                )
                data["text"] = "".join([piece for (piece,) in pieces]) + tail
            entries.append(_load(data, kind))
        return entries


def _load(data: Json, kind: Any) -> Any:
    return WIRE.load(data, kind, "storeFailed", "A stored row cannot be read")
