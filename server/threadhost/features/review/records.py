"""What a thread's memos say about its checkpoints and its reverts."""

from attrs import field, frozen

from threadhost.codec import WIRE
from threadhost.model.state import ThreadState
from threadhost.model.thread import Json

ROOTS = "checkpointRoots"  # memo: the work trees whose vaults may hold something for the thread
_SPAN = "checkpoints:"  # memo, with a turn's index: its TurnCheckpoints
_REVERTS = "reverts"  # memo: the newest reverts, oldest first
REVERTS_KEPT = 100


@frozen(kw_only=True)
class TurnCheckpoints:
    """A turn's two checkpoints. `after` is `late` if it could not be taken when the turn ended."""

    root: str
    before: str
    after: str | None = None
    late: bool = False
    others: list[str] = field(factory=list)  # the threads that worked in `root` meanwhile


@frozen(kw_only=True)
class Revert:
    """`steps` names what was written, in the shadow repository."""

    id: str
    root: str
    turn_id: str
    steps: str
    is_undo: bool = False
    undone: bool = False


def span_of(memo: Json, index: int) -> TurnCheckpoints | None:
    stored = memo.get(f"{_SPAN}{index}")
    return WIRE.load(stored, TurnCheckpoints) if stored else None


def spans_of(memo: Json) -> dict[int, TurnCheckpoints]:
    """By turn index, oldest first."""
    indexes = sorted(int(key.removeprefix(_SPAN)) for key in memo if key.startswith(_SPAN))
    return {index: WIRE.load(memo[f"{_SPAN}{index}"], TurnCheckpoints) for index in indexes}


def put_span(state: ThreadState, index: int, span: TurnCheckpoints) -> None:
    state.remember(f"{_SPAN}{index}", WIRE.dump(span))


def note_root(state: ThreadState, root: str) -> None:
    state.remember(ROOTS, sorted({*state.memo.get(ROOTS, []), root}))


def reverts_of(memo: Json) -> list[Revert]:
    return WIRE.load(memo.get(_REVERTS, []), list[Revert])


def put_reverts(state: ThreadState, reverts: list[Revert]) -> None:
    state.remember(_REVERTS, [WIRE.dump(revert) for revert in reverts[-REVERTS_KEPT:]] or None)
