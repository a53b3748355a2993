"""What a turn, or a whole thread, changed."""

import asyncio
import os
from collections.abc import Callable, Sequence

from attrs import evolve, field, frozen

from threadhost.errors import HostError
from threadhost.features.review import records, sentences
from threadhost.features.review.checkpoints import Checkpoints, Difference
from threadhost.features.review.diffs import FileDiff, Patch, patches
from threadhost.features.review.records import Revert, TurnCheckpoints
from threadhost.features.review.reported import Edit, reported_diff, reported_edits
from threadhost.features.review.reverted_marks import RevertedMarks
from threadhost.features.review.selection import below
from threadhost.features.review.versions import combined, is_binary, shown
from threadhost.features.review.work_trees import WorkTrees
from threadhost.model.thread import Thread, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import Reader


@frozen(kw_only=True)
class Wanted:
    """The part of the changes to show: the files in `paths` or below them, with or without their diffs."""

    paths: list[str] | None = None
    diffs: bool = True

    def test(self, root: str) -> Callable[[str], bool]:
        if self.paths is None:
            return lambda _: True
        return below("." if path == root else path.removeprefix(f"{root}/") for path in self.paths)


@frozen(kw_only=True)
class Changes:
    root: str
    files: list[FileDiff]
    revertible: bool
    running: bool | None = None
    skipped: list[str] = field(factory=list)
    unrestorable: dict[str, str] = field(factory=dict)
    warnings: list[str] = field(factory=list)
    turn_id: str | None = None
    turn_index: int | None = None


@frozen(kw_only=True)
class FileVersions:
    before: str | None = None
    after: str | None = None


def difference(checkpoints: Checkpoints, turns: Sequence[TurnCheckpoints]) -> Difference:
    """The changes of each turn, one after the other; a path may come more than once."""
    parts = [checkpoints.between(*turn.ids) for turn in turns]
    return Difference(
        changes=[change for part in parts for change in part.changes],
        skipped=sorted({path for part in parts for path in part.skipped}),
        folders=parts[0].folders,
        unrestorable=[item for part in parts for item in part.unrestorable],
    )


