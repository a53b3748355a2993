"""Finding what differs between the disk and the last checkpoint, and what cannot be recorded."""

import os
import stat
import time
from collections.abc import Iterable, Iterator

from threadhost.errors import HostError
from threadhost.features.review.git import Git, split, stop_if_asked
from threadhost.features.review.ignores import Ignores
from threadhost.features.review.stamps import CLOCK_GRAIN, file_stamp

MAX_FILE_BYTES = 10 * 2**20
MAX_NEW_FILES = 250_000
MAX_NEW_BYTES = 4 * 2**30


def has_real_parents(root: str, path: str) -> bool:
    """False if the way to `path` leads through a symbolic link."""
    parent = os.path.dirname(os.path.join(root, path))
    return os.path.realpath(parent) == parent


class Scan:
    """One pass over a work tree. Paths are relative to its top, and a folder's ends in a slash."""

    def __init__(self, root: str, ignores: Ignores, private: str) -> None:
        self._root = root
        self._ignores = ignores
        self._private = private + "/"
        self._bytes = 0
        self._began = time.time()
        self.changed: dict[str, int] = {}  # to st_mode
        self.recent: list[str] = []
        self.missing: set[str] = set()
        self.displaced: set[str] = set()  # recorded before, and something that cannot be recorded is there now
        self.ignored: list[str] = []
        self.skipped: dict[str, str] = {}  # to a stamp that moves when the file does
        self.empty: set[str] = set()

    def run(self, git: Git, recheck: Iterable[str]) -> None:
        """`git` has the last checkpoint as its index. `recheck` is that checkpoint's `recent`."""
        with (
            git.start("diff-files", "-z", "--name-status") as differing,
            git.start("ls-files", "-z", "--others", "--directory") as others,
        ):
            fields = split(differing().read())
            level = split(others().read())
        known = {*recheck, *fields[1::2]}
        for path in (path for status, path in zip(fields[::2], fields[1::2], strict=True) if status in "DT"):
            if not self._is_still_a_file(path, level):
                known.remove(path)
        level = list({*level, *known})
        # A level at a time, so that an ignored folder is never entered.
        while level:
            ignored = self._ignores.among(level)
            self.ignored += ignored
            level = [child for path in level if path not in ignored for child in self._visit(path)]
        self.displaced |= known - self.changed.keys()

    def _is_still_a_file(self, path: str, new_folders: list[str]) -> bool:
        if not has_real_parents(self._root, path):
            self.displaced.add(path)
            return False
        try:
            is_folder = stat.S_ISDIR(os.lstat(self._whole(path)).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            self.missing.add(path)
            return False
        if is_folder:
            self.displaced.add(path)
            new_folders.append(path + "/")
        return not is_folder

    def note_emptied_folders(self) -> None:
        """Git lists an empty folder only once the index has nothing in it."""
        for folder in {os.path.dirname(path) for path in self.missing} - {""}:
            parent = self._whole(folder)
            if os.path.isdir(parent):
                with os.scandir(parent) as children:
                    if not any(children):
                        self.empty.add(folder + "/")

    def _visit(self, path: str) -> Iterator[str]:
        stop_if_asked()
        try:
            if path.endswith("/"):
                yield from self._children(path)
            else:
                self._note_file(path)
        except (FileNotFoundError, NotADirectoryError):
            pass  # It went while we looked.
        except PermissionError:
            self.skipped[path] = "unreadable"

    def _children(self, folder: str) -> list[str]:
        if self._whole(folder) == self._private:
            self.ignored.append(folder)
            return []
        with os.scandir(self._whole(folder)) as found:
            names = [child.name + "/" * child.is_dir(follow_symlinks=False) for child in found]
        if not names:
            self.empty.add(folder)
        return [folder + name for name in names if name.lower() not in (".git", ".git/")]

    def _note_file(self, path: str) -> None:
        whole = self._whole(path)
        status = os.lstat(whole)
        if stat.S_ISREG(status.st_mode):
            if status.st_size > MAX_FILE_BYTES or not os.access(whole, os.R_OK):
                self.skipped[path] = file_stamp(status)
                return
        elif not stat.S_ISLNK(status.st_mode):
            return
        self.changed[path] = status.st_mode
        if status.st_ctime > self._began - CLOCK_GRAIN:
            self.recent.append(path)
        self._bytes += status.st_size
        if len(self.changed) > MAX_NEW_FILES or self._bytes > MAX_NEW_BYTES:
            limit = f"{MAX_NEW_FILES:,} files or {MAX_NEW_BYTES // 2**30} GiB"
            raise HostError("refused", f"{self._root} has more than {limit} that git does not ignore")

    def _whole(self, path: str) -> str:
        return os.path.join(self._root, path)
