"""Moving long strings out of the rows that format 1 wrote, one row at a time."""

from threadhost.model.abridging import LONG_CHARACTERS
from threadhost.store import writing
from threadhost.store.database import Database
from threadhost.store.reading import Reader

ROWS_LOOKED_AT = 500


def move_next(database: Database) -> bool:
    """One small step, in one transaction with the note of how far the work has got. False when none is left.

    A row reads the same before and after, and keeps its seq, so no client needs to be told.
    """
    if not (left := database.query("SELECT name, last_rowid FROM rows_to_move LIMIT 1")):
        return False
    table, last = left[0]
    rows = database.query(
        f"SELECT rowid, thread, position, seq, length(data) FROM {table} WHERE rowid <= ? ORDER BY rowid DESC LIMIT ?",
        (last, ROWS_LOOKED_AT),
    )
    reader = Reader(database.query).abridged
    with database.transaction() as db:
        if not rows:
            db.execute("DELETE FROM rows_to_move WHERE name = ?", (table,))
            return True
        rowid, thread_id, index, seq, size = next((row for row in rows if row[-1] > LONG_CHARACTERS), rows[-1])
        if size > LONG_CHARACTERS and table == "entries":
            writing.put_entry(db, thread_id, seq, reader.sized_entry(thread_id, index)[0])
        elif size > LONG_CHARACTERS and (turn := reader.turn_at(thread_id, index)):
            writing.put_turn(db, thread_id, seq, turn)
        db.execute("UPDATE rows_to_move SET last_rowid = ? WHERE name = ?", (rowid - 1, table))
    return True
