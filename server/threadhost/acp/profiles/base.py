"""How an agent with no known quirks is treated."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from threadhost.acp.signals import Signal
from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.thread import Job, ToolCall
from threadhost.platform.descendants import Descendant

TOOL_SERVER = "editor"
_QUALIFIED_NAME = re.compile(rf"(?:mcp_+)?{TOOL_SERVER}(?:__?|: |[./])([\w-]+)")


def vendor_meta(message: Json, vendor: str) -> Json:
    return an_object(an_object(message.get("_meta")).get(vendor))


class Profile:
    """An agent's quirks. These defaults are those of an agent that keeps to ACP."""

    name = "plain"
    # Seconds of quiet after an answer or a load, for agents whose last updates trail their reply.
    settle = 0.15
    # Whether a cancel that comes right behind its prompt has to be repeated.
    misses_early_cancel = False
    # The key in an MCP call's `_meta` that holds its ACP toolCallId.
    call_id_key: str | None = None
    # Whether it acts on MCP's tools/list_changed.
    relists_tools = True
    # Whether it can tell "Resource not found" from other errors. If not, it could never create a file.
    understands_missing_file = True
    # Whether a command that is running as its turn ends goes on, and is reported later.
    leaves_commands_running = False
    # Seconds of rest after which it may go on by itself with the same work.
    loop_gap = 0.0
    # The request that keeps it from going on by itself after a cancel.
    pause_request: tuple[str, Json] | None = None
    # The first version that can fork a session at a message.
    forks_at_message_since: tuple[int, ...] | None = None
    # The start of a text chunk that only names the agent's new mode.
    mode_marker: str | None = None

    def login(self, command: list[str]) -> list[str] | None:
        """What a person runs to log in, given the command that starts the agent."""
        return None

    def automatic_login(self, env: Mapping[str, str]) -> str | None:
        """An auth method that needs no person, to try when the agent asks for a login."""
        return None

    def signals(self, method: str, params: Json) -> Iterable[Signal]:
        """What a notification other than a chunk says of the agent's state."""
        return ()

    def runs_job(self, job: Job, process: Descendant) -> bool:
        """Whether that process is a background job's."""
        return False

    def refusal_ends_turn(self, call: ToolCall, option_id: str) -> bool:
        """Whether the agent stops at this refusal, rather than telling its model."""
        return False

    # Client tools

    def session_meta(self, read_only_tools: list[str]) -> Json:
        """Added to the `_meta` of a new or loaded session."""
        return {}

    def tool_meta(self) -> Json:
        """The `_meta` of each tool in MCP's list."""
        return {}

    def client_tool(self, update: Json) -> str | None:
        """The client tool that a call's first update names. A later title may be the model's own words."""
        if update.get("kind") not in (None, "other", "read"):
            return None
        found = _QUALIFIED_NAME.fullmatch(a_string(update.get("name")) or a_string(update.get("title")) or "")
        return found[1] if found else None

    def tool_asked_for(self, request: Json, announced: str | None) -> str | None:
        """The client tool that a permission request is for. It may be allowed unseen, so this must be no guess."""
        return announced

    def tool_arguments(self, update: Json) -> Any:
        """A client tool's input so far, if this update or permission request shows it."""
        arguments = update.get("rawInput")
        # Until a call runs, {} stands for input yet to come. OpenCode even asks for permission with it.
        return None if arguments == {} and update.get("status") in (None, "pending") else arguments

    def completed_inputs(self, method: str, params: Json) -> list[tuple[str, str, Json]]:
        """The id, tool and arguments of each client tool call that a notification of the agent's own completes."""
        return []
