"""The host's copy of what each editor has open."""

import asyncio
import os
import stat
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from attrs import frozen

from threadhost.errors import HostError
from threadhost.features.workspace import disk
from threadhost.features.workspace.text import apply_change, keep_line_ends, split_lines, with_lf
from threadhost.jsonvalues import Json
from threadhost.paths import is_within
from threadhost.runtime.committer import notify_all

ApplyEdits = Callable[["Document", list[Json]], Awaitable[bool]]
FileReader = Callable[[Path], Awaitable[str | None]]


def _comparable(text: str) -> str:
    """Editors even out line ends as they load a file, and some add a final one."""
    return with_lf(text).removeprefix(disk.BOM).removesuffix("\n")


@frozen
class Save:
    """The user's own edit of a file. `before` is what they began with, or None if that is no file or is unknown."""

    path: Path
    mode: int
    before: bytes | None
    after: bytes


class Document:
    """One buffer in one editor.

    LSP does not say whether a buffer is modified, nor that a change was a reload. So a buffer counts as saved
    for as long as it holds the text that it had when it last equalled the disk.

    A `mapped` buffer may come from another copy of the file, so it also counts as saved with the text that it was
    opened with.
    """

    def __init__(
        self,
        uri: str,
        path: Path,
        text: str,
        version: int,
        encoding: str,
        apply: ApplyEdits | None,
        mapped: bool = False,
    ) -> None:
        self.uri, self.version, self.encoding, self.apply = uri, version, encoding, apply
        self.path = Path(os.path.realpath(path))
        self.text = text
        self.changed_at = time.monotonic()
        self.awaiting_edit = False
        self.mapped = mapped
        self.saved_text = _comparable(text) if mapped else ""
        self._lines = split_lines(text)
        self._changed = asyncio.Event()
        self._disk_stamp: tuple[int, int, int] | None = None
        self._disk_text = ""
        self._stored: disk.Stored | None = None
        # The file when the buffer last equalled it, the stamp then, and the file at the time before.
        self._base: disk.Stored | None = None
        self._base_stamp: tuple[int, int, int] | None = None
        self._earlier_base: disk.Stored | None = None
        self._agents_text: str | None = None
        self._compare_with_disk()

    @property
    def modified(self) -> bool:
        self._compare_with_disk()
        return _comparable(self.text) != self.saved_text

    @property
    def is_other_copy(self) -> bool:
        """Whether the buffer is saved, but somewhere else and with another text than the host's file has."""
        return self.mapped and not self.modified and self.saved_text != self._disk_text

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

    def mark_unsaved(self) -> None:
        """The editor says that it has unsaved text. Unless the host has seen that typed, all that differs counts."""
        if not self.modified:
            self.saved_text = self._disk_text

    def saved_by_editor(self) -> Save | None:
        """The editor has written the buffer to the disk. Returns the edit that the user made with that, if any."""
        self._compare_with_disk()
        self.mark_saved()
        if self.is_other_copy:
            return None
        # Even if the last didChange came after the write, the base has moved on only once for this save.
        before = self._earlier_base if self._base_stamp == self._disk_stamp else self._base
        if self._base_stamp != self._disk_stamp and self._stored:  # overwritten already
            self._base = self._as_stored()
        self._earlier_base = self._base
        return self._edit_from(before, self._base if self._stored else None)

    def taken_over_by_agent(self, content: str) -> Save | None:
        """The agent is about to write `content`. Returns the unsaved edit that reaches the disk with it, if any."""
        edit = self._edit_from(self._base, self._as_stored()) if self.modified else None
        self._agents_text = content
        return edit

    def _as_stored(self) -> disk.Stored:
        old = self._base or disk.Stored("")
        return disk.Stored(keep_line_ends(old.text, self.text.removeprefix(disk.BOM)), old.bom)

    def _edit_from(self, before: disk.Stored | None, after: disk.Stored | None) -> Save | None:
        """With no `after`, the file is not text that the host can read, and counts as the user's whole."""
        if (after and before == after) or (self._agents_text is not None and self.holds(self._agents_text)):
            return None
        self._agents_text = None
        try:
            status = self.path.stat()
            if after:
                return Save(self.path, status.st_mode, before.as_bytes() if before else None, after.as_bytes())
            readable = stat.S_ISREG(status.st_mode) and status.st_size <= disk.MAX_BYTES
            return Save(self.path, status.st_mode, None, self.path.read_bytes()) if readable else None
        except OSError:
            return None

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
                self._stored = disk.load(self.path)
                self._disk_text = _comparable(self._stored.text if self._stored else "")
            except disk.FileRefused:
                self._stored = None
                # Only the editor can read this file, so take its word for what is in it.
                self._disk_text = self.saved_text if self._disk_stamp else _comparable(self.text)
            self._disk_stamp = stamp
        if _comparable(self.text) == self._disk_text:
            self.saved_text = self._disk_text
            if stamp != self._base_stamp:
                self._earlier_base, self._base, self._base_stamp = self._base, self._stored, stamp


class Buffers:
    """Every open document of every editor, and the clients that can only be asked for a file's text."""

    def __init__(self) -> None:
        self.on_save: list[Callable[[Save], None]] = []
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
        if not self._documents:
            return []
        inside = self._open_below(os.path.realpath(folder))
        return [path for path, documents in inside if any(document.overtaken_since(since) for document in documents)]

    def unsaved(self, path: Path | str) -> str | None:
        """The file's unsaved text, if any editor has some."""
        return next((document.text for document in self.holding(path) if document.modified), None)

    def unsaved_in(self, folder: str) -> set[str]:
        """The files below the folder that have unsaved text, relative to it."""
        top = os.path.realpath(folder)
        inside = self._open_below(top)
        return {str(path.relative_to(top)) for path, documents in inside if any(it.modified for it in documents)}

    def _open_below(self, real_folder: str) -> list[tuple[Path, list[Document]]]:
        return [item for item in self._documents.items() if is_within(str(item[0]), real_folder)]

    async def read_saved(self, path: str) -> str:
        """A file's text on the host's disk."""
        if not os.path.isabs(path):
            raise HostError("invalidParams", f"path must be absolute, and {path!r} is not")
        if (stored := await asyncio.to_thread(disk.load, Path(path))) is None:
            raise HostError("notFound", f"The host has no file {path}.")
        return stored.text

    def report(self, save: Save | None) -> None:
        if save:
            notify_all(self.on_save, save)

    def add_reader(self, thread_id: str, reader: FileReader) -> None:
        """Ask `reader` for the files that this thread reads. It gives None to leave one to the disk."""
        self._readers.setdefault(thread_id, []).append(reader)

    def remove_reader(self, thread_id: str, reader: FileReader) -> None:
        if others := [other for other in self._readers.pop(thread_id, []) if other != reader]:
            self._readers[thread_id] = others

    def reader(self, thread_id: str) -> FileReader | None:
        return readers[-1] if (readers := self._readers.get(thread_id)) else None
