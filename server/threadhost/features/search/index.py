"""The index's own SQLite file. Every method blocks, and all of them must run in one thread."""

import itertools
import sqlite3
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import frozen

from threadhost.features.search.passages import cut, text_of
from threadhost.features.search.words import Query, composed, indexed
from threadhost.model.thread import Entry, Turn
from threadhost.store.reading import Reader

# FTS5 removes a passage by being told its words again, so the index is only good for the rules that made it.
_FORMAT = zlib.crc32(f"1 {unicodedata.unidata_version}".encode()) >> 1
# No content, positions or sizes in FTS5, and compressed passages, keep the index about as small as the text.
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    CREATE TABLE threads (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, seq INTEGER NOT NULL);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY,
        thread INTEGER NOT NULL,
        turn TEXT NOT NULL,   -- empty for the title
        entry TEXT NOT NULL,  -- empty for the title and for a prompt
        part INTEGER NOT NULL,
        text BLOB NOT NULL
    );
    CREATE INDEX passages_by_source ON passages (thread, turn, entry, part);
    CREATE VIRTUAL TABLE words USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = ascii);
    PRAGMA user_version = {_FORMAT};
    COMMIT;
"""
_MAX_COMPLETIONS = 24
_SOURCE = "thread = ? AND turn = ? AND entry = ?"


@frozen(kw_only=True)
class Match:
    thread_id: str
    turn_id: str | None = None
    entry_id: str | None = None
    snippet: str


def remove_index(path: Path) -> None:
    for file in (path, path.with_name(f"{path.name}-journal")):
        file.unlink(missing_ok=True)


class Index:
    """`stop_if_asked` is called between passages, and raises to end the work."""

    def __init__(self, path: Path, stop_if_asked: Callable[[], None] = lambda: None) -> None:
        self._stop_if_asked = stop_if_asked
        self._db = sqlite3.connect(path)
        if self._db.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            self._db.close()
            remove_index(path)
            self._db = sqlite3.connect(path)
            self._db.executescript(_SCHEMA)
        self._db.executescript(
            "PRAGMA synchronous = OFF; PRAGMA cache_size = -1000;"
            "CREATE VIRTUAL TABLE temp.occurrences USING fts5vocab (main, words, instance);"
        )

    def close(self) -> None:
        self._db.close()

    def catch_up(self, store: Reader, thread_ids: Iterable[str] | None = None) -> None:
        """Bring these threads, or all, up to date with the store."""
        if thread_ids is None:
            thread_ids = {*store.thread_ids(), *(row[0] for row in self._db.execute("SELECT id FROM threads"))}
        for thread_id in thread_ids:
            with self._db:
                self._update(store, thread_id)

    def find(self, query: Query) -> dict[str, int]:
        """Each thread that has a passage with all of the words, and the newest such passage."""
        if not query.words:
            return {}
        rows = self._db.execute(
            "SELECT threads.id, max(passages.id) FROM words CROSS JOIN passages ON passages.id = words.rowid"
            " CROSS JOIN threads ON threads.key = passages.thread WHERE words MATCH ? GROUP BY threads.key",
            (query.expression(self._completions),),
        )
        return dict(rows)

    def match(self, query: Query, thread_id: str, passage: int) -> Match:
        turn, entry, text = self._db.execute(
            "SELECT turn, entry, text FROM passages WHERE id = ?", (passage,)
        ).fetchone()
        snippet = query.snippet(_unpacked(text))
        return Match(thread_id=thread_id, turn_id=turn or None, entry_id=entry or None, snippet=snippet)

    def _completions(self, start: str) -> list[str] | None:
        found: list[str] = []
        while len(found) < _MAX_COMPLETIONS:
            least = found[-1] + " " if found else start
            row = self._db.execute("SELECT term FROM occurrences WHERE term >= ? LIMIT 1", (least,)).fetchone()
            if not row or not row[0].startswith(start):
                return found
            found.append(row[0])
        return None

    def _update(self, store: Reader, thread_id: str) -> None:
        # Read first: whatever changes from here on is above it, and is read again next time.
        seq = store.seq(thread_id)
        key, cursor = self._db.execute("SELECT key, seq FROM threads WHERE id = ?", (thread_id,)).fetchone() or (0, 0)
        thread = store.find(thread_id)
        # A cursor that is ahead means that the store was restored from a copy.
        if key and (not thread or cursor > seq):
            self._remove("thread = ?", key)
            self._db.execute("DELETE FROM threads WHERE key = ?", (key,))
            key = cursor = 0
        if not thread or (key and cursor == seq):
            return
        (key,) = self._db.execute(
            "INSERT INTO threads (id, seq) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET seq = ?2 RETURNING key",
            (thread_id, seq),
        ).fetchone()
        self._put((key, "", ""), [thread.title])
        for source, parts in itertools.groupby(store.changed(thread_id, cursor), _source):
            self._put((key, *source), map(text_of, parts))

    def _put(self, source: tuple[int, str, str], parts: Iterable[str]) -> None:
        """Replace only the passages that differ: a text that grows keeps all but its last."""
        old = dict(self._db.execute(f"SELECT part, id FROM passages WHERE {_SOURCE}", source))
        for part, passage in enumerate(map(composed, cut(parts))):
            self._stop_if_asked()
            if id := old.pop(part, None):
                if self._text(id) == passage:
                    continue
                self._remove("id = ?", id)
            id = self._db.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", (*source, part, zlib.compress(passage.encode(), 1))
            ).lastrowid
            self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (id, indexed(passage)))
        for id in old.values():
            self._remove("id = ?", id)

    def _remove(self, where: str, value: int) -> None:
        for (id,) in self._db.execute(f"SELECT id FROM passages WHERE {where} ORDER BY id", (value,)).fetchall():
            self._stop_if_asked()
            words = indexed(self._text(id))
            self._db.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (id, words))
            self._db.execute("DELETE FROM passages WHERE id = ?", (id,))

    def _text(self, passage: int) -> str:
        return _unpacked(self._db.execute("SELECT text FROM passages WHERE id = ?", (passage,)).fetchone()[0])


def _source(item: Turn | Entry) -> tuple[str, str]:
    return (item.id, "") if isinstance(item, Turn) else (item.turn_id, item.id)


def _unpacked(text: bytes) -> str:
    return zlib.decompress(text).decode()
