"""What an agent says of its own state, outside standard ACP. A profile reads these from the vendor's messages."""

from attrs import frozen

from threadhost.model.thread import Job, Retry


@frozen
class Working:
    """The agent has begun to work, or has come to rest, whether or not it has a prompt."""

    at_work: bool


@frozen
class JobList:
    """All the background jobs that the agent now has."""

    jobs: list[Job]


@frozen
class SessionMoved:
    """The id under which the agent now saves the conversation."""

    session_id: str


@frozen
class FailureFollows:
    """The agent's next text is an error, not an answer. `kind` is its own word for the error."""

    kind: str = ""


@frozen
class LimitReached:
    """A usage limit has been reached. It resets at that time, if that is known."""

    resets_at: float | None


@frozen
class McpStates:
    """The state of each of the agent's MCP servers, in its own words."""

    states: dict[str, str]


Signal = McpStates | Working | JobList | Retry | SessionMoved | FailureFollows | LimitReached
