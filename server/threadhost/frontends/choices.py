"""Answering an agent's question in a client that can only show a row of buttons."""

from collections.abc import Awaitable, Callable

from threadhost.jsonvalues import Json
from threadhost.model.forms import Choice, FormField
from threadhost.model.thread import Question, QuestionAction

# Shows a message with buttons. Returns the index of the one pressed, or None if it was dismissed.
Pick = Callable[[str, list[str]], Awaitable[int | None]]
Answer = tuple[QuestionAction, Json | None]

SKIP, DONE = "Skip", "Done"
YES_OR_NO = [Choice(value=True, label="Yes"), Choice(value=False, label="No")]


async def answer_with_buttons(question: Question, pick: Pick) -> Answer | None:
    """Ask for each field that is a choice. None means that the user dismissed it, and it stays open."""
    if question.mode == "url":
        pressed = await pick(f"{question.message}\n{question.url}", ["Continue", SKIP])
        return None if pressed is None else ("decline" if pressed else "accept", None)

    fields = question.fields or []
    if not fields:
        pressed = await pick(question.message, ["Continue", SKIP])
        return None if pressed is None else ("decline", None) if pressed else ("accept", {})
    choosable = [field for field in fields if _choices(field)]
    if not choosable or any(field.required and field not in choosable for field in fields):
        hint = "This needs a typed answer: give it in `threadhost watch` or another editor, or skip it."
        return None if await pick(f"{question.message}\n{hint}", [SKIP]) is None else ("decline", None)

    content: Json = {}
    for field in choosable:
        choices, message = _choices(field), _message(question, field)
        labels, several, ticked = [it.label for it in choices], field.type == "choices", set[int]()
        while field.name not in content:
            buttons = [*_with_ticks(labels, ticked), DONE] if several else labels
            pressed = await pick(message, [*buttons, SKIP])
            if pressed is None:
                return None
            if pressed == len(buttons):
                return "decline", None
            if not several:
                content[field.name] = choices[pressed].value
            elif pressed < len(choices):
                ticked ^= {pressed}
            else:
                content[field.name] = [choices[number].value for number in sorted(ticked)]
    return "accept", content


def _choices(field: FormField) -> list[Choice]:
    return YES_OR_NO if field.type == "boolean" else field.choices or []


def _message(question: Question, field: FormField) -> str:
    """A button has room only for a label, so the descriptions stand above them."""
    described = "\n".join(f"- {it.label}: {it.description}" for it in _choices(field) if it.description)
    how = "Choose any number of them." if field.type == "choices" else ""
    parts = dict.fromkeys([question.message, field.description or field.label, described, how])
    return "\n\n".join(filter(None, parts))


def _with_ticks(labels: list[str], ticked: set[int]) -> list[str]:
    """Boxes, because Zed draws a check mark on every button."""
    return [f"[{'x' if number in ticked else ' '}] {label}" for number, label in enumerate(labels)]
