"""Three-way merges of git trees, which touch no checkout. These calls block."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from threadhost.features.review.git import Git, GitFailed, joined, split


class Entry(NamedTuple):
    mode: str
    id: str


Entries = dict[str, Entry | None]  # by path; None is no file


class Clash(Exception):
    """Both sides changed these paths in ways that do not go together."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = sorted(set(paths))


def differences(git: Git, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
    """Both versions of each path that differs."""
    fields = split(git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new))
    found = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = about[1:].split()
        found[path] = _entry(old_mode, old_id), _entry(new_mode, new_id)
    return found


def _entry(mode: str, id: str) -> Entry | None:
    return Entry(mode, id) if int(mode) else None


def merged(git: Git, current: str, old: str, new: str, included: str | None = None) -> Entries:
    """What to change in the tree `current`, so that it also has the change from `old` to `new`. Raises Clash.

    `included` is a tree whose edits of `old` were taken into `new`, so they do not clash with it.
    """
    edited = differences(git, old, current)
    taken = differences(git, old, included) if included and edited else {}
    result: Entries = {}
    clashes = []
    for path, (before, wanted) in differences(git, old, new).items():
        now = edited[path][1] if path in edited else before
        bases = [taken[path][1], before] if path in taken and path in edited else [before]
        for base in bases:
            try:
                result[path] = _merged_entry(git, now, base, wanted)
                break
            except Clash:
                continue
        else:
            clashes.append(path)
    if clashes:
        raise Clash(clashes)
    return result


def _merged_entry(git: Git, now: Entry | None, base: Entry | None, wanted: Entry | None) -> Entry | None:
    if now in (base, wanted):
        return wanted
    if base == wanted:
        return now
    if not (now and base and wanted) or not all(entry.mode.startswith("100") for entry in (now, base, wanted)):
        raise Clash([])
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("now", "base", "wanted")]
        for file, entry in zip(files, (now, base, wanted), strict=True):
            file.write_bytes(git("cat-file", "blob", entry.id))
        try:
            text = git("merge-file", "--stdout", "--quiet", *map(str, files))
        except GitFailed:
            raise Clash([]) from None
    mode = wanted.mode if now.mode == base.mode else now.mode
    return Entry(mode, git.line("hash-object", "-w", "--stdin", feed=[text]))


def put_entries(git: Git, entries: Mapping[str, Entry | None]) -> str:
    """Change the index that `git` has, and give its tree."""
    gone = [path for path, entry in entries.items() if entry is None]
    git("update-index", "--force-remove", "-z", "--stdin", feed=joined(gone))
    rows = (f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items() if entry)
    git("update-index", "-z", "--index-info", feed=joined(rows))
    return git.line("write-tree")
