"""A whole thread as one document."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from threadhost.codec import WIRE
from threadhost.jsonvalues import Json
from threadhost.model.prompts import OWN_TURN
from threadhost.model.thread import (
    Entry,
    Media,
    Notice,
    Permission,
    Plan,
    Question,
    Steer,
    Text,
    Thread,
    ToolCall,
    Turn,
)

Format = Literal["markdown", "json"]
History = Iterable[tuple[Turn, Sequence[Entry]]]

_MARKUP = re.compile(r"[\\`*_\[\]<>&#~|]")
_FENCE = re.compile(r"^( {0,3})(`{3,}(?!.*`)|~{3,})(.*)$", re.MULTILINE)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def export(thread: Thread, history: History, format: Format) -> str:
    if format == "json":
        return _json(thread, history)
    # The document is often printed, and a terminal would obey these.
    return _CONTROLS.sub("\ufffd", "\n\n".join(filter(None, _markdown(thread, history))).replace("\r\n", "\n")) + "\n"


def _json(thread: Thread, history: History) -> str:
    turns: list[Json] = []
    entries: list[Json] = []
    for turn, own in history:
        turns.append(WIRE.dump(turn))
        entries += map(WIRE.dump, own)
    return json.dumps({"thread": WIRE.dump(thread), "turns": turns, "entries": entries}, ensure_ascii=False) + "\n"


def _markdown(thread: Thread, history: History) -> Iterator[str]:
    yield f"# {plain(thread.title) or 'Untitled thread'}"
    facts = {
        "Thread": thread.id,
        "Agent": thread.agent,
        "Folder": thread.cwd,
        "Branch": thread.worktree and thread.worktree.branch,
        "Forked from": thread.forked_from and thread.forked_from.thread_id,
        "Created": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(thread.created_at)),
    }
    yield "\n".join(f"- {name}: {plain(value)}" for name, value in facts.items() if value)
    for turn, entries in history:
        yield f"## Turn {turn.index + 1}"
        yield quoted("\n\n".join(map(_block, turn.prompt))) if turn.prompt else f"*{OWN_TURN}*"
        yield from (quoted(_entry(entry)) if entry.parent_id else _entry(entry) for entry in entries)
        if turn.status != "completed":
            yield f"**Turn {turn.status}**" + (f": {plain(turn.error.message)}" if turn.error else "")


def _entry(entry: Entry) -> str:
    match entry:
        case Text(kind="thought"):
            return quoted(f"*Thinking*\n\n{entry.text}")
        case Text():
            return _with_fences_closed(entry.text)
        case Media():
            return _block(entry.content)
        case ToolCall():
            shown = [_tool_content(item) for item in entry.content]
            if not shown and isinstance(entry.output, str) and entry.output:
                shown = [fenced(entry.output)]
            return "\n\n".join(filter(None, [f"**Tool** ({entry.status}): {plain(entry.title)}", *shown]))
        case Permission():
            chosen = (option.get("name") for option in entry.options if option.get("optionId") == entry.option_id)
            return f"**Approval** ({plain(str(next(chosen, entry.status)))}): {plain(entry.title)}"
        case Question():
            return f"**Question** ({entry.action or entry.status}): {plain(entry.message)}"
        case Plan():
            return "\n".join(
                f"- [{'x' if item.get('status') == 'completed' else ' '}] {plain(str(item.get('content', '')))}"
                for item in entry.items
            )
        case Steer():
            return quoted("\n\n".join(map(_block, entry.prompt)))
        case Notice():
            return f"**Notice**: {plain(entry.text)}"


def _tool_content(item: Mapping[str, Any]) -> str:
    match item:
        case {"type": "content", "content": {"type": "text", "text": str(text)}}:
            return fenced(text)
        case {"type": "content", "content": dict(block)}:
            return _block(block)
        case {"type": "diff", "path": str(path), "newText": str(new)}:
            return f"{plain(path)}\n\n{fenced(_replacement(str(item.get('oldText') or ''), new), 'diff')}"
    return ""


def _replacement(old_text: str, new_text: str) -> str:
    """The lines from the first that differs to the last."""
    old, new = old_text.splitlines(), new_text.splitlines()
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    return "\n".join([*(f"-{line}" for line in old[same:]), *(f"+{line}" for line in new[same:])])


def _block(block: Mapping[str, Any]) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return _with_fences_closed(text)
        case {"type": "resource", "resource": {"uri": str(uri), "text": str(text)}}:
            return f"Attached: {plain(uri)}\n\n{fenced(text)}"
        case {"resource": {"uri": str(uri)}} | {"type": "resource_link", "uri": str(uri)}:
            return f"Attached: {plain(uri)}"
    return f"({plain(str(block.get('type')))})"


def plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _with_fences_closed(text: str) -> str:
    """An answer that was cut off inside a code block would otherwise swallow the rest of the document."""
    indent = opening = ""
    for spaces, fence, rest in _FENCE.findall(text):
        if not opening:
            indent, opening = spaces, fence
        elif fence.startswith(opening) and not rest.strip():
            opening = ""
    return f"{text}\n{indent}{opening}" if opening else text


def fenced(text: str, language: str = "") -> str:
    fence = "`" * (1 + max(map(len, re.findall("`{3,}", text)), default=2))
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())
