"""The part of a thread that a fork keeps."""

from attrs import evolve, frozen

from threadhost.errors import HostError
from threadhost.model.rewinds import rewind_of
from threadhost.model.state import ThreadState, now
from threadhost.model.thread import Entry, Permission, Turn
from threadhost.store.reading import Reader


@frozen
class ForkHistory:
    """The turns that a fork keeps, with their entries."""

    history: list[tuple[Turn, list[Entry]]]
    total: int  # how many turns the thread had
    unfinished: str | None = None  # the id of a turn that was kept although it is still running

    @property
    def is_all(self) -> bool:
        return len(self.history) == self.total

    @property
    def indexes(self) -> list[int]:
        return [turn.index for turn, _ in self.history]


def read_fork_history(
    reader: Reader, thread_id: str, turn_id: str | None, before_turn_id: str | None, is_hand_over: bool
) -> ForkHistory:
    """The ended turns up to the fork's point. A hand-over of the whole thread has the running one too."""
    reader = reader.abridged  # the fork shares the long strings
    end = total = reader.turn_count(thread_id)
    if turn_id is not None and before_turn_id is not None:
        raise HostError("invalidParams", "Give turnId or beforeTurnId, not both")
    if before_turn_id is not None:
        end = reader.existing_turn(thread_id, before_turn_id).index
    elif turn_id is not None:
        last = reader.existing_turn(thread_id, turn_id)
        if not last.ended:
            raise HostError("refused", "That turn has not ended. Wait for it, cancel it, or fork before it.")
        end = last.index + 1
    turns = [turn for index in range(end) if (turn := reader.turn_at(thread_id, index))]
    kept = [turn for turn in turns if turn.ended]
    running = None
    if turn_id is None and before_turn_id is None and is_hand_over:
        running = next((turn for turn in turns if turn.status == "running"), None)
    if running:
        kept = sorted([*kept, evolve(running, status="cancelled", ended_at=now())], key=lambda turn: turn.index)
    history = [(turn, list(reader.entries(thread_id, turn.id))) for turn in kept]
    point = turn_id or before_turn_id
    if point and len(history) < total and (rewind := rewind_of(reader.entries(thread_id, point))):
        # A fork among turns that were taken back goes on as if that rewind had not happened.
        history = [(turn, [it for it in entries if rewind_of([it]) != rewind]) for turn, entries in history]
    return ForkHistory(history, total, running.id if running else None)


def copy_into(state: ThreadState, kept: ForkHistory) -> None:
    new_ids: dict[str, str] = {}
    for turn, entries in kept.history:
        state.add_turn(turn)
        for entry in entries:
            if isinstance(entry, Permission):
                entry = evolve(entry, tool_call_id=new_ids.get(entry.tool_call_id, entry.tool_call_id))
            if entry.parent_id in new_ids:
                entry = evolve(entry, parent_id=new_ids[entry.parent_id])
            new_ids[entry.id] = state.add(turn.id, entry).id  # type: ignore[type-var]
    state.close_entries()
    state.forget_settled_entries()
