"""Writing changes as rows. Each row carries the seq of its last change."""

import os.path
from collections.abc import Iterable
from sqlite3 import Connection

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.model.events import Append, Change, EntryEvent, Marks, Memo, ThreadEvent, TurnEvent
from threadhost.model.thread import Ask, Entry, Text, Thread, ToolCall, Turn, entry_index

# A growing text is rewritten only up to this size, which keeps a long answer's cost linear and fills a page well.
TAIL_BYTES = 3500
_ROW = "WHERE thread = ?1 AND position = ?2"
_GROW_TAIL = (
    f"UPDATE entries SET seq = ?3, tail = tail || ?4 {_ROW} AND length(CAST(tail || ?4 AS BLOB)) <= {TAIL_BYTES}"
)


def write(db: Connection, thread_id: str, seq: int, changes: Iterable[Change]) -> None:
    for change in changes:
        match change:
            case Append():
                _append(db, thread_id, seq, entry_index(change.entry_id), change.text)
            case EntryEvent():
                _put_entry(db, thread_id, seq, change.entry)
            case TurnEvent():
                _put_turn(db, thread_id, seq, change.turn)
            case ThreadEvent():
                _put_thread(db, seq, change.thread)
            case Memo():
                put_memo(db, thread_id, change)
            case Marks():
                db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?)", [(thread_id, n) for n in change.names])


def delete_thread(db: Connection, thread_id: str) -> None:
    for table in ("turns", "entries", "pieces", "memos", "marks"):
        db.execute(f"DELETE FROM {table} WHERE thread = ?", (thread_id,))
    db.execute("DELETE FROM threads WHERE id = ?", (thread_id,))


def delete_newest_rows(db: Connection, thread_id: str, count: int) -> bool:
    """Delete a part of a thread's conversation, from its end. False if none was left."""
    for table, order in (("pieces", "entry"), ("entries", "position"), ("turns", "position")):
        newest = f"SELECT rowid FROM {table} WHERE thread = ? ORDER BY {order} DESC, rowid DESC LIMIT ?"
        if db.execute(f"DELETE FROM {table} WHERE rowid IN ({newest})", (thread_id, count)).rowcount:
            return True
    return False


def put_memo(db: Connection, thread_id: str, memo: Memo) -> None:
    if memo.value is None:
        db.execute("DELETE FROM memos WHERE thread = ? AND key = ?", (thread_id, memo.key))
    else:
        db.execute(
            "INSERT INTO memos VALUES (?, ?, ?) ON CONFLICT (thread, key) DO UPDATE SET value = excluded.value",
            (thread_id, memo.key, jsontext.dumps(memo.value)),
        )


def _put_thread(db: Connection, seq: int, thread: Thread) -> None:
    home = thread.cwd
    if thread.worktree:
        home = os.path.normpath(os.path.join(thread.worktree.repository, os.path.relpath(home, thread.worktree.path)))
    # Those that the next host has to look at, should this one die.
    busy = bool(
        thread.status != "idle" or thread.activity or thread.background or (thread.hold and thread.hold.continue_at)
    )
    db.execute(
        "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
        " ON CONFLICT (id) DO UPDATE SET seq = ?2, updated_at = ?5, busy = ?6, data = ?7",
        (thread.id, seq, thread.cwd, home, thread.updated_at, busy, jsontext.dumps(WIRE.dump(thread))),
    )


def _put_turn(db: Connection, thread_id: str, seq: int, turn: Turn) -> None:
    db.execute(
        "INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (thread, position) DO UPDATE SET seq = ?4, unfinished = ?5, data = ?6",
        (thread_id, turn.index, turn.id, seq, not turn.ended, jsontext.dumps(WIRE.dump(turn))),
    )


def _put_entry(db: Connection, thread_id: str, seq: int, entry: Entry) -> None:
    data = WIRE.dump(entry)
    tail = None
    if isinstance(entry, Text):
        tail = data.pop("text")
        db.execute("DELETE FROM pieces WHERE thread = ? AND entry = ?", (thread_id, entry.index))
    unfinished = isinstance(entry, ToolCall | Ask) and entry.open
    db.execute(
        "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
        " ON CONFLICT (thread, position) DO UPDATE SET seq = ?4, unfinished = ?5, tail = ?6, data = ?7",
        (thread_id, entry.index, entry.turn_id, seq, unfinished, tail, jsontext.dumps(data)),
    )


def _append(db: Connection, thread_id: str, seq: int, index: int, text: str) -> None:
    row = (thread_id, index, seq, text)
    if not db.execute(_GROW_TAIL, row).rowcount:
        db.execute(f"INSERT INTO pieces (thread, entry, text) SELECT ?1, ?2, tail || ?4 FROM entries {_ROW}", row)
        db.execute(f"UPDATE entries SET seq = ?3, tail = '' {_ROW}", row[:3])
