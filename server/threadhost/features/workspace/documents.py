"""The host's copy of what each editor has open."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from threadhost.features.workspace import disk
from threadhost.features.workspace.text import apply_change, split_lines, with_lf
from threadhost.jsonvalues import Json

ApplyEdits = Callable[["Document", list[Json]], Awaitable[bool]]
FileReader = Callable[[Path], Awaitable[str | None]]


def _comparable(text: str) -> str:
    """Editors even out line ends as they load a file, and some add a final one."""
    return with_lf(text).removeprefix(disk.BOM).removesuffix("\n")


class Document:
    """One buffer in one editor.

    LSP does not say whether a buffer is modified, nor that a change was a reload. So a buffer counts as saved
    for as long as it holds the text that it had when it last equalled the disk.
    """

    def __init__(self, uri: str, path: Path, text: str, version: int, encoding: str, apply: ApplyEdits | None) -> None:
        self.uri, self.version, self.encoding, self.apply = uri, version, encoding, apply
        self.path = Path(os.path.realpath(path))
        self.text = text
        self.changed_at = time.monotonic()
        self.awaiting_edit = False
        self.saved_text = ""
        self._lines = split_lines(text)
        self._changed = asyncio.Event()
        self._disk_stamp: tuple[int, int, int] | None = None
        self._disk_text = ""
        self._compare_with_disk()

    @property
    def modified(self) -> bool:
        self._compare_with_disk()
        return _comparable(self.text) != self.saved_text

    def overtaken_since(self, moment: float) -> bool:
        """Whether the file has been changed since then behind unsaved text, so that saving would undo that."""
        stamp = self._disk_stamp if self.modified else None
        return bool(stamp and stamp[2] >= moment * 1e9 and self._disk_text != self.saved_text)

    def holds(self, text: str) -> bool:
        return _comparable(self.text) == _comparable(text)

    def change(self, version: int, changes: list[Json]) -> None:
        for change in changes:
            apply_change(self._lines, change, self.encoding)
        self.text, self.version, self.changed_at = "".join(self._lines), version, time.monotonic()
        self.awaiting_edit = False
        self._compare_with_disk()
        self._changed.set()

    def mark_saved(self) -> None:
        self.saved_text = _comparable(self.text)

    async def until_it_holds(self, text: str) -> None:
        while self.awaiting_edit or not self.holds(text):
            self._changed.clear()
            await self._changed.wait()

    def _compare_with_disk(self) -> None:
        """Done in step with the editor's messages, since the answer depends on the moment. As a rule it is one stat."""
        try:
            status = self.path.stat()
        except OSError:
            return
        if (stamp := (status.st_ino, status.st_size, status.st_mtime_ns)) != self._disk_stamp:
            try:
                self._disk_text = _comparable(stored.text if (stored := disk.load(self.path)) else "")
            except disk.FileRefused:
                # Only the editor can read this file, so take its word for what is in it.
                self._disk_text = self.saved_text if self._disk_stamp else _comparable(self.text)
            self._disk_stamp = stamp
        if _comparable(self.text) == self._disk_text:
            self.saved_text = self._disk_text


class Buffers:
    """Every open document of every editor, and the clients that can only be asked for a file's text."""

    def __init__(self) -> None:
        self._documents: dict[Path, list[Document]] = {}
        self._readers: dict[str, list[FileReader]] = {}

    def add(self, document: Document) -> None:
        self._documents.setdefault(document.path, []).append(document)

    def remove(self, document: Document) -> None:
        self._documents[document.path].remove(document)
        if not self._documents[document.path]:
            del self._documents[document.path]

    def holding(self, path: Path | str) -> list[Document]:
        """The buffers of a file, the last changed first."""
        documents = self._documents.get(Path(os.path.realpath(path)), [])
        return sorted(documents, key=lambda document: -document.changed_at)

    def overtaken_in(self, folder: str, since: float) -> list[Path]:
        inside = (item for item in self._documents.items() if item[0].is_relative_to(folder))
        return [path for path, documents in inside if any(document.overtaken_since(since) for document in documents)]

    def unsaved(self, path: Path | str) -> str | None:
        """The file's unsaved text, if any editor has some."""
        return next((document.text for document in self.holding(path) if document.modified), None)

    def has_unsaved(self, path: Path | str) -> bool:
        return self.unsaved(path) is not None

    def add_reader(self, thread_id: str, reader: FileReader) -> None:
        """Ask `reader` for the files that this thread reads. It gives None to leave one to the disk."""
        self._readers.setdefault(thread_id, []).append(reader)

    def remove_reader(self, thread_id: str, reader: FileReader) -> None:
        if others := [other for other in self._readers.pop(thread_id, []) if other != reader]:
            self._readers[thread_id] = others

    def reader(self, thread_id: str) -> FileReader | None:
        return readers[-1] if (readers := self._readers.get(thread_id)) else None
