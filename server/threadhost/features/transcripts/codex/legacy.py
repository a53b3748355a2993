"""Rollouts whose `history_mode` is not `paginated`. Their messages have no ids, and their calls are not events."""

import re
from collections.abc import Iterator

from threadhost.features.transcripts.codex.prompts import user_message
from threadhost.features.transcripts.codex.records import command_line, completed, edit, hunk_diffs, shared_items
from threadhost.features.transcripts.items import Item, Output, Result
from threadhost.features.transcripts.values import (
    clipped,
    content_id,
    diff,
    moment,
    parsed,
    shown,
    string,
    strings,
    text_of,
)
from threadhost.jsonvalues import Json, an_object
from threadhost.model.content import CallContent
from threadhost.model.state import COMPACTED
from threadhost.model.thread import CallStatus, Text, ToolCall

# What Codex tells the model before a command's output.
_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Wall time:|Exit code:|Process |Original token count:|Total output lines:).*\n){1,6}Output:\n?"
)
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,10})$")
_FAILURE = re.compile(
    r"\w+ (?:verification )?failed\b|failed (?:to parse|in sandbox)|execution error:|unsupported call:"
    r"|(?:exec command|patch) rejected"
)
_ABORTED = re.compile(r"(?:Wall time:.*\n)?aborted(?: by user|$)")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n")


def parse(record: Json) -> Iterator[Item]:
    payload, at = an_object(record.get("payload")), moment(record.get("timestamp"))
    kind, call_id = payload.get("type"), string(payload.get("call_id"))
    if kind == "user_message":
        parts: list[Json] = [{"text": payload.get("message")}]
        parts += [{"image_url": url} for url in strings(payload.get("images"))]
        parts += [{"path": path} for path in strings(payload.get("local_images"))]
        yield from user_message(content_id(at, payload), at, parts)
    elif kind == "agent_message" and (text := string(payload.get("message"))):
        yield Output(content_id(at, payload), at, Text(text=text))
    elif kind == "agent_reasoning" and (text := string(payload.get("text"))):
        yield Output(content_id(at, payload), at, Text(kind="thought", text=text))
    elif kind == "context_compacted":
        yield Output(content_id(at, payload), at, COMPACTED)
    elif kind in ("function_call", "custom_tool_call") and payload.get("name") != "update_plan":
        yield Output(call_id or content_id(at, payload), at, _call(payload))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield _result(call_id, at, text_of(payload.get("output")))
    elif kind in ("web_search_call", "tool_search_call", "image_generation_call"):
        yield Output(string(payload.get("id")) or content_id(at, payload), at, _built_in_call(payload))
    elif kind == "item_completed" and (item := an_object(payload.get("item"))).get("type") == "Plan":
        yield from completed(string(item.get("id")) or content_id(at, payload), at, item)
    else:
        yield from shared_items(record)


def _call(payload: Json) -> ToolCall:
    name, whole = string(payload.get("name")), parsed(payload.get("arguments") or payload.get("input"))
    arguments = clipped(whole)
    if name == "apply_patch" and (changes := _patched(string(whole) or string(an_object(whole).get("input")))):
        return edit(changes, "running", name=name, input=arguments)
    command = command_line(an_object(arguments).get("cmd") or an_object(arguments).get("command"))
    kind = "execute" if command else "edit" if name == "apply_patch" else "other"
    return ToolCall(title=command or name, name=name, tool_kind=kind, status="running", input=arguments)


def _patched(patch: str) -> dict[str, list[CallContent]]:
    """The diffs by path. A patch does not say what a file that it deletes held."""
    parts = _PATCHED_FILE.split(patch)[1:]
    return {
        path: [diff(path, None, "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith("+")))]
        if action == "Add"
        else hunk_diffs(path, body)
        for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }


def _built_in_call(payload: Json) -> ToolCall:
    """A call of the model's own, which is recorded when it has ended."""
    status: CallStatus = "failed" if payload.get("status") == "failed" else "completed"
    if (kind := payload["type"]) != "web_search_call":
        name, given = kind.removesuffix("_call"), payload.get("arguments") or payload.get("revised_prompt")
        return ToolCall(title=name, name=name, status=status, input=clipped(given))
    action = an_object(payload.get("action"))
    url, query = string(action.get("url")), string(action.get("query"))
    title = f"Open {url}" if url else f"Search the web for {query}" if query else "Search the web"
    return ToolCall(title=clipped(title), tool_kind="fetch", status=status)


def _result(call_id: str, at: float | None, output: str) -> Result:
    """No field says how a call ended: it is in the text that the model gets."""
    wrapped, code = an_object(parsed(output)), None
    status: CallStatus = "completed"
    if isinstance(wrapped.get("output"), str):
        output, code = wrapped["output"], an_object(wrapped.get("metadata")).get("exit_code")
    elif header := _HEADER.match(output):
        output, code = output[header.end() :], int(said[1]) if (said := _EXIT_CODE.search(header[0])) else None
    else:
        status = "failed" if _FAILURE.match(output) else "cancelled" if _ABORTED.match(output) else status
    code = code if isinstance(code, int) else None
    return Result(f"{call_id}/result", at, call_id, "failed" if code else status, shown(output), exit_code=code)
