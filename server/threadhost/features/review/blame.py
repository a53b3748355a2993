"""Naming the turn that wrote each line of a file, across threads."""

import asyncio
import itertools
import os
from pathlib import Path

from attrs import frozen

from threadhost.errors import HostError
from threadhost.features.review import records
from threadhost.features.review.checkpoints import Checkpoints
from threadhost.features.review.line_history import Authors, RecordedTurn, authors_of
from threadhost.features.review.roots import root_of
from threadhost.features.review.work_trees import WorkTrees
from threadhost.features.workspace import disk
from threadhost.features.workspace.documents import Buffers
from threadhost.model.prompts import OWN_TURN, prompt_text
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import Reader

PROMPT_CHARACTERS = 300


@frozen(kw_only=True)
class BlameSpan:
    """Lines that one turn wrote. They count from 1, and include `end_line`. `prompt` is the start of its text."""

    line: int
    end_line: int
    thread_id: str
    turn_id: str
    turn_index: int
    title: str
    agent: str
    prompt: str
    at: float


class Blame:
    """Reads blame out of the checkpoints. It stores nothing of its own."""

    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees, buffers: Buffers) -> None:
        self._threads = threads
        self._work_trees = work_trees
        self._buffers = buffers

    async def spans(self, path: str, line: int | None = None) -> list[BlameSpan]:
        """For the file as it is now, unsaved text included. With `line`, only the span that holds it."""
        if not os.path.isabs(path):
            raise HostError("invalidParams", f"path must be absolute, and {path!r} is not")
        file = Path(os.path.realpath(path))
        unsaved = self._buffers.unsaved(file)
        content = await asyncio.to_thread(disk.load_bytes, file) if unsaved is None else disk.Stored(unsaved).as_bytes()
        if content is None:
            raise HostError("notFound", f"There is no file {path}.")
        histories = await self._threads.read(lambda reader: _histories(reader, file))
        if not histories and not root_of(str(file.parent)):
            raise HostError("refused", f"{path} is outside a git work tree, so it has no checkpoints.")
        authors: Authors = []
        for (root, name), turns in histories.items():
            found = await self._authors_in(root, name, turns, content)
            pairs = itertools.zip_longest(authors, found)
            authors = [new if new and (not old or new.ended > old.ended) else old for old, new in pairs]
        return await self._threads.read(lambda reader: _spans(reader, authors, line))

    async def _authors_in(self, root: str, name: str, turns: list[RecordedTurn], content: bytes) -> Authors:
        def follow(checkpoints: Checkpoints) -> Authors:
            return authors_of(checkpoints, turns, name, content) if checkpoints.shadow.exists() else []

        return await self._work_trees[root].do(follow)


def _histories(reader: Reader, file: Path) -> dict[tuple[str, str], list[RecordedTurn]]:
    """The turns that could have written the file, by their work tree and the file's path there.

    Work in a worktree counts for the repository that it was made from, where it may have landed.
    """
    found: dict[tuple[str, str], dict[tuple[str, str, float], RecordedTurn]] = {}
    roots = records.roots_by_thread(reader)
    threads = sorted(filter(None, map(reader.find, roots)), key=lambda thread: thread.created_at)
    for thread in threads:
        names = {}
        for root in roots[thread.id]:
            origin = [thread.worktree.repository] if thread.worktree and thread.worktree.path == root else []
            if top := next(filter(file.is_relative_to, map(os.path.realpath, [root, *origin])), None):
                names[root] = str(file.relative_to(top))
        for index, record in records.stored_checkpoints(reader, thread.id).items() if names else ():
            if record.after and record.root in names:
                started, ended = _times(reader, thread.id, index, record)
                turn = RecordedTurn(
                    thread_id=thread.id,
                    index=index,
                    before=record.before,
                    after=record.after,
                    started=started,
                    ended=ended,
                )
                # A fork has copies of its source's turns, and comes later.
                found.setdefault((record.root, names[record.root]), {}).setdefault((*record.ids, ended), turn)
    return {place: sorted(turns.values(), key=lambda turn: turn.ended) for place, turns in found.items()}


def _times(reader: Reader, thread_id: str, index: int, record: records.TurnCheckpoints) -> tuple[float, float]:
    if record.started and record.ended:
        return record.started, record.ended
    turn = reader.turn_at(thread_id, index)
    return (turn.started_at or turn.created_at, turn.ended_at or turn.created_at) if turn else (0, 0)


def _spans(reader: Reader, authors: Authors, only: int | None) -> list[BlameSpan]:
    spans, last = [], 0
    threads = {id: reader.find(id) for id in {author.thread_id for author in authors if author}}
    for author, run in itertools.groupby(authors):
        first, last = last + 1, last + len(list(run))
        if not author or not first <= (only or first) <= last:
            continue
        if (thread := threads[author.thread_id]) and (turn := reader.turn_at(thread.id, author.index)):
            spans.append(
                BlameSpan(
                    line=first,
                    end_line=last,
                    thread_id=thread.id,
                    turn_id=turn.id,
                    turn_index=turn.index,
                    title=thread.title,
                    agent=thread.agent,
                    prompt=prompt_text(turn.prompt).strip()[:PROMPT_CHARACTERS] or OWN_TURN,
                    at=turn.ended_at or author.ended,
                )
            )
    return spans
