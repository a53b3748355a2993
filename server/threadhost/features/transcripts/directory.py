"""What the host needs to know about one agent's folder of session files. Every method blocks on the disk."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from attrs import frozen

from threadhost.features.transcripts.lines import Parser


@frozen
class Base:
    """The first `length` bytes of another file, which a file continues without copying them."""

    name: str
    length: int


@frozen(kw_only=True)
class SessionFile:
    """A file, by what it says of itself."""

    path: Path
    session_id: str
    cwd: str
    parse: Parser
    created_at: float = 0
    base: Base | None = None
    is_fork: bool = False
    is_subagent: bool = False


@frozen
class Writer:
    """A process that has a session open."""

    pid: int | None = None
    idle: bool = False
    is_ours: bool = False


class SessionDirectory(Protocol):
    root: Path
    program: str
    has_one_writer: bool
    """Whether the agent itself keeps a second process out of a session."""

    def watched_folder(self, path: Path) -> Path:
        """Where the session file at `path` changes, and where one that continues it would appear."""

    def paths(self, cwd: str, since: float = 0) -> Iterable[Path]:
        """At least the files of sessions that began in `cwd` after `since`."""

    def named(self, session_id: str) -> Iterable[Path]:
        """The files whose names suggest the session. Only `identify` can tell."""

    def identify(self, path: Path) -> SessionFile | None:
        """None for a file that holds no session, or none yet."""

    def title(self, file: SessionFile) -> str:
        """The name that the user or the agent gave the session, if any."""

    def writers(self, session_id: str) -> list[Writer] | None:
        """The processes that have the session open. None if this version of the agent does not say."""


def identified(directory: SessionDirectory, paths: Iterable[Path]) -> Iterator[SessionFile]:
    """Passes over files that cannot be read: they are not known to be anyone's."""
    for path in paths:
        try:
            file = directory.identify(path) if path.is_file() else None
        except OSError:
            continue
        if file and is_plain(file.session_id) and not file.is_subagent:
            yield file


def is_plain(session_id: str) -> bool:
    """Whether an id can go into a file's name, or a pattern for one, as it is."""
    return bool(re.fullmatch(r"[\w-]{1,200}", session_id, re.ASCII))


def same_folder(one: str, other: str) -> bool:
    return one == other or ("\0" not in one + other and os.path.realpath(one) == os.path.realpath(other))


def modified_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
