"""What a thread keeps about its checkpoints and its reverts."""

from attrs import field, frozen

from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState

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


_ROOTS = PrivateKey("checkpointRoots", list[str])
_CHECKPOINTS = PrivateKey("checkpoints", TurnCheckpoints)
_REVERTS = PrivateKey("reverts", list[Revert])


def span_of(state: ThreadState, index: int) -> TurnCheckpoints | None:
    return state.recall(_CHECKPOINTS.at(index))


def spans_of(state: ThreadState) -> dict[int, TurnCheckpoints]:
    """Each turn's checkpoints by its index, oldest first."""
    return state.recall_each(_CHECKPOINTS)


def put_span(state: ThreadState, index: int, span: TurnCheckpoints) -> None:
    state.remember(_CHECKPOINTS.at(index), span)


def roots_of(state: ThreadState) -> list[str]:
    """The work trees whose shadow repositories may hold something for the thread."""
    return state.recall(_ROOTS) or []


def note_root(state: ThreadState, root: str) -> None:
    state.remember(_ROOTS, sorted({*roots_of(state), root}))


def reverts_of(state: ThreadState) -> list[Revert]:
    """The newest reverts, oldest first."""
    return state.recall(_REVERTS) or []


def put_reverts(state: ThreadState, reverts: list[Revert]) -> None:
    state.remember(_REVERTS, reverts[-REVERTS_KEPT:] or None)
