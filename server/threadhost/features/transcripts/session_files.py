"""Which files are a session's own, and which others might continue it."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from attrs import evolve, frozen

from threadhost.features.transcripts.compressed import plain_name
from threadhost.features.transcripts.cursor import TranscriptCursor
from threadhost.features.transcripts.directory import (
    Base,
    SessionDirectory,
    SessionFile,
    identified,
    modified_at,
    same_folder,
)
from threadhost.features.transcripts.disk import Disk
from threadhost.features.transcripts.items import Item, Prompt, Rewind
from threadhost.features.transcripts.lines import Piece, Position, items_from, read_piece

# The times of files can be coarse, or come from the clock of another machine.
_TIME_SLACK = 60


@frozen
class Source:
    file: SessionFile
    limit: int | None = None

    def read(self, directory: SessionDirectory, start: Position) -> Piece | None:
        """None if the path has come to hold another session since it was surveyed."""
        piece = read_piece(self.file.path, start, self.file.parse, self.limit)
        if piece.from_top:  # further down, the position's check vouches for the file
            found = directory.identify(self.file.path)
            if found is None or found.session_id != self.file.session_id:
                return None
            if (base := self.file.base) and piece.items and isinstance(first := piece.items[0], Rewind):
                return evolve(piece, items=[_placed(first, directory, base), *piece.items[1:]])
        return piece


def _placed(rewind: Rewind, directory: SessionDirectory, base: Base) -> Item:
    """A file that continues part of another takes back the other's next prompt, and all after it."""
    if not (file := _base_file(directory, base)) or base.length < 0:
        return rewind
    items = items_from(file.path, min(base.length, sys.maxsize), file.parse)
    prompt = next((item for item in items if isinstance(item, Prompt)), None)
    return evolve(rewind, place=prompt.place) if prompt else evolve(rewind, prompts=0)


def _base_file(directory: SessionDirectory, base: Base) -> SessionFile | None:
    files = identified(directory, directory.named(base.name))
    return next((file for file in files if plain_name(file.path).endswith(f"{base.name}.jsonl")), None)


@frozen
class SessionFiles:
    own: list[SessionFile]
    """Oldest first."""
    others: list[SessionFile]
    """Other sessions of the same folder that were written lately."""
    lost: set[str]
    """The paths that were read before, and no longer hold the session."""

    def positions(self, known: dict[str, Position]) -> dict[str, Position]:
        """A file that was archived, compressed or brought back is read on from where it was left."""
        moved = {plain_name(Path(path)): at for path, at in known.items() if path in self.lost}
        return {str(file.path): at for file in self.own if (at := moved.get(plain_name(file.path)))} | known


async def find_session_files(
    directory: SessionDirectory, cursor: TranscriptCursor, cwd: str, disk: Disk
) -> SessionFiles:
    """Opens only the files that were read before, and those that changed since the last scan."""
    session_id, since = cursor.session_id or "", (cursor.surveyed_at or cursor.since) - _TIME_SLACK

    async def identify(paths: set[Path]) -> list[SessionFile]:
        files: list[SessionFile] = []
        for path in paths:  # a step each, since there can be thousands
            await disk(partial(files.extend, identified(directory, [path])))
        return files

    paths = await disk(lambda: {path for path in directory.paths(cwd, since) if modified_at(path) >= since})
    files = await identify(paths := paths | set(map(Path, cursor.files)))
    if not (cursor.surveyed_at and any(file.session_id == session_id for file in files)):
        files += await identify(await disk(lambda: set(directory.named(session_id))) - paths)
    files.sort(key=lambda file: (file.created_at, file.path))
    own = [file for file in files if file.session_id == session_id]
    return SessionFiles(
        own=own,
        lost=set(cursor.files) - {str(file.path) for file in own},
        others=[file for file in files if file.session_id != session_id and same_folder(file.cwd, cwd)],
    )


def inherited(directory: SessionDirectory, file: SessionFile) -> list[Source]:
    """The parts of other sessions' files that a fork begins with, oldest first."""
    sources: list[Source] = []
    while base := file.base:
        parent = _base_file(directory, base)
        if parent is None or any(parent.path == source.file.path for source in sources):
            break
        sources.insert(0, Source(parent, base.length))
        file = parent
    return sources


def in_folder(directory: SessionDirectory, cwd: str) -> Iterator[SessionFile]:
    return (file for file in identified(directory, directory.paths(cwd)) if same_folder(file.cwd, cwd))


def find(directory: SessionDirectory, session_id: str, cwd: str) -> SessionFile | None:
    """The session's first file, wherever it ran; or, in `cwd`, whatever the file is called."""
    for files in (identified(directory, directory.named(session_id)), in_folder(directory, cwd)):
        if own := [file for file in files if file.session_id == session_id]:
            return min(own, key=lambda file: file.created_at)
    return None
