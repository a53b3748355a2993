"""Where HEAD is in the user's repositories, and how it moved other than by new commits."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Iterable

from attrs import frozen

from threadhost.features.review.git import Git, GitFailed, split
from threadhost.features.review.stamps import CLOCK_GRAIN

_REFLOG_READ = 5000
_MAKES_A_COMMIT = re.compile(r"(commit|commit \((initial|amend|cherry-pick)\)|cherry-pick|revert|am):")


@frozen
class HeadMove:
    """Pulls, merges, switches, rebases and resets in a row, from one commit to another. An unborn HEAD is empty."""

    old: str
    new: str
    resets: bool = False  # a reset may move HEAD and leave the files


@frozen
class _ReflogEntry:
    commit: str
    digest: str  # and not the text, which for a pull may hold a password
    action: str


class HeadReader:
    """Gives each repository's position: HEAD's commit, a space, and the digest of its newest reflog entry."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._known: dict[str, tuple[str, int, str]] = {}  # git's folder, its time of change, and the position then

    def positions(self, repositories: Iterable[str]) -> dict[str, str]:
        found = {}
        for repository in sorted(repositories):
            with contextlib.suppress(GitFailed, FileNotFoundError):
                found[repository] = self._position(repository)
        return found

    def _position(self, repository: str) -> str:
        # Git makes a lock file in its folder to move HEAD, so as a rule no process is needed.
        if known := self._known.pop(repository, None):
            with contextlib.suppress(OSError):
                if os.stat(known[0]).st_mtime_ns == known[1]:
                    self._known[repository] = known
                    return known[2]
        git, began = Git.of_user(os.path.join(self._root, repository)), time.time()
        folder, *head = git.line("rev-parse", "--absolute-git-dir", "-q", "--verify", "HEAD", allow=[1]).rsplit("\n", 1)
        position = f"{head[0]} {''.join(entry.digest for entry in _reflog(git, 1))}" if head else " "
        if (status := os.stat(folder)).st_mtime < began - CLOCK_GRAIN:
            self._known[repository] = folder, status.st_mtime_ns, position
        return position


def commit_at(position: str) -> str:
    return position.partition(" ")[0]


def moves_between(git: Git, first: str, last: str) -> list[HeadMove]:
    """The moves between two positions, oldest first. With no reflog to tell commits apart, all of it is one move."""
    (start, start_digest), (end, end_digest) = first.split(" "), last.split(" ")
    entries = _reflog(git, _REFLOG_READ) if end else []
    digests = [entry.digest for entry in entries]
    try:
        newest = digests.index(end_digest)
        entries = entries[newest : digests.index(start_digest, newest) if start else None]
    except ValueError:
        entries = []
    if not entries:
        return [HeadMove(start, end)] if end and start != end else []
    moves, resets, current = [], False, start
    for entry in reversed(entries):
        if _MAKES_A_COMMIT.match(entry.action):
            moves.append(HeadMove(start, current, resets))
            start, resets = entry.commit, False
        resets |= entry.action.startswith("reset:") and entry.commit != current
        current = entry.commit
    return [move for move in [*moves, HeadMove(start, current, resets)] if move.old != move.new]


def _reflog(git: Git, count: int) -> list[_ReflogEntry]:
    """Newest first."""
    form = ("-z", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    rows = split(git("log", "--walk-reflogs", f"--max-count={count}", *form, "HEAD", "--", allow=[128]))
    fields = ((row, *row.split(" ", 2)) for row in rows)
    return [_ReflogEntry(id, hashlib.sha256(os.fsencode(row)).hexdigest()[:12], what) for row, id, _, what in fields]
