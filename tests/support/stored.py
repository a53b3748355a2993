"""Threads written straight into a store, with no host and no agent."""

from collections.abc import Iterable
from pathlib import Path

from threadhost.model.events import Change, EntryEvent, ThreadEvent, TurnEvent
from threadhost.model.thread import Text, Thread, Turn, entry_id
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader


class StoredThreads:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = Database(folder)
        self.reader = Reader(self.database.query)

    def add(self, thread_id: str, answers: Iterable[str], prompt: str = "?", title: str = "") -> None:
        """One turn, with a message for each answer."""
        times = {"created_at": 1.0, "updated_at": 1.0, "last_activity_at": 1.0}
        thread = Thread(id=thread_id, agent="plain", cwd=str(self.folder), title=title, **times)
        blocks = [{"type": "text", "text": prompt}]
        turn = Turn(id="t", index=0, prompt=blocks, origin="cli", created_at=1.0, status="completed")
        entries = [Text(id=entry_id(n), turn_id="t", index=n, text=text) for n, text in enumerate(answers)]
        self.change(thread_id, ThreadEvent(thread), TurnEvent(turn), *map(EntryEvent, entries))

    def change(self, thread_id: str, *changes: Change) -> None:
        with self.database.transaction() as db:
            writing.write(db, thread_id, self.reader.seq(thread_id) + 1, changes)

    def delete(self, thread_id: str) -> None:
        with self.database.transaction() as db:
            writing.delete_thread(db, thread_id)
