"""What all threads share, and the parts that features play in a thread's life."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from attrs import define, field

from threadhost.acp.connection import AgentConnection
from threadhost.acp.launcher import Launcher
from threadhost.config import ConfigFile
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.thread import ToolCall, Turn
from threadhost.runtime.clients import Client
from threadhost.runtime.committer import Committer
from threadhost.tasks import Tasks

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor

PromptFilter = Callable[["ThreadActor", list[ContentBlock]], list[ContentBlock]]


class TurnObserver:
    """Takes part in every turn. Whatever one of these raises, the turn still ends."""

    async def before_turn(self, thread: "ThreadActor", turn: Turn) -> None:
        """The turn is running, and its agent has not been asked yet. An error fails it, and a cancel stops this."""

    async def after_turn(self, thread: "ThreadActor", turn: Turn) -> None:
        """The agent is done, however it ended, and the turn's end is not published yet. Skipped if the host stops."""

    def turn_ended(self, thread: "ThreadActor", turn: Turn) -> None:
        """Called for every turn that was started, even if the host stops."""


class FileAccess(Protocol):
    """The files of a thread's folder, as its editors have them."""

    async def read(self, thread: "ThreadActor", params: Json) -> Json: ...
    async def write(self, thread: "ThreadActor", params: Json) -> Json: ...


class EditorTools(Protocol):
    """The editors' tools. `update` is a tool_call, a tool_call_update, or a permission request's toolCall."""

    def extend_session(self, thread: "ThreadActor", connection: AgentConnection, setup: Json) -> None:
        """Add the tools' MCP server to the params of session/new, load, resume or fork."""

    def agent_notified(self, thread: "ThreadActor", method: str, params: Json) -> None:
        """A notification other than session/update, outside a replay."""

    def claim_call(self, thread: "ThreadActor", update: Json) -> str | None:
        """The id of an existing entry for a call that the agent mentions for the first time."""

    def call_updated(self, thread: "ThreadActor", update: Json, call: ToolCall) -> None:
        """The update has been merged into its entry."""

    def permission_asked(self, thread: "ThreadActor", update: Json, call: ToolCall) -> tuple[str, bool] | None:
        """For an editor's tool, its name and whether it only reads."""

    def permission_decided(self, thread: "ThreadActor", call: ToolCall, allowed: bool) -> None:
        """Called before the agent hears the answer to its own request."""

    def turn_stopping(self, thread: "ThreadActor") -> None:
        """A cancel has been sent, and the agent has yet to answer it."""

    def agent_gone(self, thread: "ThreadActor") -> None:
        """The agent was released, or died."""


@define(kw_only=True)
class Context:
    """The collaborators of every thread. `tasks` lasts as long as the host.

    `observers` and `prompt_filters` are called in order. A filter changes what the agent is sent, not what is stored.
    """

    tasks: Tasks
    committer: Committer
    config: ConfigFile
    launcher: Launcher
    files: FileAccess
    tools: EditorTools
    observers: list[TurnObserver] = field(factory=list)
    prompt_filters: list[PromptFilter] = field(factory=list)
    clients: list[Client] = field(factory=list)
    on_resting: list[Callable[[], None]] = field(factory=list)  # an actor has no turn to run

    def warn(self, message: str) -> None:
        for client in self.clients:
            client.warn(message)
