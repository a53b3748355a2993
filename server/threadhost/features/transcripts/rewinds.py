"""Finding the turns that a rewind took back."""

from collections.abc import Callable, Iterator

from threadhost.features.transcripts.items import Rewind
from threadhost.model.thread import Turn


def place_marks(place: str, turn: Turn) -> list[str]:
    """A mark has no value, so one says that a turn began at the place, and another says which."""
    return [f"place/{place}", f"place/{place}/{turn.index}"]


def rewound_mark(turn: Turn) -> str:
    return f"rewound/{turn.id}"


def taken_back(
    rewind: Rewind, count: int, turn_at: Callable[[int], Turn | None], is_marked: Callable[[str], bool]
) -> list[Turn]:
    """Oldest first, among the first `count` turns, and without those that an earlier rewind took."""

    def live(first: int) -> Iterator[Turn]:
        for turn in map(turn_at, reversed(range(first, count))):
            if turn and turn.started_at is not None and not is_marked(rewound_mark(turn)):
                yield turn

    if rewind.place and is_marked(f"place/{rewind.place}"):
        first = next((index for index in reversed(range(count)) if is_marked(f"place/{rewind.place}/{index}")), count)
        return list(live(first))[::-1]
    turns: list[Turn] = []
    left = rewind.prompts
    for turn in live(0) if left > 0 else ():
        turns.append(turn)
        if not (left := left - bool(turn.prompt)):
            break
    return turns[::-1]
