"""Reading a file that was compressed with Zstandard. Such a file never grows, and is cheap to read only forward."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

SUFFIX = ".zst"
_MAX_PAUSED = 4

# Streams that a reading will come back to, by file and offset. Without them each piece would start at the top.
_paused: dict[tuple[Path, int, int], BinaryIO] = {}
_lock = threading.Lock()


def is_compressed(path: Path) -> bool:
    return path.suffix == SUFFIX


def plain_name(path: Path) -> str:
    """The name that a file keeps when it is moved or compressed."""
    return path.name.removesuffix(SUFFIX)


@contextlib.contextmanager
def decompressed(path: Path, resume_at: int | None = None) -> Iterator[BinaryIO]:
    """With `resume_at`, it takes a stream that was left at that offset, and keeps one that the caller leaves open."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    written = path.stat().st_mtime_ns
    with _lock:
        file = _paused.pop((path, written, resume_at), None) if resume_at else None
    with contextlib.ExitStack() as closing:
        file = closing.enter_context(file or cast(BinaryIO, zstd.open(path)))
        try:
            yield file
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"{path} is damaged: {error}") from None
        if resume_at is not None and not file.closed:
            closing.pop_all()
            _pause((path, written, file.tell()), file)


def _pause(key: tuple[Path, int, int], file: BinaryIO) -> None:
    with _lock:
        if key in _paused or len(_paused) >= _MAX_PAUSED:
            _paused.pop(key if key in _paused else next(iter(_paused))).close()
        _paused[key] = file
