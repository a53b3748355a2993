"""Answering an agent's question in a client that can only show a row of buttons."""

from collections.abc import Awaitable, Callable
from typing import Any

from threadhost.model.thread import Json, Question, QuestionAction

# Shows a message with buttons. Returns the index of the one pressed, or None if it was dismissed.
Pick = Callable[[str, list[str]], Awaitable[int | None]]
Answer = tuple[QuestionAction, Json | None]

SKIP = "Skip"


async def answer_with_buttons(question: Question, pick: Pick) -> Answer | None:
    """Ask for each field that is a choice. None means that the user dismissed it, and it stays open."""
    if question.mode == "url":
        pressed = await pick(f"{question.message}\n{question.url}", ["Continue", SKIP])
        return None if pressed is None else ("decline" if pressed else "accept", None)

    schema = question.requested_schema or {}
    fields: dict[str, Json] = schema.get("properties") or {}
    choices = {name: found for name, field in fields.items() if (found := _choices(field))}
    if not fields:
        pressed = await pick(question.message, ["Continue", SKIP])
        return None if pressed is None else ("decline", None) if pressed else ("accept", {})
    if not choices or not choices.keys() >= set(schema.get("required") or ()):
        hint = "This needs a typed answer: give it in `threadhost watch` or another editor, or skip it."
        return None if await pick(f"{question.message}\n{hint}", [SKIP]) is None else ("decline", None)

    content = {}
    for name, options in choices.items():
        label = fields[name].get("description") or fields[name].get("title") or name
        message = question.message if label == question.message else f"{question.message}\n{label}"
        pressed = await pick(message, [*(title for title, _ in options), SKIP])
        if pressed is None:
            return None
        if pressed == len(options):
            return "decline", None
        content[name] = options[pressed][1]
    return "accept", content


def _choices(field: Json) -> list[tuple[str, Any]]:
    """A field's possible values, each with its label. Of a list, one item can be chosen."""
    if field.get("type") == "boolean":
        return [("Yes", True), ("No", False)]
    if field.get("type") == "array":
        return [(title, [value]) for title, value in _choices(field.get("items") or {})]
    titled = field.get("oneOf") or field.get("anyOf") or [{"const": value} for value in field.get("enum") or ()]
    return [(str(option.get("title", option["const"])), option["const"]) for option in titled if "const" in option]
