"""Stamps: what a checkpoint notes of a file or folder whose content it does not hold."""

import contextlib
import os
import stat
import time
from collections.abc import Iterable

# Git compares whole seconds, and so do some file systems, so a change this soon after another can be missed.
CLOCK_GRAIN = 2.0


def file_stamp(status: os.stat_result) -> str:
    """A write changes it, and a move does not."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


def size_in(stamp: str) -> int | None:
    return int(stamp.split()[0]) if " " in stamp else None


def entries_in(folder_stamp: str) -> int:
    return int(folder_stamp.partition("/")[2] or 0)


class Stamper:
    """Stamps paths. A folder's stamp is its inode and how many entries it has, which are counted when it changes."""

    def __init__(self) -> None:
        self._counts: dict[tuple[int, int], int] = {}  # by inode and time of change

    def stamps(self, root: str, paths: Iterable[str]) -> dict[str, str]:
        found, counts, settled = {}, {}, time.time() - CLOCK_GRAIN
        for path in paths:
            with contextlib.suppress(OSError):
                status = os.lstat(f"{root}/{path}")
                if not stat.S_ISDIR(status.st_mode):
                    found[path] = file_stamp(status)
                    continue
                key = status.st_ino, status.st_ctime_ns
                count = self._counts[key] if key in self._counts else len(os.listdir(f"{root}/{path}"))
                found[path] = f"{status.st_ino}/{count}"
                if status.st_ctime < settled:
                    counts[key] = count
        self._counts = counts
        return found
