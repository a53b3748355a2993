"""Whether another session continues a thread's. Only shared item ids are proof."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from threadhost.transcripts.archive import SessionFile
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
