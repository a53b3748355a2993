"""Whether another session continues a thread's. Only shared item ids are proof."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from pathlib import Path

from threadhost.transcripts.archive import SessionFile, modified_at
from threadhost.transcripts.cursor import Cursor
from threadhost.transcripts.disk import Disk
from threadhost.transcripts.lines import Position, read_piece
from threadhost.transcripts.recorder import is_message


class Kinship(Enum):
    UNDECIDED = auto()
    """It holds nothing yet that the thread lacks."""
    STRANGER = auto()
    BRANCH = auto()
    """It shares some of the thread's history, and then goes its own way."""
    SUCCESSOR = auto()
    """It holds the thread's history to the end, and goes on."""


async def kinship(file: SessionFile, cursor: Cursor, has_item: Callable[[str], bool], disk: Disk) -> Kinship:
    """Reads up to the first item that the thread lacks, which for a stranger is the very first."""
    if file.is_fork:
        return Kinship.STRANGER
    position, shares_any, shares_last = Position(), False, False
    while True:
        piece = await disk(partial(read_piece, file.path, position, file.parse))
        for item in filter(is_message, piece.items):
            if has_item(item.id):
                shares_any, shares_last = True, shares_last or item.id == cursor.last_item
            elif not shares_any or (item.at or 0) < cursor.since:
                return Kinship.STRANGER
            else:
                return Kinship.SUCCESSOR if shares_last else Kinship.BRANCH
        if piece.last:
            return Kinship.UNDECIDED
        position = piece.position


class Relatives:
    """Remembers what it found, so that a busy neighbour's file is not read again at each change."""

    def __init__(self, has_item: Callable[[str], bool]) -> None:
        self._has_item = has_item
        self._strangers: set[Path] = set()
        self._undecided: dict[Path, float] = {}

    async def among(self, files: list[SessionFile], cursor: Cursor, disk: Disk) -> dict[str, Kinship]:
        """Branches and successors by session id, but for those that the thread has reported."""
        relatives: dict[str, Kinship] = {}
        for file in files:
            if file.path in self._strangers or self._has_item(branch_mark(file.session_id)):
                continue
            written_at = await disk(partial(modified_at, file.path))
            if self._undecided.get(file.path) == written_at:
                continue
            try:
                kin = await kinship(file, cursor, self._has_item, disk)
            except OSError:
                continue  # it is not known to be this thread's
            if kin is Kinship.UNDECIDED:
                self._undecided[file.path] = written_at
            elif kin is Kinship.STRANGER:
                self._strangers.add(file.path)
            else:
                relatives[file.session_id] = kin
        return {session: kin for session, kin in relatives.items() if not self._has_item(branch_mark(session))}


def branch_mark(session_id: str) -> str:
    return f"branch/{session_id}"