class ChangeViewer:
    """Reads a thread's changes. With no `turn_id`, each method is about all of its turns together."""

    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees) -> None:
        self._threads = threads
        self._work_trees = work_trees

    async def newest_changing_turn(self, thread: ThreadActor) -> Turn | None:
        """The newest turn that changed files. One that is running, or was cut short, has no count yet, and is read."""
        recorded = records.all_checkpoints(thread.state)

        def candidates(reader: Reader) -> list[Turn]:
            found = []
            for index in reversed(range(reader.turn_count(thread.id))):
                turn = reader.turn_at(thread.id, index)
                if turn and turn.changed_files is None and index in recorded:
                    found.append(turn)
                elif turn and _has_changes(reader, thread.state.thread, turn):
                    return [*found, turn]
            return found

        for turn in await self._threads.read(candidates):
            if turn.changed_files or (await self.changes(thread.id, turn.id, wanted=Wanted(diffs=False))).files:
                return turn
        return None

    async def changes(
        self, thread_id: str, turn_id: str | None = None, onward: bool = False, wanted: Wanted | None = None
    ) -> Changes:
        thread, wanted = self._threads.get(thread_id), wanted or Wanted()
        by_index = await self._checkpoints(thread, turn_id, onward)
        running = thread.runner is not None and (onward or turn_id in (None, thread.runner.turn.id))
        if not by_index:
            return evolve(await self._reported_changes(thread, turn_id, onward, wanted), running=running or None)
        turns, reverts = list(by_index.values()), _reverts_among(thread, by_index)
        root = os.path.realpath(turns[0].root)
        is_wanted = wanted.test(root)

        found = await self._difference(turns)

        def compare(checkpoints: Checkpoints) -> list[FileDiff]:
            shadow = checkpoints.shadow
            changes = combined(shadow, (change for change in found.changes if is_wanted(change.name)))
            made = patches(shadow, changes) if wanted.diffs else [Patch(change, {}) for change in changes]
            files = map(RevertedMarks(shadow, reverts).shown, made)
            return [file if wanted.diffs else evolve(file, diff="") for file in files]

        files = await self._work_trees[turns[0].root].read(compare)
        warnings = sentences.about_authorship(self._threads.reader, turns) + [sentences.RUNNING] * running
        return Changes(
            root=root,
            files=files,
            revertible=not running and os.path.isdir(root),
            running=running or None,
            skipped=[name for name in map(shown, found.skipped) if is_wanted(name)],
            unrestorable=sentences.reasons(item for item in found.unrestorable if is_wanted(shown(item.path))),
            warnings=warnings + sentences.too_long([file.path for file in files if file.too_long]),
        )

    async def file(self, thread_id: str, path: str, turn_id: str | None = None) -> FileVersions:
        thread = self._threads.get(thread_id)
        unchanged = HostError("notFound", f"{path!r} is not among the changes")
        turns = list((await self._checkpoints(thread, turn_id)).values())
        if not turns:
            if not (edits := (await self._reported(thread, turn_id)).get(path)):
                raise unchanged
            before = "".join(edit.old or "" for edit in edits) if edits[0].old is not None else None
            return FileVersions(before=before, after="".join(edit.new for edit in edits))

        own = [change for change in (await self._difference(turns)).changes if change.name == path]

        def read(checkpoints: Checkpoints) -> FileVersions:
            for change in combined(checkpoints.shadow, own):
                sides = {name: side.id for name, side in (("before", change.before), ("after", change.after)) if side}
                contents = dict(zip(sides, checkpoints.shadow.read(sides.values()), strict=True))
                if any(map(is_binary, contents.values())):
                    raise HostError("refused", f"{path} is a binary file")
                return FileVersions(**{name: content.decode(errors="replace") for name, content in contents.items()})
            raise unchanged

        return await self._work_trees[turns[0].root].read(read)

    async def _difference(self, turns: list[TurnCheckpoints]) -> Difference:
        return await self._work_trees[turns[0].root].read(lambda checkpoints: difference(checkpoints, turns))

    async def _checkpoints(
        self, thread: ThreadActor, turn_id: str | None, onward: bool = False
    ) -> dict[int, TurnCheckpoints]:
        thread.commit()
        if turn_id is None:
            return await self._work_trees.of_turns(thread, 0, onward=True)
        return await self._work_trees.of_turns(thread, thread.reader.existing_turn(thread.id, turn_id).index, onward)

    async def _reported(self, thread: ThreadActor, turn_id: str | None, onward: bool = False) -> dict[str, list[Edit]]:
        cwd = thread.state.thread.cwd

        def read(reader: Reader) -> dict[str, list[Edit]]:
            if turn_id and not onward:
                return reported_edits(reader.entries_with_diffs(thread.id, turn_id), cwd)
            first = reader.existing_turn(thread.id, turn_id).index if turn_id else 0
            turns = (turn for turn in reader.abridged.turns(thread.id) if turn.index >= first)
            return reported_edits((it for turn in turns for it in reader.entries_with_diffs(thread.id, turn.id)), cwd)

        return await self._threads.read(read)

    async def _reported_changes(
        self, thread: ThreadActor, turn_id: str | None, onward: bool, wanted: Wanted
    ) -> Changes:
        edits, root = await self._reported(thread, turn_id, onward), thread.state.thread.cwd
        paths = list(filter(wanted.test(root), edits))
        files = await asyncio.to_thread(lambda: [reported_diff(path, edits[path]) for path in paths])
        warnings = [sentences.ONLY_REPORTED, *sentences.too_long([file.path for file in files if file.too_long])]
        files = [file if wanted.diffs else evolve(file, diff="") for file in files]
        return Changes(root=root, files=files, revertible=False, warnings=warnings)


def _reverts_among(thread: ThreadActor, turns: dict[int, TurnCheckpoints]) -> list[Revert]:
    """The thread's reverts and undos that concern any of these turns."""
    found = []
    for revert in records.reverts_of(thread.state):
        first = thread.reader.existing_turn(thread.id, revert.turn_id).index
        if any(first <= at <= (revert.last_index or first) and it.root == revert.root for at, it in turns.items()):
            found.append(revert)
    return found


def _has_changes(reader: Reader, thread: Thread, turn: Turn) -> bool:
    if turn.changed_files is None:
        return bool(reported_edits(reader.entries_with_diffs(thread.id, turn.id), thread.cwd))
    return turn.changed_files > 0
