"""One thread's reads and writes, through the editor's view of each file."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import anyio

from threadhost.errors import HostError
from threadhost.features.workspace import disk
from threadhost.features.workspace.disk import FileRefused, Stored
from threadhost.features.workspace.documents import Buffers, Document
from threadhost.features.workspace.text import body, keep_line_ends, minimal_edits, split_lines
from threadhost.model.content import ContentBlock, LinkBlock
from threadhost.tasks import loop_time

# How long an editor may hold back the didChange for an edit that it has made.
SYNC_SECONDS = 3.0
_LINE_RANGE = re.compile(r"L(\d{1,9})(?:[-:]L?(\d{1,9}))?")


class Files:
    """`patience` gives the seconds that an editor has to answer."""

    def __init__(self, thread_id: str, folder: str, buffers: Buffers, patience: Callable[[], float]) -> None:
        self._thread_id, self._folder, self._buffers, self._patience = thread_id, folder, buffers, patience
        self._unsaved_seen: dict[Path, int] = {}
        self._in_order = asyncio.Lock()

    async def read(self, name: str, line: int | None = None, limit: int | None = None) -> str:
        """At most `limit` lines, starting at `line`, which counts from 1."""
        async with self._in_order:
            path = disk.confine(name, self._folder)
            stored = await asyncio.to_thread(disk.load, path)
            if (text := self._buffers.unsaved(path)) is not None:
                self._unsaved_seen[path] = hash(text)
            elif stored is None:
                raise HostError("notFound", f"Resource not found: {name}")
            elif self._buffers.holding(path) or (text := await self._ask_reader(path)) is None:
                text = stored.text
        return _excerpt(text.removeprefix(disk.BOM), line, limit)

    async def write(self, name: str, content: str) -> bool:
        """True if that replaced unsaved lines, which are now only in the editor's undo history."""
        async with self._in_order:
            path = disk.confine(name, self._folder)
            data = await asyncio.to_thread(_new_bytes, path, content)
            documents = self._buffers.holding(path)
            unsaved = [document for document in documents if document.modified]
            for document in unsaved:
                self._require_seen(document, content)
            replaces = any(_lines(held.text) - _lines(held.saved_text) - _lines(content) for held in unsaved)
            typed = [document.taken_over_by_agent(content) for document in documents]
            # The buffer goes first: an editor that had already reloaded the file would make the change twice.
            for document in unsaved or [it for it in documents if it.apply and not it.is_other_copy][:1]:
                await self._edit(document, content.removeprefix(disk.BOM))
            await asyncio.to_thread(disk.replace, path, data)
            self._buffers.report(next(filter(None, typed), None))
            self._unsaved_seen.pop(path, None)
            for document in documents:
                if document.holds(content):
                    document.mark_saved()
        return replaces

    def with_unsaved_text(self, prompt: list[ContentBlock]) -> list[ContentBlock]:
        """Embed each linked file that has unsaved text, since an agent would follow the link to the disk."""
        return [self._embed(block) if block["type"] == "resource_link" else block for block in prompt]

    def _embed(self, link: LinkBlock) -> ContentBlock:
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
            with anyio.move_on_after(self._patience()):
                return await reader(path)
        return None

    def _require_seen(self, document: Document, content: str) -> None:
        seen = self._unsaved_seen.get(document.path) == hash(document.text)
        if document.modified and not seen and not document.holds(content):
            raise FileRefused(
                f"{document.path} has unsaved changes in the user's editor that you have not read. "
                "Nothing was written. Read the file again, or ask the user to save it."
            )

    async def _edit(self, document: Document, content: str) -> None:
        """Bring a buffer to `content`. One with nothing unsaved may be left to reload instead."""
        self._require_seen(document, content)
        before, version = document.text, document.version
        after = await asyncio.to_thread(keep_line_ends, before, content)
        edits = await asyncio.to_thread(minimal_edits, before, after, document.encoding)
        applied = False
        # Edits against a copy that is behind the buffer would land in the wrong place.
        if edits and document.apply and document.version == version and not document.awaiting_edit:
            document.awaiting_edit = True
            with anyio.move_on_after(self._patience()) as scope:
                if applied := await document.apply(document, edits):
                    scope.deadline = loop_time() + SYNC_SECONDS
                    await document.until_it_holds(after)
                else:
                    document.awaiting_edit = False
        if document.modified and not document.holds(after) and not (applied and document.awaiting_edit):
            raise FileRefused(
                f"{document.path} has unsaved changes, and the user's editor did not take the edit. "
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
