"""Whether another session continues a thread's. Only shared item ids are proof."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from pathlib import Path

from threadhost.features.transcripts.cursor import TranscriptCursor
from threadhost.features.transcripts.directory import SessionFile, modified_at
from threadhost.features.transcripts.disk import Disk
from threadhost.features.transcripts.lines import Position, read_piece
from threadhost.features.transcripts.recorder import is_message


class SessionRelation(Enum):
    UNDECIDED = auto()
    """It holds nothing yet that the thread lacks."""
    UNRELATED = auto()
    BRANCH = auto()
    """It shares some of the thread's history, and then goes its own way."""
    SUCCESSOR = auto()
    """It holds the thread's history to the end, and goes on."""


async def relation_to(
    file: SessionFile, cursor: TranscriptCursor, has_item: Callable[[str], bool], disk: Disk
) -> SessionRelation:
    """Reads up to the first item that the thread lacks, which for a stranger is the very first."""
    if file.is_fork:
        return SessionRelation.UNRELATED
    position, shares_any, shares_last = Position(), False, False
    while True:
        piece = await disk(partial(read_piece, file.path, position, file.parse))
        for item in piece.items:
            shares_last |= item.id == cursor.last_item
            if not is_message(item):
                continue
            if has_item(item.id):
                shares_any = True
            elif not shares_any or (item.at or 0) < cursor.since:
                return SessionRelation.UNRELATED
            else:
                return SessionRelation.SUCCESSOR if shares_last else SessionRelation.BRANCH
        if piece.last:
            return SessionRelation.UNDECIDED
        position = piece.position


class RelatedSessions:
    """Remembers what it found, so that a busy neighbour's file is not read again at each change."""

    def __init__(self, has_item: Callable[[str], bool]) -> None:
        self._has_item = has_item
        self._unrelated: set[Path] = set()
        self._undecided: dict[Path, float] = {}

    async def among(self, files: list[SessionFile], cursor: TranscriptCursor, disk: Disk) -> dict[str, SessionRelation]:
        """Branches and successors by session id, but for those that the thread has reported."""
        relatives: dict[str, SessionRelation] = {}
        for file in files:
            if file.path in self._unrelated or self._has_item(branch_mark(file.session_id)):
                continue
            written_at = await disk(partial(modified_at, file.path))
            if self._undecided.get(file.path) == written_at:
                continue
            try:
                relation = await relation_to(file, cursor, self._has_item, disk)
            except OSError:
                continue  # it is not known to be this thread's
            if relation is SessionRelation.UNDECIDED:
                self._undecided[file.path] = written_at
            elif relation is SessionRelation.UNRELATED:
                self._unrelated.add(file.path)
            else:
                relatives[file.session_id] = relation
        return {
            session: relation for session, relation in relatives.items() if not self._has_item(branch_mark(session))
        }


def branch_mark(session_id: str) -> str:
    return f"branch/{session_id}"
