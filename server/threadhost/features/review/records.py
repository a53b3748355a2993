"""What a thread stores about its checkpoints and its reverts."""

from attrs import field, frozen

from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState
from threadhost.store.reading import Reader

REVERTS_KEPT = 100


@frozen(kw_only=True)
class MovedHead:
    """A repository whose HEAD moved during a turn, and whether what came with that could be left out."""

    repository: str
    old: str
    new: str
    left_out: bool = True


@frozen(kw_only=True)
class TurnCheckpoints:
    """A turn's two checkpoints. Once there is an `after`, `before` also holds what others changed meanwhile."""

    root: str
    before: str
    after: str | None = None
    started: float | None = None
    ended: float | None = None
    late: bool = False  # `after` could not be taken when the turn ended
    early: bool = False  # `before` goes back to the turn before, since the agent was at work already
    others: list[str] = field(factory=list)  # the threads that worked in `root` meanwhile
    moved_heads: list[MovedHead] = field(factory=list)
    mixed: list[str] = field(factory=list)  # the files in which the turn and others changed the same lines
    older: list[str] = field(factory=list)  # the files whose new content is older than the turn

    @property
    def ids(self) -> tuple[str, str]:
        return self.before, self.after or self.before


@frozen(kw_only=True)
class Revert:
    """A revert or an undo. `steps` names what was written, in the shadow repository."""

    id: str
    root: str
    turn_id: str
    steps: str
    is_undo: bool = False
    undone: bool = False
    at: float | None = None
    last_index: int | None = None  # of the turns that it takes back, which begin with `turn_id`

    @property
    def in_effect(self) -> bool:
        return not self.is_undo and not self.undone


_ROOTS = PrivateKey("checkpointRoots", list[str])
_CHECKPOINTS = PrivateKey("checkpoints", TurnCheckpoints)
_REVERTS = PrivateKey("reverts", list[Revert])


def checkpoints_of(state: ThreadState, index: int) -> TurnCheckpoints | None:
    return state.recall(_CHECKPOINTS.at(index))


def all_checkpoints(state: ThreadState) -> dict[int, TurnCheckpoints]:
    """Each turn's checkpoints by its index, oldest first."""
    return state.recall_each(_CHECKPOINTS)


def stored_checkpoints(reader: Reader, thread_id: str) -> dict[int, TurnCheckpoints]:
    """As `all_checkpoints`, from the store."""
    return all_checkpoints(ThreadState(reader.unfinished(thread_id), lambda _: None))


def put_checkpoints(state: ThreadState, index: int, record: TurnCheckpoints) -> None:
    state.remember(_CHECKPOINTS.at(index), record)


def roots_of(state: ThreadState) -> list[str]:
    """The work trees whose shadow repositories may hold something for the thread."""
    return state.recall(_ROOTS) or []


def roots_by_thread(reader: Reader) -> dict[str, list[str]]:
    return reader.private_by_thread(_ROOTS)


def note_root(state: ThreadState, root: str) -> None:
    state.remember(_ROOTS, sorted({*roots_of(state), root}))


def reverts_of(state: ThreadState) -> list[Revert]:
    """The newest reverts, oldest first."""
    return state.recall(_REVERTS) or []


def reverts_by_thread(reader: Reader) -> dict[str, list[Revert]]:
    return reader.private_by_thread(_REVERTS)


def put_reverts(state: ThreadState, reverts: list[Revert]) -> None:
    state.remember(_REVERTS, reverts[-REVERTS_KEPT:] or None)
