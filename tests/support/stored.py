"""Threads written straight into a store, with no host and no agent."""

from collections.abc import Iterable
from pathlib import Path

from threadhost.model.content import text_block
from threadhost.model.events import Change, EntryEvent, StoredState, ThreadEvent, TurnEvent
from threadhost.model.state import ThreadState
from threadhost.model.thread import Text, Thread, Turn, entry_id
from threadhost.runtime.committer import WriteBuffer
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader


def new_state(committer, thread_id="t"):
    thread = Thread(id=thread_id, agent="a", cwd="/w", created_at=0, updated_at=0, last_activity_at=0)
    failures = []
    buffer = WriteBuffer(committer, thread_id, 0, failures.append)
    buffer.emit(ThreadEvent(thread))
    return ThreadState(StoredState(thread=thread), buffer.emit), buffer, failures


def add_turn(state):
    turn = Turn(id=f"turn{state.turn_count}", index=0, prompt=[text_block("p")], origin="cli", created_at=0)
    return state.start_turn(state.add_turn(turn).id).id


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
