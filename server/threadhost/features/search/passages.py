"""The text of a thread that is worth finding, cut into passages of bounded size."""

from collections.abc import Iterable, Iterator

from threadhost.model.prompts import prompt_text
from threadhost.model.thread import Entry, Notice, Plan, Question, Steer, Text, ToolCall, Turn

PASSAGE_CHARACTERS = 32_000
# Base64, and the keys that only say what kind of thing their object is.
_NOT_TEXT = frozenset({"data", "blob", "type", "mimeType", "_meta", "status", "priority"})


def text_of(item: Turn | Entry) -> str:
    match item:
        case Turn() | Steer():
            return prompt_text(item.prompt)
        case Text() | Notice():
            return item.text
        case Question():
            return item.message
        case Plan():
            return _strings(item.items)
        case ToolCall():
            return _strings([item.title, item.input, item.content or item.output])
    return ""


def _strings(value: object) -> str:
    found: dict[str, None] = {}  # A call's input and its diff often hold the same text.
    pending = [value]
    while pending:
        match pending.pop():
            case str(text):
                found[text] = None
            case list(items):
                pending += reversed(items)
            case dict(fields):
                pending += [inner for key, inner in reversed(fields.items()) if key not in _NOT_TEXT]
    return "\n".join(found)


def cut(parts: Iterable[str]) -> Iterator[str]:
    """Cuts between words, and at the same places however the text is split into parts or goes on."""
    text = ""
    for part in parts:
        text += part
        start = 0
        while len(text) - start > PASSAGE_CHARACTERS:
            limit = start + PASSAGE_CHARACTERS
            gap = max(text.rfind(mark, limit - PASSAGE_CHARACTERS // 2, limit) for mark in " \n,。")
            end = gap + 1 if gap >= 0 else limit
            yield text[start:end]
            start = end
        text = text[start:]
    if text:
        yield text
