"""What an agent is sent for a turn: the prompt, and ahead of it whatever the agent has to know."""

from itertools import islice

from threadhost.acp.session_record import SessionRecord
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.handover import cut_off_note, hand_over
from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState
from threadhost.model.thread import Turn
from threadhost.store.reading import Reader

_END_OF_TURN = 200  # entries
_PREFIX = PrivateKey("untold", list[ContentBlock])


class PromptBuilder:
    """Keeps notes for the agent until a prompt has carried them there. The stored prompt stays as it was typed."""

    def __init__(self, state: ThreadState, record: SessionRecord, reader: Reader) -> None:
        self._state = state
        self._record = record
        self._reader = reader
        self._sent: int | None = None

    @property
    def prefix(self) -> list[ContentBlock]:
        return self._state.recall(_PREFIX) or []

    def add_prefix(self, blocks: list[ContentBlock]) -> None:
        """Have these blocks sent ahead of the next prompt."""
        self._state.remember(_PREFIX, [*self.prefix, *blocks] or None)

    def add_note(self, text: str) -> None:
        self.add_prefix([text_block(text)])

    def build(self, turn: Turn, resumed: bool) -> list[ContentBlock]:
        """`resumed` is whether this is the first prompt since the agent loaded the session."""
        # A slash command counts only at the very start, so the prefix waits for a plain prompt.
        if self._is_command(turn.prompt[0]):
            self._sent = None
            return turn.prompt
        history = self._hand_over() if self._record.needs_history else None
        if resumed and not history:
            history = self._cut_off_note()
        self._sent = len(prefix := self.prefix)
        return [*([text_block(history)] if history else []), *prefix, *turn.prompt]

    def _hand_over(self) -> str | None:
        return hand_over(self._reader.abridged.history(self._state.thread.id, newest_first=True))

    def _cut_off_note(self) -> str | None:
        reader, thread_id = self._reader.abridged, self._state.thread.id
        for turn in reader.turns(thread_id, newest_first=True):
            if turn.ended and (end := list(islice(reader.entries(thread_id, turn.id, True), _END_OF_TURN))):
                return cut_off_note(turn, end[::-1])
        return None

    def confirm_delivery(self) -> None:
        """The agent took the last prompt in, and with it the prefix."""
        if self._sent is not None:
            self._record.set_needs_history(False)
            self._state.remember(_PREFIX, self.prefix[self._sent :] or None)
        self._sent = None

    def _is_command(self, block: ContentBlock) -> bool:
        first = block["text"][:200].split()[:1] if block["type"] == "text" else []
        return any([f"/{command['name']}"] == first for command in self._state.thread.commands)
