"""The updates that describe a whole thread: its title, its commands and its usage."""

from collections import deque
from typing import cast

from threadhost.jsonvalues import Json, a_number, a_string, an_object, objects
from threadhost.model.content import ContentBlock, ContextUsage
from threadhost.model.private import PrivateKey
from threadhost.model.state import ThreadState

# What the thread had cost before the agent's own count last began again.
_COST_BEFORE = PrivateKey("costBefore", float)
_COMPARED = 40


class ThreadInfo:
    """Applies those updates, and corrects what agents get wrong in them."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._sent: deque[str] = deque(maxlen=100)

    def note_prompt(self, blocks: list[ContentBlock]) -> None:
        self._sent.extend(_start_of(block["text"]) for block in blocks if block["type"] == "text")

    def take(self, kind: str, update: Json) -> None:
        if kind == "available_commands_update":
            self._state.update_thread(commands=objects(update.get("availableCommands"), "name"))
        elif kind == "usage_update":
            self._state.update_thread(usage=self._usage(update))
        elif (title := a_string(update.get("title"))) and not self._repeats_prompt(title):
            self._state.rename(title, by="agent")

    def _repeats_prompt(self, title: str) -> bool:
        """Whether a title is only the start of a prompt or a note, which is what agents send when they have none."""
        start = _start_of(title)
        if self._state.thread.title and not self._sent:
            return True  # it is from before this host's prompts, and so cannot be checked
        return any(sent and start.startswith(sent) and (len(sent) == _COMPARED or sent == start) for sent in self._sent)

    def _usage(self, update: Json) -> ContextUsage:
        """The cost is the whole thread's, though the agent counts from zero after /clear and after some resumes."""
        usage: Json = {key: update[key] for key in ("used", "size") if update.get(key) is not None}
        earlier, cost = (self._state.thread.usage or {}).get("cost"), an_object(update.get("cost"))
        if (amount := a_number(cost.get("amount"))) is not None:
            before, total = self._state.recall(_COST_BEFORE) or 0, a_number(an_object(earlier).get("amount")) or 0
            if round(before + amount, 9) < round(total, 9):
                self._state.remember(_COST_BEFORE, before := total)
            usage["cost"] = cost | {"amount": before + amount}
        elif earlier:
            usage["cost"] = earlier
        return cast(ContextUsage, usage)


def _start_of(text: str) -> str:
    return " ".join(text[: 10 * _COMPARED].split())[:_COMPARED]
