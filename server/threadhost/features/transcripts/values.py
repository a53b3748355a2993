"""Taking values out of records. The formats are unpublished, so a field of the wrong type counts as missing."""

import hashlib
from datetime import datetime
from typing import Any

from threadhost import jsontext
from threadhost.features.transcripts.markup import without_terminal_codes
from threadhost.jsonvalues import Json, objects
from threadhost.model.content import CallContent, DiffContent, PlanItem, text_content

# The agent's file stays the full record of what a tool read and wrote; a thread shows this much of each string.
TOOL_CHARACTERS = 65_536
_TOOL_DEPTH = 32


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def strings(value: object) -> list[str]:
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def moment(value: object) -> float | None:
    try:
        return datetime.fromisoformat(string(value)).timestamp()
    except (ValueError, OverflowError):
        return None


def content_id(*parts: object) -> str:
    """An id for a record that has none of its own."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def parsed(text: object) -> Any:
    """The value of a JSON string, or the string itself if it is not JSON."""
    try:
        return jsontext.loads(string(text))
    except ValueError:
        return text


def clipped(value: Any, depth: int = _TOOL_DEPTH) -> Any:
    if isinstance(value, str) and len(value) > TOOL_CHARACTERS:
        return f"{value[:TOOL_CHARACTERS]}\n[{len(value) - TOOL_CHARACTERS} more characters in the agent's transcript]"
    if isinstance(value, dict):
        return {key: clipped(one, depth - 1) for key, one in value.items()} if depth else "…"
    if isinstance(value, list):
        return [clipped(one, depth - 1) for one in value] if depth else "…"
    return value


def text_of(content: object) -> str:
    """A string, or a list of blocks with a placeholder for each that is not text."""
    if isinstance(content, str):
        return content
    return "\n".join(string(block.get("text", f"[{string(block.get('type'))}]")) for block in objects(content))


def shown(text: str) -> list[CallContent]:
    """Text as the content of a tool call."""
    return [text_content(text)] if (text := clipped(without_terminal_codes(text))) else []


def diff(path: str, old: str | None, new: str) -> DiffContent:
    change: DiffContent = {"type": "diff", "path": path, "newText": clipped(new)}
    return change if old is None else {**change, "oldText": clipped(old)}


def plan_items(steps: object, text_key: str) -> list[PlanItem]:
    return [
        {"content": string(step.get(text_key)), "priority": "medium", "status": _plan_status(step)}
        for step in objects(steps)
    ]


def _plan_status(step: Json) -> Any:
    return string(step.get("status")) or "pending"
