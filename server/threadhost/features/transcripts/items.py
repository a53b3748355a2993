"""What a transcript says, in terms that are the same for every agent."""

from typing import Literal

from attrs import field, frozen

from threadhost.model.content import CallContent, ContentBlock
from threadhost.model.thread import CallStatus, Notice, Plan, Text, ToolCall, TurnError, TurnStatus


@frozen
class BaseItem:
    """`id` is the same in every copy of the record. `acp_id` is what ACP calls the item, where that differs."""

    id: str
    at: float | None
    acp_id: str = field(default="", kw_only=True)
    via_adapter: bool = field(default=False, kw_only=True)
    """Whether an ACP adapter, ours or another's, may have written it, and not the agent's terminal program."""


@frozen
class Prompt(BaseItem):
    blocks: list[ContentBlock]
    place: str = ""
    """Where in the conversation it stands. A later prompt at the same place replaces it."""
    mid_turn: bool = False
    """Whether it was typed while the agent worked, and taken into that work."""
    command_id: str = ""
    """The same in each record of a command that is recorded more than once."""
    title: str = ""
    """A better name for a session than the prompt's first line."""


@frozen
class Output(BaseItem):
    entry: Text | ToolCall | Plan | Notice


@frozen
class Result(BaseItem):
    """The outcome of the earlier Output whose id is `call_id`."""

    call_id: str
    status: CallStatus
    content: list[CallContent]
    exit_code: int | None = None


@frozen
class End(BaseItem):
    status: TurnStatus = "completed"
    error: TurnError | None = None
    place: str = ""
    """What a rewind to just after this answer would name."""


@frozen
class Wake(BaseItem):
    """A message that the user did not type, after which the agent may go on by itself."""

    reason: str = ""


@frozen
class Rewind(BaseItem):
    """The agent went back to before the prompt at `place`, or if the thread knows of none, by so many `prompts`."""

    place: str = ""
    prompts: int = 0


@frozen
class QueueChange(BaseItem):
    """A prompt leaves the agent's queue to `start` a turn, when the running turn comes to `take` it, or by a `drop`."""

    action: Literal["add", "start", "take", "drop", "clear"]
    text: str


Item = Prompt | Output | Result | End | Wake | Rewind | QueueChange


def failure(item_id: str, at: float | None, message: str, acp_id: str = "") -> End:
    return End(item_id, at, "failed", TurnError(code="agentError", message=message), acp_id=acp_id)
