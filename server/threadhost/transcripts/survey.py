"""Which files are a session's own, and which others might continue it. Everything here blocks on the disk."""

from collections.abc import Collection, Iterator
from pathlib import Path

from attrs import frozen

from threadhost.transcripts.archive import Archive, SessionFile, identified, modified_at, same_folder

# File times can be coarse, and a record is stamped before it is written.
_TIME_SLACK = 60


@frozen
class Source:
    file: SessionFile
    limit: int | None = None


@frozen
class Survey:
    own: list[SessionFile]
    """Oldest first."""
    others: list[SessionFile]
    """Other sessions of the same folder that were written lately."""


def survey(
    archive: Archive, session_id: str, cwd: str, known: Collection[str], since: float, strangers: Collection[Path]
) -> Survey:
    """`known` are the paths read so far. `strangers` are left unopened."""
    paths = set(map(Path, known))
    paths |= {
        path for path in archive.paths(cwd, since) if path not in strangers and modified_at(path) >= since - _TIME_SLACK
    }
    files = list(identified(archive, paths))
    if not known or not any(file.session_id == session_id for file in files):
        files += identified(archive, set(archive.named(session_id)) - paths)
    files.sort(key=lambda file: (file.created_at, file.path))
    return Survey(
        own=[file for file in files if file.session_id == session_id],
        others=[file for file in files if file.session_id != session_id and same_folder(file.cwd, cwd)],
    )


def inherited(archive: Archive, file: SessionFile) -> list[Source]:
    """The parts of other sessions' files that a fork begins with, oldest first."""
    sources: list[Source] = []
    while base := file.base:
        parents = (one for one in identified(archive, archive.named(base.name)) if one.path.stem.endswith(base.name))
        parent = next(parents, None)
        if parent is None or any(parent.path == source.file.path for source in sources):
            break
        sources.insert(0, Source(parent, base.length))
        file = parent
    return sources


def in_folder(archive: Archive, cwd: str) -> Iterator[SessionFile]:
    return (file for file in identified(archive, archive.paths(cwd)) if same_folder(file.cwd, cwd))


def find(archive: Archive, session_id: str, cwd: str) -> SessionFile | None:
    """The session's first file, wherever it ran; or, in `cwd`, whatever the file is called."""
    for files in (identified(archive, archive.named(session_id)), in_folder(archive, cwd)):
        if own := [file for file in files if file.session_id == session_id]:
            return min(own, key=lambda file: file.created_at)
    return None
