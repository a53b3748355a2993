"""What a transcript says, in terms that are the same for every agent."""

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


@frozen
class Output(BaseItem):
    entry: Text | ToolCall | Plan | Notice


@frozen
class Result(BaseItem):
    """The outcome of the earlier Output whose id is `call_id`."""

    call_id: str
    status: CallStatus
    content: list[CallContent]


@frozen
class End(BaseItem):
    status: TurnStatus = "completed"
    error: TurnError | None = None


Item = Prompt | Output | Result | End


def failure(item_id: str, at: float | None, message: str, acp_id: str = "") -> End:
    return End(item_id, at, "failed", TurnError(code="agentError", message=message), acp_id=acp_id)
