"""What a thread keeps about its agent's session. This is the only writer of those values."""

from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState

SESSION_ID = PrivateKey("session", str)
_NEEDS_HISTORY = PrivateKey("handOver", bool)


class SessionRecord:
    """The session's id, and whether the agent has yet to be given the conversation so far."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self.fork_of: str | None = None
        """The session to fork at the next start. It is not stored, because its owner moves on."""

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
