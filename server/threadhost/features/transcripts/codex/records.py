"""Codex's records as items.

Codex writes each item twice: as an event, and as a `response_item`, which is what the model sees. Only the events are
free of injected context, and only they show the calls made inside a script, so only they are read.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from threadhost.features.transcripts.codex.prompts import user_message
from threadhost.features.transcripts.items import End, Item, Output, Rewind, failure
from threadhost.features.transcripts.values import (
    clipped,
    content_id,
    diff,
    moment,
    parsed,
    plan_items,
    shown,
    string,
    strings,
    text_of,
)
from threadhost.jsonvalues import Json, an_object, objects
from threadhost.model.content import CallContent
from threadhost.model.state import COMPACTED
from threadhost.model.thread import CallStatus, Plan, Text, ToolCall


def parse(record: Json) -> Iterator[Item]:
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    if record.get("type") == "event_msg" and payload.get("type") == "item_completed":
        item = an_object(payload.get("item"))
        yield from completed(string(item.get("id")) or content_id(record), at, item)
    elif record.get("type") == "session_meta" and payload.get("history_base") and not payload.get("forked_from_id"):
        yield Rewind(content_id(at, payload["history_base"]), at, prompts=1)
    else:
        yield from shared_items(record)


def shared_items(record: Json) -> Iterator[Item]:
    """The records that both of Codex's formats have."""
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    kind = payload.get("type")
    if kind == "function_call" and payload.get("name") == "update_plan":
        steps = an_object(parsed(payload.get("arguments"))).get("plan")
        yield Output(string(payload.get("call_id")) or content_id(record), at, Plan(items=plan_items(steps, "step")))
    elif kind == "thread_rolled_back" and isinstance(count := payload.get("num_turns"), int):
        yield Rewind(content_id(at, payload), at, prompts=count)
    elif kind in ("task_complete", "turn_complete", "turn_aborted"):
        end_id = f"{string(payload.get('turn_id')) or content_id(record)}/end"
        if message := string(an_object(payload.get("error")).get("message")):
            yield failure(end_id, at, message)
        else:
            yield End(end_id, at, "cancelled" if kind == "turn_aborted" else "completed")


def completed(item_id: str, at: float | None, item: Json) -> Iterator[Item]:
    kind = item.get("type")
    if kind == "UserMessage":
        yield from user_message(item_id, at, objects(item.get("content")))
    elif kind in ("AgentMessage", "Plan"):
        if text := string(item.get("text")) or text_of(item.get("content")):
            yield Output(f"{item_id}/text", at, Text(text=text), acp_id=item_id)
    elif kind == "Reasoning":
        if text := "\n\n".join(strings(item.get("summary_text")) or strings(item.get("raw_content"))):
            yield Output(f"{item_id}/text", at, Text(kind="thought", text=text), acp_id=item_id)
    elif kind == "ContextCompaction":
        yield Output(item_id, at, COMPACTED)
    elif call := _call(item):
        yield Output(item_id, at, call)


def command_line(command: object) -> str:
    """Without the shell that Codex wraps it in."""
    words = strings(command)
    if len(words) == 3 and words[1] in ("-c", "-lc"):
        return words[2]
    return shlex.join(words) or string(command)


def _call(item: Json) -> ToolCall | None:
    kind = item.get("type")
    status: CallStatus = "failed" if item.get("status") in ("failed", "declined") else "completed"
    if kind == "CommandExecution":
        command, output = clipped(command_line(item.get("command"))), shown(string(item.get("aggregated_output")))
        code = item.get("exit_code") if isinstance(item.get("exit_code"), int) else None
        return ToolCall(
            title=command,
            tool_kind="execute",
            status="failed" if code else status,
            input={"command": command},
            output=None if code is None else {"exit_code": code},
            content=output,
        )
    if kind == "FileChange":
        changes = an_object(item.get("changes"))
        return edit({path: _diffs(path, an_object(change)) for path, change in changes.items()}, status)
    if kind in ("McpToolCall", "DynamicToolCall", "CollabAgentToolCall"):
        name = string(item.get("tool"))
        output_text = text_of(an_object(item.get("result")).get("content") or item.get("content_items"))
        return ToolCall(
            title=": ".join(filter(None, (string(item.get("server")), name))),
            name=name,
            status=status,
            input=clipped(item.get("arguments") or item.get("prompt")),
            content=shown(output_text or string(an_object(item.get("error")).get("message"))),
        )
    if kind in ("WebSearch", "Extension") and (query := string(item.get("query"))):
        return ToolCall(title=f"Search the web for {clipped(query)}", tool_kind="fetch", status=status)
    if kind == "ImageView":
        return ToolCall(title=f"View {string(item.get('path'))}", tool_kind="read", status=status)
    return None


def edit(diffs: dict[str, list[CallContent]], status: CallStatus, **more: Any) -> ToolCall:
    return ToolCall(
        title=f"Edit {', '.join(diffs)}",
        tool_kind="edit",
        status=status,
        content=[one for each in diffs.values() for one in each],
        locations=[{"path": path} for path in diffs],
        **more,
    )


def _diffs(path: str, change: Json) -> list[CallContent]:
    content = string(change.get("content"))
    if change.get("type") == "add":
        return [diff(path, None, content)]
    if change.get("type") == "delete":
        return [diff(path, content, "")]
    return hunk_diffs(path, string(change.get("unified_diff")).partition("@@")[2].partition("\n")[2])


def hunk_diffs(path: str, hunks: str) -> list[CallContent]:
    sides = ((_side(hunk, "-"), _side(hunk, "+")) for hunk in re.split(r"(?m)^@@.*\n", hunks))
    return [diff(path, old, new) for old, new in sides if old != new]


def _side(hunk: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line.startswith((" ", sign)))
