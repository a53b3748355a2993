"""What the user is told about a turn's changes and a revert."""

from collections.abc import Collection, Iterable, Sequence

from threadhost.features.review.records import MovedHead, TurnCheckpoints
from threadhost.features.review.uncovered import Unrestorable
from threadhost.features.review.versions import shown
from threadhost.store.reading import Reader

NO_CHECKPOINT = "Undo is not available: there is no checkpoint, as outside a git work tree."
ONLY_REPORTED = f"{NO_CHECKPOINT} These are only the edits that the agent reported."
RUNNING = "A turn is still running, and these are its changes so far."
_LATE = "A turn was cut short before its last checkpoint, so changes made after it may be included."
_EARLY = "The agent began a turn by itself, so changes that another program made just before may be included."


def listed(paths: Sequence[str], most: int = 5) -> str:
    more = f" and {len(paths) - most:,} more" if paths[most:] else ""
    return ", ".join(map(shown, paths[:most])) + more


def overlap(reader: Reader, thread_ids: Sequence[str]) -> str:
    names = [
        f'{id[:8]} "{other.title}"' if (other := reader.find(id)) and other.title else id[:8] for id in thread_ids[:3]
    ]
    others = ", ".join(names) + (", …" if thread_ids[3:] else "")
    return f"Another thread worked in this folder at the same time ({others}), so some changes may be its own."


def head_moved(moved: MovedHead) -> str:
    where = f" in {shown(moved.repository.rstrip('/'))}" if moved.repository else ""
    start = f" from {moved.old[:8]}" if moved.old else ""
    fact = f"HEAD moved{where} during the turn,{start} to {moved.new[:8]}."
    if moved.left_out:
        return f"{fact} What came with that is not among the changes, and a revert leaves it."
    return f"{fact} Git could not say what came with that, so it may be among the changes."


def about_authorship(reader: Reader, turns: Collection[TurnCheckpoints]) -> list[str]:
    """Why these turns' changes may hold more, or less, than their agent's work."""
    others = sorted({other for turn in turns for other in turn.others})
    mixed = sorted({path for turn in turns for path in turn.mixed})
    said = [overlap(reader, others)] if others else []
    said += [_LATE] * any(turn.late for turn in turns) + [_EARLY] * any(turn.early for turn in turns)
    said += [head_moved(moved) for turn in turns for moved in turn.moved_heads]
    if mixed:
        said.append(
            f"In {listed(mixed)}, the same lines were changed by the turn and by a save or a move of HEAD."
            " A revert may leave some of the agent's edits there."
        )
    return said


def unreported(paths: Sequence[str]) -> list[str]:
    said = f"The agent did not report editing {listed(paths, 10)}. That was one of its commands, or another program."
    return [said] if paths else []


def too_long(paths: Sequence[str]) -> list[str]:
    return [f"Too long to show as a diff: {listed(paths)}."] if paths else []


def reasons(items: Iterable[Unrestorable]) -> dict[str, str]:
    return {shown(item.path): item.reason for item in items}
