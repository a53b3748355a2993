"""What each of our values looks like in ACP v1."""

import time
from datetime import UTC, datetime

from threadhost.jsonvalues import Json
from threadhost.model.content import CallContent, ConfigOption, ContentBlock, PlanItem
from threadhost.model.thread import Permission, Thread, ToolCall, Turn

TOOL_KINDS = {"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode"}
STOP_REASONS = {"max_tokens", "max_turn_requests", "refusal"}
CALL_STATUSES = {"running": "in_progress", "cancelled": "failed"}
# ACP requires a kind. This one, so that the key for a refusal can never choose an option that allows.
UNKNOWN_OPTION_KIND = "allow_once"
CHUNK_KINDS = {"message": "agent_message_chunk", "thought": "agent_thought_chunk"}
CHILD_MARK = "↳ "  # ACP v1 cannot nest one call in another
SWITCH = {"on": True, "off": False}
COUNTED_TOKENS = {"totalTokens", "inputTokens", "outputTokens"}


def chunk(kind: str, message_id: str, content: ContentBlock) -> Json:
    return {"sessionUpdate": kind, "messageId": message_id, "content": content}


def text_chunk(kind: str, message_id: str, text: str) -> Json:
    return {"sessionUpdate": kind, "messageId": message_id, "content": {"type": "text", "text": text}}


def host_message(message_id: str, text: str) -> Json:
    """The host's own words, as a quotation: older clients join it to the agent's text."""
    quoted = "\n".join(f"> {line}" for line in text.splitlines())
    return text_chunk("agent_message_chunk", message_id, f"\n\n{quoted}\n\n")


def showable(content: list[CallContent]) -> list[CallContent]:
    """Terminals and subagents are named by ids that mean nothing to our client."""
    return [item for item in content if item.get("type") in ("content", "diff")]


def call_fields(call: ToolCall) -> Json:
    fields = {
        "title": f"{CHILD_MARK}{call.title}" if call.parent_id else call.title,
        "name": call.name,
        "kind": call.tool_kind if call.tool_kind in TOOL_KINDS else "other",
        "status": CALL_STATUSES.get(call.status, call.status),
        "content": showable(call.content),
        "locations": call.locations,
        "rawInput": call.input,
        "rawOutput": call.output,
    }
    return {key: value for key, value in fields.items() if value is not None}


def call_update(call_id: str, **fields: object) -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": call_id, **fields}


def plan(items: list[PlanItem]) -> Json:
    return {"sessionUpdate": "plan", "entries": [{"priority": "medium", "status": "pending", **item} for item in items]}


def permission_request(entry: Permission) -> Json:
    call: Json = {"toolCallId": entry.tool_call_id, "title": entry.title}
    if content := showable(entry.content):
        call["content"] = content
    return {"toolCall": call, "options": [{"kind": UNKNOWN_OPTION_KIND, **option} for option in entry.options]}


def prompt_reply(turn: Turn | None) -> Json:
    """None stands for a turn whose session was closed first."""
    if turn is None or turn.status == "cancelled":
        reply: Json = {"stopReason": "cancelled"}
    else:
        reply = {"stopReason": turn.stop_reason if turn.stop_reason in STOP_REASONS else "end_turn"}
    if turn and turn.usage and turn.usage.keys() >= COUNTED_TOKENS:
        reply["usage"] = turn.usage
    return reply


def ending(turn: Turn) -> str | None:
    """What to say about a turn whose end no prompt response will report."""
    if turn.error:
        return f"The turn {'failed' if turn.status == 'failed' else 'was interrupted'}: {turn.error.message}"
    return "The turn was stopped." if turn.status == "cancelled" else None


def remarks(thread: Thread) -> dict[str, str | None]:
    """The parts of a thread's state that ACP has no update for, each as a sentence."""
    retry, hold, jobs = thread.retry, thread.hold, "; ".join(job.description for job in thread.background or ())
    resets = time.strftime("%a %H:%M", time.localtime(hold.retry_at)) if hold and hold.retry_at else None
    later = f" `/continue later` goes on when it resets, on {resets}." if resets else ""
    return {
        "retry": f"Attempt {retry.attempt} of {retry.max_attempts}" if retry and (retry.attempt or 0) > 1 else None,
        "jobs": f"In the background: {jobs} (`/jobs`)" if jobs else None,
        "hold": f"A usage limit holds this thread. `/continue` goes on now.{later} `/fork AGENT` hands it over."
        if hold
        else None,
    }


def config_options(thread: Thread, booleans: bool) -> list[ConfigOption]:
    """For a client that has no switches, each is a choice of On and Off."""
    return [_as_select(it) if it.get("type") == "boolean" and not booleans else it for it in thread.options]


def _as_select(switch: ConfigOption) -> ConfigOption:
    """The values carry the option's name, because Zed labels a picker with its value alone."""
    return {
        **switch,
        "type": "select",
        "currentValue": "on" if switch.get("currentValue") else "off",
        "options": [{"value": value, "name": f"{switch['name']} {value}"} for value in SWITCH],
    }


def option_value(thread: Thread, option_id: str, value: str | bool) -> str | bool:
    """The agent's own value for one that `config_options` offered."""
    is_switch = any(it["id"] == option_id and it.get("type") == "boolean" for it in thread.options)
    return SWITCH.get(value, value) if is_switch and isinstance(value, str) else value


def settings(thread: Thread, booleans: bool) -> Json:
    """The part that the replies to session/new, load and resume share."""
    reply: Json = {}
    if thread.modes and thread.mode:
        reply["modes"] = {"currentModeId": thread.mode, "availableModes": thread.modes}
    if options := config_options(thread, booleans):
        reply["configOptions"] = options
    return reply


def session_info(session_id: str, cwd: str, title: str, updated_at: float) -> Json:
    updated = datetime.fromtimestamp(updated_at, UTC).isoformat(timespec="milliseconds")
    return {"sessionId": session_id, "cwd": cwd, "title": title, "updatedAt": updated}


def thread_updates(thread: Thread, own_commands: list[Json], booleans: bool) -> dict[str, Json]:
    """The fields of each kind of update that describes a thread. Our commands hide the agent's of the same name."""
    taken = {command["name"] for command in own_commands}
    commands = [{"description": "", **command} for command in thread.commands if command["name"] not in taken]
    updates: dict[str, Json] = {"available_commands_update": {"availableCommands": own_commands + commands}}
    if thread.mode:
        updates["current_mode_update"] = {"currentModeId": thread.mode}
    if options := config_options(thread, booleans):
        updates["config_option_update"] = {"configOptions": options}
    if thread.title:
        updates["session_info_update"] = {"title": thread.title}
    if thread.usage and {"used", "size"} <= thread.usage.keys():
        updates["usage_update"] = dict(thread.usage)
    return updates
