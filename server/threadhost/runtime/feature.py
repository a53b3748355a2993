"""How tools, review, transcripts and search take part in a thread's life without the core knowing them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from threadhost.acp.connection import AgentConnection
from threadhost.model.thread import Json, Thread, ToolCall, Turn

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor


class Feature:
    """Every hook does nothing by default."""

    # Clients

    def thread_watched(self, thread: "ThreadActor", watched: bool) -> None:
        """The thread got its first subscriber, or lost its last."""

    def before_accept(self, thread: "ThreadActor") -> None:
        """A prompt is about to be queued. Raise a HostError to refuse it."""

    # Turns

    async def before_turn(self, thread: "ThreadActor", turn: Turn) -> None:
        """The turn is running, and its agent has not been asked yet. Raise a HostError to fail it."""

    def shape_prompt(self, thread: "ThreadActor", prompt: list[Json]) -> list[Json]:
        """What the agent is sent. The stored prompt stays as it was typed."""
        return prompt

    def turn_stopping(self, thread: "ThreadActor", turn: Turn) -> None:
        """A cancel has been sent, and the agent has yet to answer it."""

    async def after_turn(self, thread: "ThreadActor", turn: Turn) -> None:
        """The agent is done, however it ended, and the turn's end is not published yet. Skipped if the host stops."""

    def turn_ended(self, thread: "ThreadActor", turn: Turn) -> None:
        """Called for every turn that was started."""

    # The agent

    def capabilities(self) -> Json:
        """Added to ACP's clientCapabilities."""
        return {}

    def agent_requests(self) -> Mapping[str, Callable[["ThreadActor", Json], Any]]:
        """Handlers by ACP method. Each returns the result or an awaitable of it."""
        return {}

    def extend_session(self, thread: "ThreadActor", connection: AgentConnection, setup: Json) -> None:
        """Add to the params of session/new, load, resume or fork, such as to `mcpServers`."""

    def agent_notified(self, thread: "ThreadActor", method: str, params: Json) -> None:
        """A notification other than session/update, outside a replay."""

    def agent_gone(self, thread: "ThreadActor") -> None:
        """The agent was released, or died."""

    # Tool calls. `update` is a tool_call, a tool_call_update, or a permission request's toolCall.

    def claim_call(self, thread: "ThreadActor", update: Json) -> str | None:
        """The id of an existing entry for a call that the agent mentions for the first time."""
        return None

    def call_updated(self, thread: "ThreadActor", update: Json, call: ToolCall) -> None:
        """The update has been merged into its entry."""

    def permission_asked(self, thread: "ThreadActor", update: Json, call: ToolCall) -> tuple[str, bool] | None:
        """For a client tool, its name and whether it only reads."""
        return None

    def permission_decided(self, thread: "ThreadActor", call: ToolCall, allowed: bool) -> None:
        """Called before the agent hears the answer to its own request."""

    # The end

    async def thread_deleted(self, thread: Thread, memo: Json) -> None:
        """The thread is gone from the store, and its agent has ended."""

    async def close(self) -> None:
        """The host is stopping, and every thread has been closed."""
