"""Storing each thread's comments, and keeping track of where their lines are."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import asdict, evolve, filters

from threadhost.errors import HostError
from threadhost.features.comments.anchors import anchor_at, locate
from threadhost.features.comments.model import Comment, CurrentLines, StoredComment
from threadhost.features.review.changes import Wanted
from threadhost.features.review.feature import Review
from threadhost.features.review.selection import LineRange
from threadhost.features.workspace import disk
from threadhost.features.workspace.documents import Buffers, Save
from threadhost.features.workspace.text import body, split_lines
from threadhost.model.private import PrivateKey
from threadhost.model.state import now
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.committer import notify_all
from threadhost.runtime.registry import ThreadRegistry

MAX_DRAFTS = 200
MAX_LINES = 500
MAX_CHARACTERS = 50_000  # of a comment's text, and of its lines
SENT_KEPT = 200
_MOST_FILES_SEARCHED = 50
_COMMENTS = PrivateKey("comments", list[StoredComment])


class Comments:
    """Every thread's comments. `on_changed` hears a thread's id and all its comments whenever they differ."""

    def __init__(self, threads: ThreadRegistry, review: Review, buffers: Buffers) -> None:
        self.on_changed: list[Callable[[tuple[str, list[Comment]]], None]] = []
        self._threads = threads
        self._review = review
        self._buffers = buffers
        self._published: dict[str, list[Comment]] = {}
        self._outdated: set[str] = set()
        self._one_at_a_time = asyncio.Lock()
        buffers.on_save.append(self._saved)
        threads.on_deleted.append(lambda thread_id: self._publish(thread_id, []))

    async def add(self, thread_id: str, turn_id: str | None, place: LineRange, text: str) -> Comment:
        thread, (first, last) = self._threads.get(thread_id), place.bounds
        _check_text(text)
        if turn_id is not None:
            thread.reader.existing_turn(thread_id, turn_id)
        root = os.path.realpath(self._review.work_trees.root_for(thread) or thread.state.thread.cwd)
        if place.side == "current":
            file = str(disk.confine(place.path, root))
            path, lines = os.path.relpath(file, root), await self._lines_now(file)
        else:
            path = place.path.removeprefix(f"{root}/")
            content = getattr(await self._review.viewer.file(thread_id, path, turn_id), place.side)
            file, lines = os.path.join(root, path), None if content is None else _lines(content)
        if lines is None:
            when = "" if place.side == "current" else f" {place.side} these changes"
            raise HostError("notFound", f"There is no file {path}{when}.")
        if last > len(lines):
            raise HostError("invalidParams", f"{path} has no line {last}. Its last is {len(lines)}.")
        if last - first >= MAX_LINES or sum(map(len, lines[first - 1 : last])) > MAX_CHARACTERS:
            raise HostError("refused", f"A comment covers at most {MAX_LINES} lines or {MAX_CHARACTERS:,} characters.")
        if sum(not self._is_sent(thread_id, it) for it in _stored(thread)) >= MAX_DRAFTS:
            raise HostError("refused", f"This thread has {MAX_DRAFTS} drafts, which is the limit. Send them first.")
        comment = StoredComment(
            id=secrets.token_hex(4),
            turn_id=turn_id,
            path=path,
            file=file,
            side=place.side,
            line=first,
            end_line=last,
            text=text,
            created_at=now(),
            anchor=anchor_at(lines, first, last),
        )
        self._store(thread, [*_stored(thread), comment])
        return await self._one(thread_id, comment.id)

    async def edit(self, thread_id: str, comment_id: str, text: str) -> Comment:
        _check_text(text)
        old = self._existing(thread := self._threads.get(thread_id), comment_id)
        if self._is_sent(thread_id, old):
            raise HostError("refused", "That comment has been sent. Write a new one.")
        self._store(thread, [evolve(it, text=text) if it == old else it for it in _stored(thread)])
        return await self._one(thread_id, comment_id)

    async def delete(self, thread_id: str, comment_id: str) -> None:
        old = self._existing(thread := self._threads.get(thread_id), comment_id)
        self._store(thread, [it for it in _stored(thread) if it != old])
        await self.of_thread(thread_id)

    def assign_to_turn(self, thread_id: str, comment_ids: set[str], turn_id: str) -> None:
        """These count as sent from the moment that the turn is stored."""
        thread = self._threads.get(thread_id)
        sent = [it.id for it in _stored(thread) if self._is_sent(thread_id, it)]
        kept = (it for it in _stored(thread) if it.id not in sent[:-SENT_KEPT])
        self._store(thread, [evolve(it, sent_turn_id=turn_id) if it.id in comment_ids else it for it in kept])

    def threads_with_drafts(self) -> list[str]:
        by_thread = self._threads.reader.private_by_thread(_COMMENTS)
        return [id for id, comments in by_thread.items() if not all(self._is_sent(id, it) for it in comments)]

    async def of_thread(self, thread_id: str) -> list[Comment]:
        """Oldest first, placed in the files as they are now."""
        async with self._one_at_a_time:
            self._outdated.discard(thread_id)
            stored = self._threads.reader.private(thread_id, _COMMENTS) or []
            texts = await self._texts({it.file for it in stored if it.side != "before"})
            added = await self._texts(await self._added_files(thread_id)) if None in texts.values() else {}
            places = await asyncio.to_thread(lambda: [_place(it, texts, added) for it in stored])
            self._threads.reader.thread(thread_id)
            comments = [self._shown(thread_id, it, *place) for it, place in zip(stored, places, strict=True)]
            self._publish(thread_id, comments)
            return comments

    def files_changed(self, thread_id: str) -> None:
        """Have the thread's comments placed again soon, if any client has seen them."""
        if thread_id in self._published and thread_id not in self._outdated:
            self._outdated.add(thread_id)
            self._threads.context.tasks.start(self.of_thread(thread_id))

    def _saved(self, save: Save) -> None:
        for thread_id, comments in self._published.items():
            if any(comment.file == str(save.path) for comment in comments):
                self.files_changed(thread_id)

    def _publish(self, thread_id: str, comments: list[Comment]) -> None:
        if comments != self._published.pop(thread_id, []):
            notify_all(self.on_changed, (thread_id, comments))
        if comments:
            self._published[thread_id] = comments

    def _shown(self, thread_id: str, stored: StoredComment, file: str, line: int | None) -> Comment:
        sent = self._is_sent(thread_id, stored)
        written = evolve(stored, file=file, sent_turn_id=stored.sent_turn_id if sent else None)
        return Comment(
            **asdict(written, filter=filters.exclude("anchor")),
            thread_id=thread_id,
            quote="\n".join(stored.anchor.lines),
            status="sent" if sent else "draft",
            current=CurrentLines(line=line, end_line=line + stored.end_line - stored.line) if line else None,
            outdated=line is None and stored.side != "before",
        )

    def _is_sent(self, thread_id: str, comment: StoredComment) -> bool:
        turn = self._threads.reader.turn(thread_id, comment.sent_turn_id) if comment.sent_turn_id else None
        return turn is not None and not (turn.ended and turn.started_at is None)

    async def _one(self, thread_id: str, comment_id: str) -> Comment:
        for comment in await self.of_thread(thread_id):
            if comment.id == comment_id:
                return comment
        raise HostError("notFound", "The comment was deleted meanwhile.")

    def _existing(self, thread: ThreadActor, comment_id: str) -> StoredComment:
        for comment in _stored(thread):
            if comment.id == comment_id:
                return comment
        raise HostError("notFound", f"Thread {thread.id[:8]} has no comment {comment_id!r}")

    def _store(self, thread: ThreadActor, comments: list[StoredComment]) -> None:
        thread.state.remember(_COMMENTS, comments or None)
        thread.commit()

    async def _added_files(self, thread_id: str) -> list[str]:
        """Where a file that is gone may have been moved to."""
        with contextlib.suppress(HostError):
            changes = await self._review.viewer.changes(thread_id, wanted=Wanted(diffs=False))
            added = [os.path.join(changes.root, file.path) for file in changes.files if file.status == "added"]
            return added[:_MOST_FILES_SEARCHED]
        return []

    async def _texts(self, files: Iterable[str]) -> dict[str, list[str] | None]:
        texts: dict[str, list[str] | None] = {}
        for file in files:
            try:
                texts[file] = await self._lines_now(file)
            except disk.FileRefused:
                texts[file] = []
        return texts

    async def _lines_now(self, file: str) -> list[str] | None:
        if (text := self._buffers.unsaved(file)) is not None:
            return _lines(text)
        content = await asyncio.to_thread(disk.load_bytes, Path(file))
        return None if content is None else _lines(content.decode(errors="replace"))


def _stored(thread: ThreadActor) -> list[StoredComment]:
    return thread.state.recall(_COMMENTS) or []


def _lines(text: str) -> list[str]:
    return [body(line) for line in split_lines(text.removeprefix(disk.BOM)) if line] or [""]


def _place(
    comment: StoredComment, texts: dict[str, list[str] | None], added: dict[str, list[str] | None]
) -> tuple[str, int | None]:
    """The file and the line at which the comment's lines are now."""
    if comment.side != "before":
        own = texts[comment.file]
        for file, lines in (added if own is None else {comment.file: own}).items():
            if line := locate(comment.anchor, lines or [], comment.line):
                return file, line
    return comment.file, None


def _check_text(text: str) -> None:
    if not text.strip():
        raise HostError("invalidParams", "The comment is empty.")
    if len(text) > MAX_CHARACTERS:
        raise HostError("refused", f"A comment has at most {MAX_CHARACTERS:,} characters.")
