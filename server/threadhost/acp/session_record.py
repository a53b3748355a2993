"""What a thread keeps about its agent's session. This is the only writer of those values."""

from attrs import frozen

from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState, now


@frozen
class SessionPoint:
    """A session, whole or up to and with one of its messages."""

    session_id: str
    message_id: str | None = None


_TURN_END = PrivateKey("sessionPoint", SessionPoint)
_LIFETIMES = PrivateKey("agentLifetimes", list[list[float]])
LIFETIMES_KEPT = 20
# How long after the host's last sign of it the agent of a killed host may have gone on writing.
ORPHAN_SECONDS = 30
SESSION_ID = PrivateKey("session", str)
_NEEDS_HISTORY = PrivateKey("handOver", bool)


class SessionRecord:
    """The session's id, and whether the agent has yet to be given the conversation so far."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self.fork_at: str | None = None
        """The last message that the fork keeps, unless it keeps all."""
        self.fork_of: str | None = None
        """The session to fork at the next start. It is not stored, because its owner moves on."""
        self._end_lifetime(state.thread.last_activity_at + ORPHAN_SECONDS)  # one that a killed host left open

    @property
    def id(self) -> str | None:
        return self._state.recall(SESSION_ID)

    @property
    def needs_history(self) -> bool:
        return bool(self._state.recall(_NEEDS_HISTORY))

    def adopt(self, session_id: str) -> None:
        """Resume this session from now on."""
        self._state.remember(SESSION_ID, session_id)

    def set_needs_history(self, needed: bool) -> None:
        self._state.remember(_NEEDS_HISTORY, needed or None)

    def note_turn_end(self, index: int, message_id: str) -> None:
        if self.id:
            self._state.remember(_TURN_END.at(index), SessionPoint(self.id, message_id))

    def end_of_turn(self, index: int) -> SessionPoint | None:
        """Where that turn ended in the agent's session, if it ended with a message."""
        return self._state.recall(_TURN_END.at(index))

    def note_process(self, running: bool) -> None:
        """One of the thread's agents has started, or has gone."""
        self._end_lifetime(now())
        if running:
            self._state.remember(_LIFETIMES, [*self._lifetimes(), [now()]][-LIFETIMES_KEPT:])

    def had_process_at(self, moment: float) -> bool:
        """Whether one of the thread's own agents was running at that time."""
        return any(start <= moment <= min(end, default=moment) for start, *end in self._lifetimes())

    def has_run_since(self, moment: float) -> bool:
        """Whether an agent runs that was running at that time too."""
        return any(start <= moment and not end for start, *end in self._lifetimes())

    def _lifetimes(self) -> list[list[float]]:
        """When each of the newest agents started, and when it ended unless it still runs."""
        return self._state.recall(_LIFETIMES) or []

    def _end_lifetime(self, moment: float) -> None:
        self._state.remember(_LIFETIMES, [[*times, moment][:2] for times in self._lifetimes()] or None)
