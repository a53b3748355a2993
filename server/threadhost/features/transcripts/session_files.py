"""Which files are a session's own, and which others might continue it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from attrs import frozen

from threadhost.features.transcripts.cursor import TranscriptCursor
from threadhost.features.transcripts.directory import (
    SessionDirectory,
    SessionFile,
    identified,
    modified_at,
    same_folder,
)
from threadhost.features.transcripts.disk import Disk
from threadhost.features.transcripts.lines import Piece, Position, read_piece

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
        return piece


@frozen
class SessionFiles:
    own: list[SessionFile]
    """Oldest first."""
    others: list[SessionFile]
    """Other sessions of the same folder that were written lately."""
    lost: set[str]
    """The paths that were read before, and no longer hold the session."""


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
        parents = (
            one for one in identified(directory, directory.named(base.name)) if one.path.stem.endswith(base.name)
        )
        parent = next(parents, None)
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
