"""What the user typed while Claude worked. Some versions record it only as changes to their queue."""

from attrs import define, field

from threadhost.features.transcripts.items import Prompt, QueueChange
from threadhost.model.content import text_block
from threadhost.model.prompts import prompt_text

_MAX_WAITING = 100


@define
class Queued:
    id: str
    text: str
    """Empty for what the user did not type, or what another record has shown."""


@define
class PromptQueue:
    """A copy of the agent's queue. A record that takes something from it need not say what."""

    waiting: list[Queued] = field(factory=list)
    taken: list[Queued] = field(factory=list)
    """Taken into the running turn, and not yet in the thread."""
    next_is_queued: bool = False

    def change(self, change: QueueChange) -> None:
        if change.action == "add":
            self.waiting = [*self.waiting, Queued(change.id, change.text)][-_MAX_WAITING:]
        elif change.action == "clear":
            self.waiting = []
        else:
            self.next_is_queued |= change.action == "start"
            if (one := self._oldest(change)) is not None:
                self.waiting.remove(one)
                if change.action == "take" and one.text:
                    self.taken = [*self.taken, one][-_MAX_WAITING:]

    def _oldest(self, change: QueueChange) -> Queued | None:
        """A running turn takes prompts first. A command or a notification may leave the queue with no record."""
        if change.text:
            return next((one for one in self.waiting if one.text == change.text), None)
        prompts = [one for one in self.waiting if change.action == "take" and one.text[:1] not in ("", "/")]
        return next(iter(prompts or self.waiting), None)

    def met(self, prompt: Prompt) -> None:
        """A prompt has a record of its own, so the queue must not show it again."""
        text = prompt_text([block for block in prompt.blocks if block["type"] == "text"])
        if not prompt.mid_turn:
            self.taken = [one for one in self.taken if one.text != text]
            # Typed at an idle agent: whatever seems to wait was lost with an earlier process.
            self.waiting, self.next_is_queued = self.waiting if self.next_is_queued else [], False
        elif self.taken:
            self.taken.remove(next((one for one in self.taken if one.text == text), self.taken[0]))
        elif same := next((one for one in self.waiting if one.text == text), None):
            same.text = ""

    def release(self, at: float | None, via_adapter: bool) -> list[Prompt]:
        taken, self.taken = self.taken, []
        return [Prompt(one.id, at, [text_block(one.text)], mid_turn=True, via_adapter=via_adapter) for one in taken]
