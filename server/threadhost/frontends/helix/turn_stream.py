"""One turn's entries on their way to Helix, each at a pace that keeps its cost bounded."""

from threadhost.api import Reader
from threadhost.frontends.helix import frames, markdown
from threadhost.model.thread import Permission, Turn, entry_index

MIN_INTERVAL = 0.05
# Each update repeats an entry's whole text, so the next one waits as long as that frame would take at this rate.
BYTES_PER_SECOND = 256 * 1024
_ENTRIES_PER_STEP = 20
_BYTES_PER_STEP = 256 * 1024


class TurnStream:
    """`owed` holds the index of each entry that changed since it was sent, and whether it is an open call or ask."""

    def __init__(self, reader: Reader, thread_id: str, turn: Turn, since: int) -> None:
        self.turn_id = turn.id
        self.turn_index = turn.index
        self.since = since
        self.owed: dict[int, bool] = {}
        self.last_id: str | None = None
        self.rested_at = 0.0
        self._reader = reader
        self._thread_id = thread_id
        self._next_at: dict[int, float] = {}
        self._last_sent: dict[int, int] = {}
        self._nested: set[int] = set()  # subagents write side by side, so none of their entries is known to be final
        self._approvals: dict[int, Permission] = {}

    def step(self, now: float, growing: int | None, request_id: str) -> tuple[list[bytes], float | None]:
        """Frames, and when the rest is due. `growing` is the thread's newest entry, or None once all are final."""
        out: list[bytes] = []
        held: list[float] = []
        for index in sorted(self.owed):
            if len(out) >= _ENTRIES_PER_STEP or sum(map(len, out)) >= _BYTES_PER_STEP:
                return out, now
            may_change = growing is not None and (self.owed[index] or index == growing or index in self._nested)
            if may_change and now < self._next_at.get(index, now):
                held.append(self._next_at[index])
            else:
                del self.owed[index]
                out += self._render(index, now, request_id)
        return out, min(held, default=None)

    def _render(self, index: int, now: float, request_id: str) -> list[bytes]:
        entry = self._reader.entry(self._thread_id, index)
        if isinstance(entry, Permission):
            call = entry_index(entry.tool_call_id)
            self._approvals[call] = entry
            entry = self._reader.entry(self._thread_id, call)
        if entry is None or (shown := markdown.entry(entry, self._approvals.get(entry.index))) is None:
            return []
        if entry.parent_id:
            self._nested.add(entry.index)
        if self._last_sent.get(entry.index) == hash(shown):
            return []
        if entry.index not in self._last_sent:
            self.last_id = entry.id
        self._last_sent[entry.index] = hash(shown)
        frame = frames.message(self._thread_id, request_id, entry.id, shown)
        self._next_at[entry.index] = self.rested_at = now + max(MIN_INTERVAL, len(frame) / BYTES_PER_SECOND)
        return [frame]
