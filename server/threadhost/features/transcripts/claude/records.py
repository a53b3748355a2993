"""Claude's records as items. A record holds one block of a message; the blocks of a message share its id."""

from collections.abc import Iterator

from attrs import evolve

from threadhost.features.transcripts.claude.prompts import blocks_of, queue_change, user_items
from threadhost.features.transcripts.items import End, Item, Output, Prompt, Rewind, failure
from threadhost.features.transcripts.values import (
    clipped,
    content_id,
    diff,
    moment,
    plan_items,
    string,
    text_of,
)
from threadhost.jsonvalues import Json, an_object, objects
from threadhost.model.content import CallContent
from threadhost.model.state import COMPACTED
from threadhost.model.thread import Plan, Text, ToolCall

# A tool's kind, and the field of its input that says the most about a call.
_TOOLS = {
    "Agent": ("think", "description"),
    "Bash": ("execute", "command"),
    "Edit": ("edit", "file_path"),
    "Glob": ("search", "pattern"),
    "Grep": ("search", "pattern"),
    "MultiEdit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Read": ("read", "file_path"),
    "Task": ("think", "description"),
    "WebFetch": ("fetch", "url"),
    "WebSearch": ("fetch", "query"),
    "Write": ("edit", "file_path"),
}
_LAST_STOP_REASONS = ("end_turn", "stop_sequence", "refusal")


def parse(record: Json) -> Iterator[Item]:
    items = _items(record)
    return (evolve(item, via_adapter=True) for item in items) if record.get("entrypoint") == "sdk-ts" else items


def _items(record: Json) -> Iterator[Item]:
    if record.get("isSidechain") or record.get("isCompactSummary"):
        return
    kind, subtype = record.get("type"), record.get("subtype")
    if kind == "queue-operation":
        yield from queue_change(record)
    if kind not in ("user", "assistant", "system", "attachment"):
        return
    uuid, at = string(record.get("uuid")) or content_id(record), moment(record.get("timestamp"))
    attachment = an_object(record.get("attachment"))
    if record.get("isMeta"):
        # After a rewind, the first record can be the one that Claude puts before a command.
        if kind == "user" and (place := string(record.get("parentUuid"))):
            yield Rewind(uuid, at, place)
    elif kind == "assistant":
        yield from _assistant(uuid, at, record)
    elif kind == "user":
        yield from user_items(uuid, at, an_object(record.get("message")).get("content"), record)
    elif attachment.get("type") == "queued_command" and not attachment.get("isMeta"):
        items = user_items(uuid, at, attachment.get("prompt"), attachment)
        yield from (evolve(item, mid_turn=True) for item in items if isinstance(item, Prompt))
    elif subtype == "local_command":
        yield from user_items(uuid, at, record.get("content"), {})
    elif subtype == "compact_boundary":
        yield Output(uuid, at, COMPACTED)
    elif subtype == "turn_duration":
        yield End(uuid, at)


def _assistant(uuid: str, at: float | None, record: Json) -> Iterator[Item]:
    message = an_object(record.get("message"))
    message_id, blocks = string(message.get("id")), blocks_of(message.get("content"))
    if record.get("isApiErrorMessage"):
        yield failure(uuid, at, text_of(blocks), message_id)
        return
    if message.get("model") == "<synthetic>" and text_of(blocks) == "No response requested.":
        return
    for number, block in enumerate(blocks):
        kind = block.get("type")
        if kind == "text" and (text := string(block.get("text"))):
            yield Output(f"{uuid}/{number}", at, Text(text=text), acp_id=message_id)
        elif kind == "thinking" and (text := string(block.get("thinking"))):
            yield Output(f"{uuid}/{number}", at, Text(kind="thought", text=text), acp_id=message_id)
        elif kind == "tool_use":
            call = _call(string(block.get("name")), an_object(block.get("input")))
            yield Output(string(block.get("id")) or f"{uuid}/{number}", at, call)
    # Each block repeats the stop reason, and a thought is never the last.
    if message.get("stop_reason") in _LAST_STOP_REASONS and any(block.get("type") == "text" for block in blocks):
        yield End(f"{uuid}/end", at, acp_id=message_id, place=uuid)


def _call(name: str, arguments: Json) -> ToolCall | Plan:
    if name == "TodoWrite":
        return Plan(items=plan_items(arguments.get("todos"), "content"))
    kind, field = _TOOLS.get(name, ("other", ""))
    subject = clipped(string(arguments.get(field)))
    return ToolCall(
        title=(subject if kind in ("execute", "think") else f"{name} {subject}".strip()) or name,
        name=name,
        tool_kind=kind,
        status="running",
        input=clipped(arguments),
        content=_diffs(name, subject, arguments),
        locations=[{"path": subject}] if subject and field.endswith("_path") else [],
    )


def _diffs(name: str, path: str, arguments: Json) -> list[CallContent]:
    if name == "Write":
        return [diff(path, None, string(arguments.get("content")))]
    edits = {"Edit": [arguments], "MultiEdit": objects(arguments.get("edits"))}.get(name, [])
    return [diff(path, string(edit.get("old_string")), string(edit.get("new_string"))) for edit in edits]
