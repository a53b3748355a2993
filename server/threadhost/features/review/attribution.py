"""Telling a turn's own changes from the rest of what differs between its two checkpoints.

What is not the turn's is added to its first checkpoint, as if it had been there all along. Diffs, reverts and blame
then need to know nothing of it.
"""

import contextlib
import os
import stat
import time

from attrs import evolve

from threadhost.errors import HostError
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.heads import commit_at, moves_between
from threadhost.features.review.ignores import folders_above
from threadhost.features.review.outside_edits import OutsideEdits
from threadhost.features.review.records import MovedHead, TurnCheckpoints
from threadhost.features.review.stamps import file_stamp
from threadhost.features.review.upstream import CommittedFiles
from threadhost.features.review.versions import LINK, Change, Conflict, Version, with_change

# How long an agent may have been at work before the host hears of a turn that it began by itself.
HEAD_START = 30.0


class _Baseline:
    """The files as they would be if the turn had done nothing, where that differs from its first checkpoint."""

    def __init__(self, checkpoints: Checkpoints, before: str, after: str, found: Difference) -> None:
        self.versions: dict[str, Version | None] = {}
        self.mixed: set[str] = set()
        self.moved_heads: list[MovedHead] = []
        self._checkpoints = checkpoints
        self._shadow = checkpoints.shadow
        self._before, self._after = checkpoints.load(before, after)
        self._changed = {change.path: change for change in found.changes}

    def add_head_moves(self) -> None:
        for repository, last in self._after.heads.items():
            first = self._before.heads.get(repository, last)
            if first != last:
                self._add_moves_of(repository, first, last)

    def _add_moves_of(self, repository: str, first: str, last: str) -> None:
        files = CommittedFiles(self._shadow, repository, self._after, self._changed)
        moved = MovedHead(repository=repository, old=commit_at(first), new=commit_at(last))
        try:
            moves = moves_between(files.git, first, last)
            for move in moves:
                for change in files.changes(move):
                    if not move.resets or self._is_on_disk(change):
                        self._add_committed(files, moved.old, change)
        except (HostError, OSError):
            self.moved_heads.append(evolve(moved, left_out=False))
        else:
            self.moved_heads += [moved] if moves else []

    def _is_on_disk(self, change: Change) -> bool:
        after = self._changed[change.path].after
        with contextlib.suppress(Conflict):
            return _id(with_change(self._shadow, after, change)) == _id(after)
        return False

    def _add_committed(self, files: CommittedFiles, first_commit: str, change: Change) -> None:
        path, own = change.path, self._changed[change.path]
        current = self.versions.get(path, own.before)
        try:
            version = with_change(self._shadow, current, change)
        except Conflict:
            # Where the two clash, work that was never committed is what a revert has to bring back.
            uncommitted = _id(own.before) != _id(files.version_in(first_commit, path))
            version = with_change(self._shadow, current, change, "ours" if uncommitted else "theirs")
            self.mixed.add(path)
        self.versions[path] = own.after if _id(version) == _id(own.after) else version

    def add_outside_edits(self, edits: OutsideEdits, late: OutsideEdits) -> None:
        """The `late` ones came while the last checkpoint was taken, and count only if it holds them."""
        wanted = {path: own for path, own in edits.by_path.items() if self._is_covered(path)}
        for path, own in late.by_path.items():
            if path in self._changed and _id(own[-1].after) == _id(self._changed[path].after):
                wanted[path] = [*wanted.get(path, []), *own]
        if not wanted:
            return
        starts = {path: self._changed[path].before for path in wanted.keys() & self._changed.keys()}
        starts |= self._checkpoints.versions(self._before, wanted.keys() - starts.keys())
        used = {side.id for path in starts for edit in wanted[path] for side in (edit.before, edit.after) if side}
        self._shadow.write(content for id, content in (edits.contents | late.contents).items() if id in used)
        for path, start in starts.items():
            version = self.versions.get(path, start)
            for edit in wanted[path]:
                try:
                    version = with_change(self._shadow, version, edit)
                except Conflict:
                    version = with_change(self._shadow, version, edit, "theirs")
                    self.mixed |= {path} if edit.before else set()
            self.versions[path] = version

    def _is_covered(self, path: str) -> bool:
        return self._before.covers(path) and self._after.covers(path)

    def add_moved_ignored_files(self, statuses: dict[str, os.stat_result]) -> None:
        """An ignored file that the turn moved to where it is not ignored is in a checkpoint after all."""
        gone = {stamp: path for path, stamp in self._before.stamps.items() if self._after.covers(path)}
        for path, status in statuses.items():
            if (source := gone.get(file_stamp(status))) and not os.path.lexists(
                os.path.join(self._shadow.root, source)
            ):
                self.versions[source] = self._changed[path].after


def attribute(
    checkpoints: Checkpoints,
    thread_id: str,
    record: TurnCheckpoints,
    after: str,
    edits: OutsideEdits,
    late: OutsideEdits,
) -> tuple[TurnCheckpoints, Difference]:
    """The turn's record, closed by the checkpoint `after`, and the turn's own changes."""
    before = record.before
    found = checkpoints.between(before, after)
    older = _older_than(checkpoints.shadow.root, found.changes, record.started or 0)
    baseline = _Baseline(checkpoints, before, after, found)
    baseline.add_head_moves()
    baseline.add_outside_edits(edits, late)
    baseline.add_moved_ignored_files(older)
    if baseline.versions:
        before = checkpoints.amend(thread_id, before, baseline.versions)
        found = checkpoints.between(before, after)
    known = {change.before.id for change in found.changes if change.before}
    return evolve(
        record,
        before=before,
        after=after,
        ended=time.time(),
        moved_heads=baseline.moved_heads,
        mixed=sorted(baseline.mixed),
        older=[change.path for change in found.changes if change.path in older and _id(change.after) not in known],
    ), found


def start_of_unannounced_turn(
    checkpoints: Checkpoints, thread_id: str, previous: str, present: str, since: float
) -> tuple[str, set[str]]:
    """The first checkpoint of a turn whose agent may have been writing `since`, and the files changed in that time.

    Those are as in `previous`, the last checkpoint of the turn before. The rest are as in `present`.
    """
    found, root = checkpoints.between(previous, present), checkpoints.shadow.root
    recent = {change.path for change in found.changes if _changed_at(root, change.path) >= since}
    if not recent:
        return present, recent
    earlier = {change.path: change.after for change in found.changes if change.path not in recent}
    return checkpoints.amend(thread_id, previous, earlier) if earlier else previous, recent


def _changed_at(root: str, path: str) -> float:
    """For a file that is gone, when the nearest folder above it changed."""
    for nearest in (path, *folders_above(path)):
        with contextlib.suppress(OSError):
            return os.lstat(os.path.join(root, nearest)).st_ctime
    return os.stat(root).st_ctime


def _older_than(root: str, changes: list[Change], moment: float) -> dict[str, os.stat_result]:
    """The files with new content that was written before that moment, and so was moved here or unpacked."""
    found = {}
    for change in changes:
        if change.after and change.after.mode != LINK and _id(change.before) != change.after.id:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(root, change.path))
                if status.st_mtime < moment and status.st_nlink == 1 and stat.S_ISREG(status.st_mode):
                    found[change.path] = status
    return found


def _id(version: Version | None) -> str | None:
    return version.id if version else None
