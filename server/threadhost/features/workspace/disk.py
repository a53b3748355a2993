"""Reading and replacing text files. These calls block."""

import contextlib
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from threadhost.errors import HostError

BOM = "\ufeff"
MAX_BYTES = 16 * 2**20


class FileRefused(HostError):
    def __init__(self, message: str) -> None:
        super().__init__("refused", message)


@frozen
class Stored:
    text: str
    bom: str = ""

    def as_bytes(self) -> bytes:
        return (self.bom + self.text).encode(errors="replace")


@contextlib.contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileRefused(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise FileRefused(f"{path} is not UTF-8 text") from error
    except ValueError as error:
        raise FileRefused(f"{path!r} is not a path: {error}") from error


def confine(path: str, folder: str) -> Path:
    """The path with its links resolved, if it is then inside `folder`."""
    with _explained(path):
        real = Path(os.path.realpath(os.path.join(folder, path)))
    if not real.is_relative_to(os.path.realpath(folder)):
        raise FileRefused(f"{path} is outside this thread's folder, {folder}")
    return real


def load(path: Path) -> Stored | None:
    """The file's text, or None if there is no such file."""
    if (content := load_bytes(path)) is None:
        return None
    with _explained(path):
        text = content.decode()
    return Stored(text.removeprefix(BOM), BOM if text.startswith(BOM) else "")


def load_bytes(path: Path) -> bytes | None:
    with _explained(path):
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(status.st_mode):
            raise FileRefused(f"{path} is not a regular file")
        _check_size(path, status.st_size)
        return path.read_bytes()


def prepare(path: Path, stored: Stored) -> bytes:
    """The bytes to hand to `replace`, if the file may be given this text."""
    try:
        data = (stored.bom + stored.text).encode()
    except UnicodeError as error:
        raise FileRefused(f"The new text of {path} is not valid Unicode") from error
    _check_size(path, len(data))
    # A rename needs only the folder's permission, so it would get past the file's.
    if path.exists() and not os.access(path, os.W_OK):
        raise FileRefused(f"{path} is read-only")
    return data


def replace(path: Path, data: bytes) -> None:
    """Write the file whole or not at all, keeping its mode and, where allowed, its owner."""
    draft = path.with_name(f".threadhost-{secrets.token_hex(6)}")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                with contextlib.suppress(FileNotFoundError):
                    status = path.stat()
                    with contextlib.suppress(PermissionError):
                        os.fchown(file.fileno(), status.st_uid, status.st_gid)
                    os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise FileRefused(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB")
