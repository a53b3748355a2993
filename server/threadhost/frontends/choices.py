"""Answering an agent's question in a client that can only show a row of buttons."""

from collections.abc import Awaitable, Callable
from typing import Any

from threadhost.jsonvalues import Json
from threadhost.model.forms import FormField
from threadhost.model.thread import Question, QuestionAction

# Shows a message with buttons. Returns the index of the one pressed, or None if it was dismissed.
Pick = Callable[[str, list[str]], Awaitable[int | None]]
Answer = tuple[QuestionAction, Json | None]

SKIP = "Skip"


async def answer_with_buttons(question: Question, pick: Pick) -> Answer | None:
    """Ask for each field that is a choice. None means that the user dismissed it, and it stays open."""
    if question.mode == "url":
        pressed = await pick(f"{question.message}\n{question.url}", ["Continue", SKIP])
        return None if pressed is None else ("decline" if pressed else "accept", None)

    fields = question.fields or []
    if not fields:
        pressed = await pick(question.message, ["Continue", SKIP])
        return None if pressed is None else ("decline", None) if pressed else ("accept", {})
    choosable = [field for field in fields if _buttons(field)]
    if not choosable or any(field.required and field not in choosable for field in fields):
        hint = "This needs a typed answer: give it in `threadhost watch` or another editor, or skip it."
        return None if await pick(f"{question.message}\n{hint}", [SKIP]) is None else ("decline", None)

    content = {}
    for field in choosable:
        label, buttons = field.description or field.label, _buttons(field)
        message = question.message if label == question.message else f"{question.message}\n{label}"
        pressed = await pick(message, [*(title for title, _ in buttons), SKIP])
        if pressed is None:
            return None
        if pressed == len(buttons):
            return "decline", None
        content[field.name] = buttons[pressed][1]
    return "accept", content


def _buttons(field: FormField) -> list[tuple[str, Any]]:
    """A field's possible values, each with its label. Of a list, one item can be chosen."""
    if field.type == "boolean":
        return [("Yes", True), ("No", False)]
    return [(it.label, [it.value] if field.type == "choices" else it.value) for it in field.choices or ()]
