"""Changing the user's settings files and folders, whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from threadhost.cli.output import Failure
from threadhost.cli.setup import jsonc
from threadhost.config.editing import replace_file


class Settings:
    """An editor's settings file. Changes stay in memory until `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A comment in another encoding goes back as the bytes that it was.
        self._text = self._saved = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
        if "\0" in self._text:
            raise Failure(f"{path} is not UTF-8. Save it as UTF-8, and try again.")

    def get(self, *keys: str) -> Any:
        with self._naming_the_file():
            return jsonc.get(self._text, keys)

    def put(self, keys: Sequence[str], value: Any) -> None:
        with self._naming_the_file():
            self._text = jsonc.put(self._text, keys, value)

    def remove(self, *keys: str) -> None:
        with self._naming_the_file():
            self._text = jsonc.remove(self._text, keys)

    def save(self) -> bool:
        """Whether there was anything to write."""
        if self._text == self._saved:
            return False
        with self._naming_the_file():
            # It is often a link into a repository of dotfiles.
            replace_file(Path(os.path.realpath(self.path)), self._text.encode(errors="surrogateescape"))
        self._saved = self._text
        return True

    @contextlib.contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise Failure(f"{self.path}: {error}. The file is unchanged.") from None


def xdg_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def read_files(folder: Path, *patterns: str) -> dict[str, bytes]:
    """The contents of the files that match, by their paths from the folder."""
    found = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make these files all that the folder holds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        for name, content in files.items():
            (path := Path(scratch, "new", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        Path(scratch, "new").rename(folder)


def remove_folder(folder: Path) -> bool:
    """Whether it was there."""
    if found := folder.exists():
        shutil.rmtree(folder)
    return found


def refuse_unless_ours(folder: Path, mark: str) -> None:
    """A link, or a folder without the file `mark`, is the user's own work."""
    if folder.is_symlink() or (folder.exists() and not (folder / mark).exists()):
        raise Failure(f"`threadhost setup` did not make {folder}, and leaves it alone. Move it away, and try again.")
