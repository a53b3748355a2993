"""Events for Helix, as the bytes of their frames."""

import re
import time
from collections.abc import Iterable

from threadhost import jsontext
from threadhost.frontends.helix import markdown
from threadhost.jsonvalues import Json
from threadhost.model.thread import Thread, Turn

# Helix rebuilds the container, or discards the thread, when an error holds one of these. Agents' own errors do, and
# the host recovers from all of them.
_TRIGGER_PHRASES = {
    "Session not found": "The session is missing",
    "Claude Agent process exited": "The agent's process ended",
    "no rollout found for thread id": "no saved session for",
    "no thread found with ID": "no saved session for",
}
_TRIGGER_PHRASE = re.compile("|".join(_TRIGGER_PHRASES))
_USAGE = {
    "totalTokens": "total_tokens",
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "thoughtTokens": "thought_tokens",
    "cachedReadTokens": "cached_read_tokens",
    "cachedWriteTokens": "cached_write_tokens",
}


def agent_ready(agent: str, thread_id: str | None, active: Iterable[tuple[str, Turn]]) -> bytes:
    turns = [{"request_id": request_id, "state": turn.status} for request_id, turn in active]
    return _frame("agent_ready", agent_name=agent, thread_id=thread_id, active_turns=turns)


def thread_created(thread_id: str, request_id: str) -> bytes:
    return _frame("thread_created", acp_thread_id=thread_id, request_id=request_id)


def user_created_thread(thread: Thread) -> bytes:
    return _frame("user_created_thread", acp_thread_id=thread.id, title=thread.title)


def title_changed(thread: Thread) -> bytes:
    return _frame("thread_title_changed", acp_thread_id=thread.id, title=thread.title)


def user_message(thread_id: str, turn: Turn, request_id: str) -> bytes:
    return message(thread_id, request_id, _prompt_id(turn), markdown.Shown(markdown.prompt(turn.prompt)), role="user")


def message(thread_id: str, request_id: str, message_id: str, shown: markdown.Shown, role: str = "assistant") -> bytes:
    return _frame(
        "message_added",
        acp_thread_id=thread_id,
        message_id=message_id,
        request_id=request_id,
        role=role,
        content=shown.content,
        entry_type="tool_call" if shown.tool_status else "text",
        tool_name=shown.tool_name,
        tool_status=shown.tool_status,
        timestamp=int(time.time()),
    )


def ending(thread: Thread, turn: Turn, request_id: str, last_message_id: str | None) -> bytes:
    if turn.status in ("failed", "interrupted"):
        return error(request_id, turn.error.message if turn.error else f"The turn was {turn.status}")
    counts = {name: count for key, name in _USAGE.items() if isinstance(count := (turn.usage or {}).get(key), int)}
    return _frame(
        "message_completed",
        acp_thread_id=thread.id,
        message_id=last_message_id or _prompt_id(turn),
        request_id=request_id,
        agent_name=thread.agent,
        **({"usage": counts} if counts else {}),
    )


def error(request_id: str, reason: str) -> bytes:
    return _frame("chat_response_error", request_id=request_id, error=_without_trigger_phrases(reason))


def turn_cancelled(request_id: str, cancelled: bool) -> bytes:
    return _frame("turn_cancelled", request_id=request_id, status="cancelled" if cancelled else "noop")


def thread_missing(thread_id: str, request_id: str | None) -> bytes:
    """In these words Helix discards the thread and starts another."""
    uri = jsontext.dumps({"uri": thread_id}).decode()
    return thread_load_error(thread_id, request_id, f"Resource not found: {thread_id}: {uri}")


def thread_load_error(thread_id: str, request_id: str | None, reason: str) -> bytes:
    text = f"Failed to load thread: {_without_trigger_phrases(reason)}"
    return _frame("thread_load_error", acp_thread_id=thread_id, request_id=request_id or "", error=text)


def ui_state(query_id: str, shown: Thread | None, entry_count: int, mcp_servers: Json) -> bytes:
    models = (
        option.get("currentValue") for option in (shown.options if shown else []) if option.get("category") == "model"
    )
    return _frame(
        "ui_state_response",
        query_id=query_id,
        active_view="agent_thread" if shown else "history",
        thread_id=shown.id if shown else None,
        entry_count=entry_count,
        mcp_servers=mcp_servers,
        active_model=next(models, None),
    )


def _prompt_id(turn: Turn) -> str:
    return f"prompt-{turn.index}"


def _without_trigger_phrases(reason: str) -> str:
    return _TRIGGER_PHRASE.sub(lambda found: _TRIGGER_PHRASES[found[0]], reason)


def _frame(event: str, **data: object) -> bytes:
    return jsontext.dumps({"event_type": event, "data": data})
