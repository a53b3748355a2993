"""Prompts and entries as the Markdown that Helix stores and shows."""

import difflib

from attrs import frozen

from threadhost.frontends.helix.answers import asked_fields
from threadhost.model.content import ContentBlock
from threadhost.model.export import fenced, quoted
from threadhost.model.prompts import OWN_TURN
from threadhost.model.thread import Entry, Media, Notice, Permission, Plan, Question, Steer, Text, ToolCall

_STATUSES = {
    "pending": "Pending",
    "running": "In Progress",
    "completed": "Completed",
    "failed": "Failed",
    "cancelled": "Canceled",
}
# difflib is quadratic at worst, and this runs on the host's loop.
_MAX_DIFF_LINES = 2000


@frozen
class Shown:
    content: str
    tool_name: str = ""
    tool_status: str = ""


def entry(shown: Entry, approval: Permission | None = None) -> Shown | None:
    """None for an entry with nothing to show. An approval shows only in the status of its tool call."""
    if isinstance(shown, ToolCall):
        return _tool_call(shown, approval)
    content = _prose(shown)
    return Shown(content) if content else None


def prompt(blocks: list[ContentBlock]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks))) or ("(empty)" if blocks else f"({OWN_TURN})")


def _prose(shown: Entry) -> str:
    match shown:
        case Text(kind="thought", text=text):
            return text and f"<thinking>\n{text}\n</thinking>"
        case Text(kind="subagentMessage", text=text):
            return quoted(f"Subagent: {text}")
        case Steer(prompt=blocks):
            return quoted(f"The user added: {prompt(blocks)}")
        case Text(text=text):
            return text
        case Media(content=content):
            return _block(content)
        case Plan(items=items):
            marks = [("x" if item.get("status") == "completed" else " ", item.get("content", "")) for item in items]
            return "\n".join(f"- [{mark}] {content}" for mark, content in marks)
        case Notice(text=text):
            return quoted(text)
        case Question():
            return quoted(_question(shown))
    return ""


def _question(question: Question) -> str:
    if not question.open:
        return f"Question ({question.status}): {question.message}"
    parts = [f"Question (waiting for an answer): {question.message}", question.url or ""]
    for field in asked_fields(question):
        parts.append(": ".join(filter(None, (f"**{field.label}**", field.description))))
        choices = (": ".join(filter(None, (it.label, it.description))) for it in field.choices or [])
        parts.append("\n".join(f"{number}. {choice}" for number, choice in enumerate(choices, 1)))
    return "\n\n".join(filter(None, parts))


def how_to_answer(question: Question) -> Shown:
    several = len(asked_fields(question)) > 1
    return Shown(f"Your next message is the answer{', with one line for each question' if several else ''}.")


def _tool_call(call: ToolCall, approval: Permission | None) -> Shown:
    status = _STATUSES[call.status]
    if approval and approval.status == "pending" and call.open:
        status = "Waiting for confirmation"
    elif approval and call.status != "completed" and approval.chosen_kind.startswith("reject"):
        status = "Rejected"
    # Helix reads the first two lines, so a title of several must not spill into them.
    title = " ".join(call.title.split()) or call.name or "Tool"
    title = f"Subagent: {title}" if call.subagent else title
    title = f"↳ {title}" if call.parent_id else title
    parts = list(filter(None, map(_tool_content, call.content)))
    if not parts and isinstance(call.output, str) and call.output:
        parts = [fenced(call.output)]
    return Shown("\n\n".join([f"**Tool Call: {title}**\nStatus: {status}", *parts]), title, status)


def _tool_content(item: object) -> str:
    match item:
        case {"type": "content", "content": dict(block)}:
            return _block(block)
        case {"type": "diff", "path": str(path), "newText": str(new), **rest}:
            before, after = str(rest.get("oldText") or "").splitlines(), new.splitlines()
            if len(before) + len(after) > _MAX_DIFF_LINES:
                return f"Edited {path}: {len(before)} lines before, {len(after)} after"
            return fenced("\n".join(difflib.unified_diff(before, after, path, path, lineterm="")), "diff")
    return ""


def _block(block: object) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"uri": str(uri), "text": str(text)}}:
            return f"<{uri}>\n{fenced(text)}"
        case {"type": "resource", "resource": {"uri": str(uri)}} | {"type": "resource_link", "uri": str(uri)}:
            return f"<{uri}>"
        case {"type": "image" | "audio" as kind}:
            return f"({kind})"
    return ""
