"""A chat message, read as the answer to an agent's form."""

from typing import Any

from threadhost.jsonvalues import Json
from threadhost.model.forms import FormField, check_answer
from threadhost.model.thread import Question

_YES_OR_NO = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


def asked_fields(question: Question) -> list[FormField]:
    """The fields, without those that only take a choice's free-text alternative."""
    fields = question.fields or []
    others = [_other_field(field, fields) for field in fields]
    return [field for field in fields if field not in others]


def read_answer(question: Question, message: str) -> Json | None:
    """One field takes the whole message, and several take a line each. None if the message does not fit the form."""
    asked, content = asked_fields(question), {}
    if not asked:
        return {} if _YES_OR_NO.get(_plain(message)) else None
    parts = [message.strip()] if len(asked) == 1 else list(filter(None, map(str.strip, message.splitlines())))
    if len(parts) != len(asked):
        return None
    for field, text in zip(asked, parts, strict=True):
        if (value := _value(field, text)) is not None:
            content[field.name] = value
        elif other := _other_field(field, question.fields or []):
            content[other.name] = text
        else:
            return None
    return None if check_answer(question.requested_schema or {}, content)[1] else content


def _other_field(field: FormField, fields: list[FormField]) -> FormField | None:
    """Claude and Codex follow a choice with an optional text field that is named after it."""
    optional = (it for it in fields if it.type == "text" and not it.required)
    return next((it for it in optional if field.choices and it.name.startswith(f"{field.name}_")), None)


def _value(field: FormField, text: str) -> Any:
    match field.type:
        case "boolean":
            return _YES_OR_NO.get(_plain(text))
        case "choice":
            return _choice(field, text)
        case "choices":
            parts = [text] if _choice(field, text) is not None else text.split(",")
            return None if None in (chosen := [_choice(field, part) for part in parts]) else chosen
    return text


def _choice(field: FormField, text: str) -> Any:
    """A label beats a number in the list, since labels can be numbers too."""
    choices = field.choices or []
    by_name = {str(number): choice.value for number, choice in enumerate(choices, 1)}
    by_name |= {_plain(str(name)): choice.value for choice in choices for name in (choice.value, choice.label)}
    return by_name.get(_plain(text))


def _plain(text: str) -> str:
    return text.strip().rstrip(".").casefold()
