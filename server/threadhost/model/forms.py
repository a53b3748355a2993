"""The form of an agent's question: its fields as clients draw them, and the check of an answer."""

import contextlib
import math
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, Literal

from attrs import frozen

from threadhost.jsonvalues import Json, a_string, an_object, objects

FieldType = Literal["text", "integer", "number", "boolean", "choice", "choices"]

_TYPES: dict[Any, FieldType] = {"integer": "integer", "number": "number", "boolean": "boolean", "array": "choices"}
_FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "email": ("an email address", re.compile(r"[^@\s]+@[^@\s]+").fullmatch),
    "uri": ("an address such as https://example.com", re.compile(r"[A-Za-z][\w+.-]*:\S+").fullmatch),
    "date": ("a date such as 2026-01-31", date.fromisoformat),
    "date-time": ("a time such as 2026-01-31T09:00:00Z", datetime.fromisoformat),
}


@frozen(kw_only=True)
class Choice:
    value: Any
    label: str
    description: str | None = None


@frozen(kw_only=True)
class FormField:
    name: str
    label: str
    type: FieldType
    required: bool
    description: str | None = None
    default: Any = None
    choices: list[Choice] | None = None
    format: str | None = None
    secret: bool | None = None


def fields_of(schema: Json) -> list[FormField]:
    """The fields that an ACP elicitation's schema describes."""
    required, fields = _required(schema), []
    for name, value in an_object(schema.get("properties")).items():
        rules = an_object(value)
        choices = _choices(an_object(rules.get("items")) or rules)
        kind = _TYPES.get(a_string(rules.get("type")), "text")
        vendors = an_object(rules.get("_meta")).values()
        fields.append(
            FormField(
                name=name,
                label=a_string(rules.get("title")) or name,
                type="choice" if choices and kind != "choices" else kind,
                required=name in required,
                description=a_string(rules.get("description")),
                default=rules.get("default"),
                choices=choices or None,
                format=a_string(rules.get("format")),
                secret=any(an_object(meta).get("isSecret") for meta in vendors) or None,
            )
        )
    return fields


def check_answer(schema: Json, content: Json) -> tuple[Json, dict[str, str]]:
    """The answer with its typed numbers converted, and a sentence for each field that is wrong."""
    answer = dict(content)
    errors = {name: "This needs an answer." for name in _required(schema) if name not in content}
    for field in fields_of(schema):
        if field.name in content:
            try:
                answer[field.name] = _checked(field, an_object(schema["properties"][field.name]), content[field.name])
            except ValueError as error:
                errors[field.name] = str(error)
    return answer, errors


def _required(schema: Json) -> list[str]:
    names = schema.get("required")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _choices(rules: Json) -> list[Choice]:
    plain = [{"const": value} for value in rules["enum"]] if isinstance(rules.get("enum"), list) else []
    return [
        Choice(value=it["const"], label=str(it.get("title", it["const"])), description=a_string(it.get("description")))
        for it in objects(rules.get("oneOf") or rules.get("anyOf") or plain)
        if "const" in it
    ]


def _checked(field: FormField, rules: Json, value: Any) -> Any:
    if field.type in ("integer", "number"):
        value = _number(value, whole=field.type == "integer")
        _check_range(value, rules, "minimum", "maximum", "The number")
    elif field.type == "boolean":
        if not isinstance(value, bool):
            raise ValueError("Answer yes or no.")
    elif field.type == "text":
        _check_text(value, rules)
    else:
        _check_choices(field, rules, value)
    return value


def _number(value: Any, whole: bool) -> float:
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = int(value) if whole else float(value)
    if type(value) not in (int, float) or not abs(value) < math.inf or (whole and value != int(value)):
        raise ValueError("That is not a whole number." if whole else "That is not a number.")
    return int(value) if whole else value


def _check_text(value: Any, rules: Json) -> None:
    if not isinstance(value, str):
        raise ValueError("This takes text.")
    _check_range(len(value), rules, "minLength", "maxLength", "The length")
    with contextlib.suppress(re.error):  # written for JavaScript, whose patterns Python cannot all read
        if (pattern := a_string(rules.get("pattern"))) and not re.search(pattern, value):
            raise ValueError(f"This must match {pattern}")
    if known := _FORMATS.get(str(rules.get("format"))):
        with contextlib.suppress(ValueError):
            if known[1](value):
                return
        raise ValueError(f"This must be {known[0]}.")


def _check_choices(field: FormField, rules: Json, value: Any) -> None:
    chosen = [value] if field.type == "choice" else value
    if not isinstance(chosen, list):
        raise ValueError("This takes a list.")
    if field.choices and any(one not in [choice.value for choice in field.choices] for one in chosen):
        raise ValueError(f"Choose from: {', '.join(choice.label for choice in field.choices)}.")
    _check_range(len(chosen), rules, "minItems", "maxItems", "The number of choices")


def _check_range(value: float, rules: Json, low: str, high: str, subject: str) -> None:
    if isinstance(rules.get(low), int | float) and value < rules[low]:
        raise ValueError(f"{subject} must be at least {rules[low]}.")
    if isinstance(rules.get(high), int | float) and value > rules[high]:
        raise ValueError(f"{subject} must be at most {rules[high]}.")
