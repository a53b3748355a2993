"""One thread's reads and writes, through the editor's view of each file."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from threadhost.threads.model import Json
from threadhost.workspace import disk
from threadhost.workspace.disk import FileMissing, FileRefused, Stored
from threadhost.workspace.documents import Buffers, Document
from threadhost.workspace.text import body, keep_line_ends, minimal_edits, split_lines

_LINE_RANGE = re.compile(r"L(\d{1,9})(?:[-:]L?(\d{1,9}))?")


class Files:
    """``patience`` is the seconds that an editor has to answer. ``warn`` tells the user of unsaved text that was replaced."""

    def __init__(
        self, thread_id: str, folders: list[str], buffers: Buffers, patience: float, warn: Callable[[str], None]
    ) -> None:
        self._thread_id, self._folders, self._buffers = thread_id, folders, buffers
        self._patience, self._warn = patience, warn
        self._unsaved_seen: dict[Path, int] = {}
        self._in_order = asyncio.Lock()

    async def read(self, name: str, line: int | None = None, limit: int | None = None) -> str:
        """At most ``limit`` lines, starting at ``line``, which counts from 1."""
        async with self._in_order:
            path = disk.confine(name, self._folders)
            stored = await asyncio.to_thread(disk.load, path)
            if (text := self._buffers.unsaved(path)) is not None:
                self._unsaved_seen[path] = hash(text)
            elif stored is None:
                raise FileMissing(f"Resource not found: {name}")
            elif self._buffers.holding(path) or (text := await self._ask_reader(path)) is None:
                text = stored.text
        return _excerpt(text.removeprefix(disk.BOM), line, limit)

    async def write(self, name: str, content: str) -> None:
        async with self._in_order:
            path = disk.confine(name, self._folders)
            data = await asyncio.to_thread(_new_bytes, path, content)
            documents = self._buffers.holding(path)
            unsaved = [document for document in documents if document.modified]
            for document in unsaved:
                self._require_seen(document, content)
            # The buffer goes first: an editor that had already reloaded the file would make the change twice.
            for document in unsaved or [document for document in documents if document.apply][:1]:
                await self._edit(document, content.removeprefix(disk.BOM))
            await asyncio.to_thread(disk.replace, path, data)
            self._unsaved_seen.pop(path, None)
            for document in documents:
                if document.holds(content):
                    document.mark_saved()

    def with_unsaved_text(self, prompt: list[Json]) -> list[Json]:
        """Embed each linked file that has unsaved text, since an agent would follow the link to the disk."""
        return [self._embed(block) if block.get("type") == "resource_link" else block for block in prompt]

    def _embed(self, link: Json) -> Json:
        try:
            uri = urlsplit(str(link.get("uri")))
            text = self._buffers.unsaved(unquote(uri.path)) if uri.scheme == "file" else None
        except ValueError:
            return link
        if text is None:
            return link
        if lines := _LINE_RANGE.fullmatch(uri.fragment):
            first, last = sorted((int(lines[1]), int(lines[2] or lines[1])))
            text = _excerpt(text, first, last - first + 1)
        return {"type": "resource", "resource": {"uri": link["uri"], "text": text}}

    async def _ask_reader(self, path: Path) -> str | None:
        if reader := self._buffers.reader(self._thread_id):
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(reader(path), self._patience)
        return None

    def _require_seen(self, document: Document, content: str) -> None:
        if document.modified and not document.holds(content):
            if self._unsaved_seen.get(document.path) != hash(document.text):
                raise FileRefused(
                    f"{document.path} has unsaved changes in the user's editor that you have not read. "
                    "Nothing was written. Read the file again, or ask the user to save it."
                )

    async def _edit(self, document: Document, content: str) -> None:
        """Bring a buffer to ``content``. One with nothing unsaved may be left to reload instead."""
        self._require_seen(document, content)
        before, version, saved, modified = document.text, document.version, document.saved_text, document.modified
        after = await asyncio.to_thread(keep_line_ends, before, content)
        edits = await asyncio.to_thread(minimal_edits, before, after, document.encoding)
        # Edits against a copy that is behind the buffer would land in the wrong place.
        if edits and document.apply and document.version == version and not document.awaiting_edit:
            document.awaiting_edit = True
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._patience):
                    if await document.apply(document, edits):
                        await document.until_it_holds(after)
                    else:
                        document.awaiting_edit = False
        if document.holds(after):
            if modified and _lines(before) - _lines(saved) - _lines(after):
                self._warn(f"The agent replaced unsaved text in {document.path}. Undo in the editor brings it back.")
        elif document.modified:
            raise FileRefused(
                f"{document.path} has unsaved changes, and the user's editor did not confirm the edit. "
                "The file on disk is unchanged. Read it again, or ask the user to save it."
            )


def _new_bytes(path: Path, content: str) -> bytes:
    old = disk.load(path)
    if old is None:
        return disk.prepare(path, Stored(content))
    return disk.prepare(path, Stored(keep_line_ends(old.text, content.removeprefix(disk.BOM)), old.bom))


def _excerpt(text: str, line: int | None, limit: int | None) -> str:
    if line is None and limit is None:
        return text
    return "".join(split_lines(text)[max((line or 1) - 1, 0) :][:limit])


def _lines(text: str) -> set[str]:
    return {body(line) for line in split_lines(text)}
