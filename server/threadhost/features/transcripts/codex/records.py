"""Codex's records as items.

Codex writes each item twice: as an event, and as a `response_item`, which is what the model sees. Only the events are
free of injected context, and only they show the calls made inside a script, so only they are read.
"""

import re
import shlex
from collections.abc import Iterator

from threadhost.features.transcripts.items import End, Item, Output, Prompt, failure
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
from threadhost.model.content import CallContent, ContentBlock, text_block
from threadhost.model.state import COMPACTED
from threadhost.model.thread import CallStatus, Notice, Plan, Text, ToolCall

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
# Codex's editor extensions put what is open and selected before this heading.
_REQUEST_HEADING = "## My request for Codex:"
_REWOUND = Notice(code="rewound", text="The session was taken back to an earlier turn, and the agent forgot the rest.")


def parse(record: Json) -> Iterator[Item]:
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    if record.get("type") == "event_msg" and payload.get("type") == "item_completed":
        item = an_object(payload.get("item"))
        yield from _completed(string(item.get("id")) or content_id(record), at, item)
    elif record.get("type") == "session_meta" and payload.get("history_base") and not payload.get("forked_from_id"):
        yield Output(content_id(at, payload["history_base"]), at, _REWOUND)
    else:
        yield from plans_and_ends(record)


def plans_and_ends(record: Json) -> Iterator[Item]:
    """The records that both of Codex's formats have."""
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    kind = payload.get("type")
    if kind == "function_call" and payload.get("name") == "update_plan":
        steps = an_object(parsed(payload.get("arguments"))).get("plan")
        yield Output(string(payload.get("call_id")) or content_id(record), at, Plan(items=plan_items(steps, "step")))
    elif kind in ("task_complete", "turn_complete", "turn_aborted"):
        end_id = f"{string(payload.get('turn_id')) or content_id(record)}/end"
        if message := string(an_object(payload.get("error")).get("message")):
            yield failure(end_id, at, message)
        else:
            yield End(end_id, at, "cancelled" if kind == "turn_aborted" else "completed")


def _completed(item_id: str, at: float | None, item: Json) -> Iterator[Item]:
    kind = item.get("type")
    if kind == "UserMessage":
        if blocks := [block for part in objects(item.get("content")) if (block := prompt_block(part))]:
            yield Prompt(item_id, at, blocks)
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


def prompt_block(part: Json) -> ContentBlock | None:
    if (text := string(part.get("text"))).strip():
        if text.startswith("# Context from my IDE setup") and _REQUEST_HEADING in text:
            text = text.partition(_REQUEST_HEADING)[2].strip()
        return text_block(text)
    if found := _DATA_URL.match(url := string(part.get("image_url"))):
        return {"type": "image", "data": url[found.end() :], "mimeType": found[1]}
    if path := string(part.get("path")):
        uri = f"file://{path}" if path.startswith("/") else path
        return {"type": "resource_link", "uri": uri, "name": string(part.get("name")) or path.rpartition("/")[2]}
    return None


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
        return ToolCall(title=command, tool_kind="execute", status=status, input={"command": command}, content=output)
    if kind == "FileChange":
        changes = an_object(item.get("changes"))
        return ToolCall(
            title=f"Edit {', '.join(changes)}",
            tool_kind="edit",
            status=status,
            content=[one for path, change in changes.items() for one in _diffs(path, an_object(change))],
            locations=[{"path": path} for path in changes],
        )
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


def _diffs(path: str, change: Json) -> list[CallContent]:
    content = string(change.get("content"))
    if change.get("type") == "add":
        return [diff(path, None, content)]
    if change.get("type") == "delete":
        return [diff(path, content, "")]
    hunks = re.split(r"(?m)^@@.*\n", string(change.get("unified_diff")))[1:]
    return [diff(path, _side(hunk, "-"), _side(hunk, "+")) for hunk in hunks]


def _side(hunk: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.split("\n") if line.startswith((" ", sign)))
