"""Writing changes as rows. Each row carries the seq of its last change."""

from collections.abc import Iterable
from sqlite3 import Connection

from threadhost import jsontext
from threadhost.codec import WIRE
from threadhost.model.abridging import Item, abridge
from threadhost.model.events import Append, Change, EntryEvent, Marks, Memo, ThreadEvent, TurnEvent
from threadhost.model.thread import Ask, Entry, Text, Thread, ToolCall, Turn, entry_index

# A growing text is rewritten only up to this size, which keeps a long answer's cost linear and fills a page well.
TAIL_BYTES = 3500
PART_CHARACTERS = 256 * 1024
_ONLY_THIS_THREADS = (
    "SELECT content FROM content_uses AS own WHERE thread = ?1"
    " AND NOT EXISTS (SELECT 1 FROM content_uses WHERE content = own.content AND thread != ?1)"
)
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
                put_entry(db, thread_id, seq, change.entry)
            case TurnEvent():
                put_turn(db, thread_id, seq, change.turn)
            case ThreadEvent():
                _put_thread(db, seq, change.thread)
            case Memo():
                put_memo(db, thread_id, change)
            case Marks():
                db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?)", [(thread_id, n) for n in change.names])


def delete_thread(db: Connection, thread_id: str) -> None:
    db.execute(f"DELETE FROM contents WHERE id IN ({_ONLY_THIS_THREADS})", (thread_id,))
    for table in ("turns", "entries", "pieces", "memos", "marks", "content_uses"):
        db.execute(f"DELETE FROM {table} WHERE thread = ?", (thread_id,))
    db.execute("DELETE FROM threads WHERE id = ?", (thread_id,))


def delete_newest_rows(db: Connection, thread_id: str, count: int) -> bool:
    """Delete a part of a thread's conversation, from its end. False if none was left."""
    for table, order in (("pieces", "entry"), ("entries", "position"), ("turns", "position")):
        newest = f"SELECT rowid FROM {table} WHERE thread = ? ORDER BY {order} DESC, rowid DESC LIMIT ?"
        if db.execute(f"DELETE FROM {table} WHERE rowid IN ({newest})", (thread_id, count)).rowcount:
            return True
    parts = f"SELECT rowid FROM contents WHERE id IN ({_ONLY_THIS_THREADS}) LIMIT ?2"
    return bool(db.execute(f"DELETE FROM contents WHERE rowid IN ({parts})", (thread_id, count)).rowcount)


def put_memo(db: Connection, thread_id: str, memo: Memo) -> None:
    if memo.value is None:
        db.execute("DELETE FROM memos WHERE thread = ? AND key = ?", (thread_id, memo.key))
    else:
        db.execute(
            "INSERT INTO memos VALUES (?, ?, ?) ON CONFLICT (thread, key) DO UPDATE SET value = excluded.value",
            (thread_id, memo.key, jsontext.dumps(memo.value)),
        )


def _put_thread(db: Connection, seq: int, thread: Thread) -> None:
    # Those that the next host has to look at, should this one die.
    busy = bool(
        thread.status != "idle" or thread.activity or thread.background or (thread.hold and thread.hold.continue_at)
    )
    db.execute(
        "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
        " ON CONFLICT (id) DO UPDATE SET seq = ?2, updated_at = ?5, busy = ?6, data = ?7",
        (thread.id, seq, thread.cwd, thread.home, thread.updated_at, busy, jsontext.dumps(WIRE.dump(thread))),
    )


def put_turn(db: Connection, thread_id: str, seq: int, turn: Turn) -> None:
    turn = _store_long_strings(db, thread_id, turn)
    db.execute(
        "INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (thread, position) DO UPDATE SET seq = ?4, unfinished = ?5, data = ?6",
        (thread_id, turn.index, turn.id, seq, not turn.ended, jsontext.dumps(WIRE.dump(turn))),
    )


def put_entry(db: Connection, thread_id: str, seq: int, entry: Entry) -> None:
    data = WIRE.dump(_store_long_strings(db, thread_id, entry))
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


def _store_long_strings(db: Connection, thread_id: str, item: Item) -> Item:
    """Returns the item without them. One that is abridged already, as in a fork, shares what is stored."""
    item, texts = abridge(item)
    for content_id, text in texts.items():
        for part, start in enumerate(range(0, len(text), PART_CHARACTERS)):
            row = content_id, part, text[start : start + PART_CHARACTERS].encode(errors="replace")
            db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", row)
    for it in item.omitted or ():
        if not db.execute("SELECT 1 FROM contents WHERE id = ?", (it.id,)).fetchone():
            raise ValueError("its content was deleted with the thread that it was copied from")
        db.execute("INSERT OR IGNORE INTO content_uses VALUES (?, ?)", (thread_id, it.id))
    return item


def _append(db: Connection, thread_id: str, seq: int, index: int, text: str) -> None:
    row = (thread_id, index, seq, text)
    if not db.execute(_GROW_TAIL, row).rowcount:
        db.execute(f"INSERT INTO pieces (thread, entry, text) SELECT ?1, ?2, tail || ?4 FROM entries {_ROW}", row)
        db.execute(f"UPDATE entries SET seq = ?3, tail = '' {_ROW}", row[:3])
