"""What a turn, or a whole thread, changed."""

import asyncio
from collections.abc import Sequence

from attrs import field, frozen

from threadhost.errors import HostError
from threadhost.features.review import records
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.diffs import FileDiff, patches
from threadhost.features.review.records import TurnCheckpoints
from threadhost.features.review.reported import Edit, reported_diff, reported_edits, too_long
from threadhost.features.review.versions import combined, is_binary, shown
from threadhost.features.review.work_trees import WorkTrees
from threadhost.model.thread import Thread, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import Reader

NO_CHECKPOINT = "Undo is not available: there is no checkpoint, as outside a git work tree."
_REPORTED = f"{NO_CHECKPOINT} These are only the edits that the agent reported."
_LATE = "A turn was cut short before its last checkpoint, so changes made after it may be included."
_RUNNING = "A turn is still running, and these are its changes so far."


@frozen(kw_only=True)
class Changes:
    root: str
    files: list[FileDiff]
    revertible: bool
    skipped: list[str] = field(factory=list)
    warnings: list[str] = field(factory=list)
    turn_id: str | None = None
    turn_index: int | None = None


@frozen(kw_only=True)
class FileVersions:
    before: str | None = None
    after: str | None = None


def overlap_warning(reader: Reader, thread_ids: Sequence[str]) -> str:
    names = [
        f'{id[:8]} "{other.title}"' if (other := reader.find(id)) and other.title else id[:8] for id in thread_ids[:3]
    ]
    listed = ", ".join(names) + (", …" if thread_ids[3:] else "")
    return f"Another thread worked in this folder at the same time ({listed}), so some changes may be its own."


def difference(checkpoints: Checkpoints, spans: Sequence[TurnCheckpoints]) -> Difference:
    """The changes of each span in turn; a path may come more than once."""
    parts = [checkpoints.between(span.before, span.after or span.before) for span in spans]
    return Difference(
        changes=[change for part in parts for change in part.changes],
        skipped=sorted({path for part in parts for path in part.skipped}),
        folders=parts[0].folders,
    )


class ChangeViewer:
    """Reads a thread's changes. With no `turn_id`, each method is about all of its turns together."""

    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees) -> None:
        self._threads = threads
        self._work_trees = work_trees

    async def newest_changing_turn(self, thread: ThreadActor) -> Turn | None:
        """The newest turn that changed files. One that is running, or was cut short, has no count yet, and is read."""
        spans = records.spans_of(thread.state)

        def candidates(reader: Reader) -> list[Turn]:
            found = []
            for index in reversed(range(reader.turn_count(thread.id))):
                turn = reader.turn_at(thread.id, index)
                if turn and turn.changed_files is None and index in spans:
                    found.append(turn)
                elif turn and _has_changes(reader, thread.state.thread, turn):
                    return [*found, turn]
            return found

        for turn in await self._threads.read(candidates):
            if turn.changed_files or (await self.changes(thread.id, turn.id)).files:
                return turn
        return None

    async def changes(self, thread_id: str, turn_id: str | None = None, onward: bool = False) -> Changes:
        thread = self._threads.get(thread_id)
        spans = await self._spans(thread, turn_id, onward)
        if not spans:
            return await self._reported_changes(thread, turn_id, onward)

        def compare(checkpoints: Checkpoints) -> tuple[list[FileDiff], list[str], list[str]]:
            found = difference(checkpoints, spans)
            made = patches(checkpoints.shadow, combined(checkpoints.shadow, found.changes))
            return [patch.shown() for patch in made], found.skipped, [p.change.name for p in made if p.too_long]

        files, skipped, left_out = await self._work_trees[spans[0].root].do(compare)
        others = sorted({other for span in spans for other in span.others})
        running = thread.runner is not None and (onward or turn_id in (None, thread.runner.turn.id))
        warnings = [overlap_warning(self._threads.reader, others)] if others else []
        warnings += [_LATE] * any(span.late for span in spans) + [_RUNNING] * running + _too_long(left_out)
        return Changes(
            root=spans[0].root,
            files=files,
            revertible=not running,
            skipped=list(map(shown, skipped)),
            warnings=warnings,
        )

    async def file(self, thread_id: str, path: str, turn_id: str | None = None) -> FileVersions:
        thread = self._threads.get(thread_id)
        unchanged = HostError("notFound", f"{path!r} is not among the changes")
        spans = await self._spans(thread, turn_id)
        if not spans:
            if not (edits := (await self._reported(thread, turn_id)).get(path)):
                raise unchanged
            before = "".join(edit.old or "" for edit in edits) if edits[0].old is not None else None
            return FileVersions(before=before, after="".join(edit.new for edit in edits))

        def read(checkpoints: Checkpoints) -> FileVersions:
            own = [change for change in difference(checkpoints, spans).changes if change.name == path]
            for change in combined(checkpoints.shadow, own):
                sides = {name: side.id for name, side in (("before", change.before), ("after", change.after)) if side}
                contents = dict(zip(sides, checkpoints.shadow.read(sides.values()), strict=True))
                if any(map(is_binary, contents.values())):
                    raise HostError("refused", f"{path} is a binary file")
                return FileVersions(**{name: content.decode(errors="replace") for name, content in contents.items()})
            raise unchanged

        return await self._work_trees[spans[0].root].do(read)

    async def _spans(self, thread: ThreadActor, turn_id: str | None, onward: bool = False) -> list[TurnCheckpoints]:
        thread.commit()
        if turn_id is None:
            return await self._work_trees.spans(thread, 0, onward=True)
        return await self._work_trees.spans(
            thread, self._threads.reader.existing_turn(thread.id, turn_id).index, onward
        )

    async def _reported(self, thread: ThreadActor, turn_id: str | None, onward: bool = False) -> dict[str, list[Edit]]:
        cwd = thread.state.thread.cwd

        def read(reader: Reader) -> dict[str, list[Edit]]:
            if turn_id and not onward:
                return reported_edits(reader.entries(thread.id, turn_id), cwd)
            first = reader.existing_turn(thread.id, turn_id).index if turn_id else 0
            turns = (entries for turn, entries in reader.history(thread.id) if turn.index >= first)
            return reported_edits((entry for entries in turns for entry in entries), cwd)

        return await self._threads.read(read)

    async def _reported_changes(self, thread: ThreadActor, turn_id: str | None, onward: bool) -> Changes:
        edits = await self._reported(thread, turn_id, onward)
        files = await asyncio.to_thread(lambda: [reported_diff(path, own) for path, own in edits.items()])
        warnings = [_REPORTED, *_too_long([path for path, own in edits.items() if too_long(own)])]
        return Changes(root=thread.state.thread.cwd, files=files, revertible=False, warnings=warnings)


def _has_changes(reader: Reader, thread: Thread, turn: Turn) -> bool:
    if turn.changed_files is None:
        return bool(reported_edits(reader.entries(thread.id, turn.id), thread.cwd))
    return turn.changed_files > 0


def _too_long(names: list[str]) -> list[str]:
    more = f" and {len(names) - 5} more" if names[5:] else ""
    return [f"Too long to show as a diff: {', '.join(names[:5])}{more}."] if names else []
