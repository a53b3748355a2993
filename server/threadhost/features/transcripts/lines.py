"""Reading a JSON Lines file that another process is writing, a bounded piece at a time."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from attrs import evolve, frozen

from threadhost import jsontext
from threadhost.features.transcripts.compressed import decompressed, is_compressed
from threadhost.features.transcripts.items import Item, Output
from threadhost.features.transcripts.values import content_id
from threadhost.jsonvalues import Json
from threadhost.model.thread import Notice

MAX_LINE_BYTES = 16 * 1024 * 1024
# A piece is stored in one pass of the host's loop, so these two bound the delay to live threads.
PIECE_BYTES = 256 * 1024
PIECE_ITEMS = 64
_CHECKED_BYTES = 4096
_HEAD_BYTES = 4 * 1024 * 1024
_TAIL_BYTES = 128 * 1024

Parser = Callable[[Json], Iterator[Item]]


@frozen
class Position:
    """`check` sums the bytes just before `offset`, to tell a file that grew from one that was rewritten."""

    offset: int = 0
    check: int = 0
    compressed_size: int = 0
    """A compressed file never grows, so its size vouches for it. Its `check` is summed only at its end."""
    at_end: bool = False


@frozen
class Piece:
    items: list[Item]
    position: Position
    last: bool
    from_top: bool


def read_piece(path: Path, start: Position, parse: Parser, limit: int | None = None) -> Piece:
    """Begins again at the top if the file was truncated or replaced. Never reads past `limit`."""
    if is_compressed(path):
        return _read_compressed(path, start, parse, limit)
    with path.open("rb") as file:
        piece = _read_from(file, _checked(file, start), parse, limit)
        return evolve(piece, position=_position(file, piece.position.offset))


def _read_compressed(path: Path, start: Position, parse: Parser, limit: int | None) -> Piece:
    size = path.stat().st_size
    is_same = size > 0 and start.compressed_size == size
    if is_same and start.at_end:
        return Piece([], start, last=True, from_top=False)
    with decompressed(path, resume_at=start.offset) as file:
        piece = _read_from(file, start.offset if is_same else _checked(file, start), parse, limit)
        position = piece.position
        if piece.last:
            position = _position(file, position.offset)  # for when the agent takes the file up again
            file.close()
    return evolve(piece, position=evolve(position, compressed_size=size, at_end=piece.last))


def _checked(file: BinaryIO, start: Position) -> int:
    return start.offset if _position(file, start.offset).check == start.check else 0


def _read_from(file: BinaryIO, first: int, parse: Parser, limit: int | None) -> Piece:
    items: list[Item] = []
    offset = file.seek(first)
    while len(items) < PIECE_ITEMS and offset - first < PIECE_BYTES:
        line = _whole_line(file) if limit is None or offset < limit else None
        if line is None:
            return Piece(items, Position(offset), last=True, from_top=first == 0)
        offset = file.tell()
        items += _items(line, parse)
    return Piece(items, Position(offset), last=False, from_top=first == 0)


def items_from(path: Path, offset: int, parse: Parser) -> Iterator[Item]:
    with _opened(path) as file:
        file.seek(offset)
        while (line := _whole_line(file)) is not None:
            yield from _items(line, parse)


def _opened(path: Path) -> AbstractContextManager[BinaryIO]:
    return decompressed(path) if is_compressed(path) else path.open("rb")


def first_records(path: Path) -> Iterator[Json]:
    with _opened(path) as file:
        while file.tell() < _HEAD_BYTES and (line := _whole_line(file)) is not None:
            if record := _record(line):
                yield record


def last_records(path: Path, holding: bytes = b"") -> Iterator[Json]:
    """Newest first. Only lines that hold the given bytes are parsed."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
        lines = file.read(_TAIL_BYTES).split(b"\n")
    return (record for line in reversed(lines) if holding in line and (record := _record(line)))


def _position(file: BinaryIO, offset: int) -> Position:
    start = file.seek(max(0, offset - _CHECKED_BYTES))
    return Position(offset, zlib.crc32(file.read(offset - start)))


def _whole_line(file: BinaryIO) -> bytes | None:
    """None until the line is finished. Of a line over the limit, only the start, with no newline."""
    line = rest = file.readline(MAX_LINE_BYTES)
    if len(line) < MAX_LINE_BYTES and not line.endswith(b"\n"):
        # No prefix of a JSON object is one, so a last line that parses lacks only its newline.
        return line + b"\n" if _record(line) else None
    while not rest.endswith(b"\n"):
        line = line[:_CHECKED_BYTES]
        if not (rest := file.readline(PIECE_BYTES)):
            return None
    return line


def _record(line: bytes) -> Json | None:
    try:
        record = jsontext.loads(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return None
    return record if isinstance(record, dict) else None


def _items(line: bytes, parse: Parser) -> list[Item]:
    if not line.endswith(b"\n"):
        reason = f"is over {MAX_LINE_BYTES >> 20} MiB"
    elif (record := _record(line)) is not None:
        return list(parse(record))
    elif line.strip():
        reason = "is damaged"
    else:
        return []
    notice = Notice(code="transcriptGap", text=f"A record in the agent's transcript {reason}, and was left out.")
    return [Output(content_id(line[:_CHECKED_BYTES]), None, notice)]
