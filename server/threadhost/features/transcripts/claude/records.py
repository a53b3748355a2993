"""Claude's records as items. A record holds one block of a message; the blocks of a message share its id."""

import re
from collections.abc import Iterator

from attrs import evolve

from threadhost.features.transcripts.items import End, Item, Output, Prompt, Result, failure
from threadhost.features.transcripts.values import (
    clipped,
    content_id,
    diff,
    moment,
    plan_items,
    shown,
    string,
    text_of,
)
from threadhost.jsonvalues import Json, an_object, objects
from threadhost.model.content import CallContent, ContentBlock, text_block
from threadhost.model.state import COMPACTED
from threadhost.model.thread import Notice, Plan, Text, ToolCall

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
_INJECTED_TAGS = ("system-reminder", "local-command-caveat", "task-notification", "ide_opened_file", "ide_selection")
_OUTPUT_TAGS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_OPENING_TAG = re.compile(r"\s*<([\w-]+)>")
_LAST_STOP_REASONS = ("end_turn", "stop_sequence", "refusal")


def parse(record: Json) -> Iterator[Item]:
    items = _items(record)
    return (evolve(item, via_adapter=True) for item in items) if record.get("entrypoint") == "sdk-ts" else items


def _items(record: Json) -> Iterator[Item]:
    if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
        return
    kind, subtype = record.get("type"), record.get("subtype")
    if kind not in ("user", "assistant", "system", "attachment"):
        return
    uuid, at = string(record.get("uuid")) or content_id(record), moment(record.get("timestamp"))
    attachment = an_object(record.get("attachment"))
    if kind == "assistant":
        yield from _assistant(uuid, at, record)
    elif kind == "user" and _by_a_person(record):
        yield from _user(uuid, at, an_object(record.get("message")).get("content"))
    elif attachment.get("type") == "queued_command" and _by_a_person(attachment):
        # What the user typed while the agent was working is recorded only here.
        yield from _user(uuid, at, attachment.get("prompt"))
    elif subtype == "local_command":
        yield from _user(uuid, at, record.get("content"))
    elif subtype == "compact_boundary":
        yield Output(uuid, at, COMPACTED)
    elif subtype == "turn_duration":
        yield End(uuid, at)


def _by_a_person(record: Json) -> bool:
    return an_object(record.get("origin")).get("kind") in (None, "human") and not record.get("isMeta")


def _blocks(content: object) -> list[Json]:
    return [dict(text_block(content))] if isinstance(content, str) else objects(content)


def _user(uuid: str, at: float | None, content: object) -> Iterator[Item]:
    prompt: list[ContentBlock] = []
    for number, block in enumerate(_blocks(content)):
        text, source = _without_injected(string(block.get("text"))), an_object(block.get("source"))
        if block.get("type") == "tool_result":
            call, output = string(block.get("tool_use_id")), shown(_without_reminder(text_of(block.get("content"))))
            yield Result(f"{uuid}/{number}", at, call, "failed" if block.get("is_error") else "completed", output)
        elif block.get("type") == "image" and string(source.get("data")):
            prompt.append({"type": "image", "data": source["data"], "mimeType": string(source.get("media_type"))})
        elif text.startswith("[Request interrupted by user"):
            yield End(f"{uuid}/{number}", at, "cancelled")
        elif _opening_tag(text) in _OUTPUT_TAGS:
            if output_text := "\n".join(filter(None, (_tagged(text, tag) for tag in _OUTPUT_TAGS))):
                yield Output(f"{uuid}/{number}", at, Notice(code="commandOutput", text=clipped(output_text)))
            if _opening_tag(text).startswith("local-command"):
                yield End(f"{uuid}/{number}/end", at)
        elif text.strip():
            prompt.append(text_block(_as_typed(text)))
    if prompt:
        yield Prompt(uuid, at, prompt)


def _opening_tag(text: str) -> str:
    found = _OPENING_TAG.match(text)
    return found[1] if found else ""


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _without_injected(text: str) -> str:
    """Only whole elements at the start count, so a user who quotes such a tag keeps it."""
    start = 0
    while (found := _OPENING_TAG.match(text, start)) and found[1] in _INJECTED_TAGS:
        closing = f"</{found[1]}>"
        if (end := text.find(closing, start)) < 0:
            break
        start = end + len(closing)
    return text[start:].lstrip() if start else text


def _without_reminder(output: str) -> str:
    if output.rstrip().endswith("</system-reminder>") and "<system-reminder>" in output:
        return output.rpartition("<system-reminder>")[0].rstrip()
    return output


def _as_typed(text: str) -> str:
    tag = _opening_tag(text)
    if tag in ("command-name", "command-message") and (name := _tagged(text, "command-name")):
        return f"{name} {_tagged(text, 'command-args')}".strip()
    return f"!{_tagged(text, tag)}" if tag == "bash-input" else text


def _assistant(uuid: str, at: float | None, record: Json) -> Iterator[Item]:
    message = an_object(record.get("message"))
    message_id, blocks = string(message.get("id")), _blocks(message.get("content"))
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
        yield End(f"{uuid}/end", at, acp_id=message_id)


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
