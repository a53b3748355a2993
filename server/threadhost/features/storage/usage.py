"""Measuring the state folder. All of it blocks."""

import contextlib
import os
import shutil
from collections import Counter
from pathlib import Path

from attrs import frozen

from threadhost.features.review import records
from threadhost.features.review.shadow_repository import ShadowRepository
from threadhost.store.reading import Reader

# Each part, by the start of the names of its files.
_PARTS = {
    "threads.db": "conversations",
    "checkpoints": "checkpoints",
    "worktrees": "worktrees",
    "search.db": "search index",
    "host.log": "logs",
    "threads.": "reserve",
    "damaged-": "damaged stores",
    "": "other",
}


@frozen(kw_only=True)
class PartSize:
    name: str
    bytes: int


@frozen(kw_only=True)
class ThreadSize:
    """The size of a thread's conversation. Its checkpoints are shared with the other threads of its folder."""

    thread_id: str
    title: str
    updated_at: float
    bytes: int


@frozen(kw_only=True)
class StorageUsage:
    """Each list has the largest first. `checkpoints` is named by project folder, and `worktrees` by their own."""

    folder: str
    bytes: int
    free_bytes: int
    parts: list[PartSize]
    threads: list[ThreadSize]
    checkpoints: list[PartSize]
    worktrees: list[PartSize]


def measure(folder: Path, reader: Reader, limit: int) -> StorageUsage:
    roots = {root for own in records.roots_by_thread(reader).values() for root in own}
    names = {ShadowRepository(folder, root).folder: root for root in roots}
    threads = thread_sizes(reader, reader.thread_ids())[:limit]
    parts: Counter[str] = Counter()
    inner: dict[str, Counter[str]] = {"checkpoints": Counter(), "worktrees": Counter()}
    for path in folder.iterdir():
        part = next(name for start, name in _PARTS.items() if path.name.startswith(start))
        if path.name in inner:
            inner[part].update({names.get(it, str(it)): disk_bytes(it) for it in path.iterdir() if it.is_dir()})
            parts[part] += inner[part].total()
        else:
            parts[part] += disk_bytes(path)
    return StorageUsage(
        folder=str(folder),
        bytes=parts.total(),
        free_bytes=shutil.disk_usage(folder).free,
        parts=_largest(parts, len(parts)),
        threads=threads,
        checkpoints=_largest(inner["checkpoints"], limit),
        worktrees=_largest(inner["worktrees"], limit),
    )


def thread_sizes(reader: Reader, thread_ids: list[str]) -> list[ThreadSize]:
    """The largest first."""
    sizes = [
        ThreadSize(thread_id=it.id, title=it.title, updated_at=it.updated_at, bytes=reader.stored_bytes(it.id))
        for it in filter(None, map(reader.find, thread_ids))
    ]
    return sorted(sizes, key=lambda size: -size.bytes)


def disk_bytes(path: Path) -> int:
    """The blocks of a file, or of all in a folder. Links are not followed, and files may vanish meanwhile."""
    total, waiting = 0, [str(path)]
    while waiting:
        with contextlib.suppress(OSError):
            total += os.lstat(name := waiting.pop()).st_blocks * 512
            if os.path.isdir(name) and not os.path.islink(name):
                waiting += [os.path.join(name, child) for child in os.listdir(name)]
    return total


def _largest(sizes: Counter[str], limit: int) -> list[PartSize]:
    return [PartSize(name=name, bytes=size) for name, size in sizes.most_common(limit) if size]
