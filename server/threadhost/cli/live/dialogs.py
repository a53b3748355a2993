"""Approvals and questions, asked line by line. Each function returns the params of its response."""

import math
from collections.abc import Callable
from typing import Any

from click import style

from threadhost.cli.output import Json, bold, dim, one_line

# Shows the text and returns the line that was typed after it.
Ask = Callable[[str], str]

SHORTCUTS = {"allow_once": ("y", "yes"), "reject_once": ("n", "no")}
SKIP = "/skip"


class _Skipped(Exception):
    pass


def permission(entry: Json, ask: Ask) -> Json:
    answers: dict[str, str] = {}
    menu = ""
    for number, option in enumerate(entry["options"], 1):
        shortcuts = [word for word in SHORTCUTS.get(option.get("kind"), ()) if word not in answers]
        answers |= dict.fromkeys([str(number), *shortcuts], option["optionId"])
        hint = dim(f" ({shortcuts[0]})") if shortcuts else ""
        menu += f"  {bold(str(number))} {one_line(str(option.get('name')))}{hint}\n"
    typed = ask(f"\n{menu}Your choice: ")
    while typed.lower() not in answers:
        typed = ask(f"Type a number from 1 to {len(entry['options'])}: ")
    return {"optionId": answers[typed.lower()]}


def question(entry: Json, ask: Ask) -> Json:
    schema = entry.get("requestedSchema") or {}
    fields: dict[str, Json] = schema.get("properties") or {}
    if not fields:
        return {"action": "accept" if confirm("Go on?", ask) else "decline"}
    content = {}
    intro = dim(f"  Type {SKIP} to decline.") + "\n"
    try:
        for name, field in fields.items():
            value = _fill(
                intro + _describe(name, field, entry["message"]), field, name in (schema.get("required") or ()), ask
            )
            intro = ""
            if value is not None:
                content[name] = value
    except _Skipped:
        return {"action": "decline"}
    return {"action": "accept", "content": content}


def confirm(text: str, ask: Ask) -> bool:
    typed = ask(f"{text} [y/n] ")
    while (answer := _yes_or_no(typed)) is None:
        typed = ask("Type y or n: ")
    return answer


def _describe(name: str, field: Json, message: str) -> str:
    words = [str(text) for text in (field.get("title") or name, field.get("description")) if text and text != message]
    lines = [one_line(": ".join(words), 1000)] if words else []
    for number, choice in enumerate(_choices(field), 1):
        about = dim(f" · {one_line(str(choice['description']))}") if choice.get("description") else ""
        lines.append(f"  {bold(str(number))} {one_line(str(choice.get('title', choice['const'])))}{about}")
    return "".join(line + "\n" for line in ["", *lines])


def _fill(intro: str, field: Json, required: bool, ask: Ask) -> Any:
    kind, default = field.get("type"), field.get("default")
    hint = {"array": "Numbers, with commas", "boolean": "y or n", "integer": "A whole number", "number": "A number"}
    label = hint.get(str(kind), "Your choice" if _choices(field) else "Your answer")
    if default is not None or not required:
        label += dim(f" (Enter for {'none' if default is None else one_line(str(default))})")
    while (typed := ask(f"{intro}{label}: ")) != SKIP:
        if not typed and (default is not None or not required):
            return default
        try:
            return _parse(typed, field)
        except ValueError as error:
            intro = style(one_line(str(error)), fg="red") + "\n"
    raise _Skipped


def _parse(typed: str, field: Json) -> Any:
    if not typed:
        raise ValueError("This needs an answer.")
    kind, choices = field.get("type"), _choices(field)
    if kind == "array":
        items = [item.strip() for item in typed.split(",") if item.strip()]
        values = list(dict.fromkeys(_choose(item, choices) if choices else item for item in items))
        _within(len(values), field, "minItems", "maxItems", "The number of choices")
        return values
    if choices:
        return _choose(typed, choices)
    if kind == "boolean":
        if (answer := _yes_or_no(typed)) is None:
            raise ValueError("Type y or n.")
        return answer
    if kind in ("integer", "number"):
        try:
            number = int(typed) if kind == "integer" else float(typed)
        except ValueError:
            number = math.nan
        if not abs(number) < math.inf:
            raise ValueError(f"That is not a {'whole ' * (kind == 'integer')}number.")
        _within(number, field, "minimum", "maximum", "The number")
        return number
    _within(len(typed), field, "minLength", "maxLength", "The length")
    return typed


def _choices(field: Json) -> list[Json]:
    field = field.get("items") or field
    titled = field.get("oneOf") or field.get("anyOf") or [{"const": value} for value in field.get("enum") or ()]
    return [choice for choice in titled if "const" in choice]


def _choose(typed: str, choices: list[Json]) -> Any:
    by_name = {str(choice.get("title", choice["const"])).lower(): choice for choice in choices}
    by_number = {str(number): choice for number, choice in enumerate(choices, 1)}
    if choice := (by_name | by_number).get(typed.lower()):
        return choice["const"]
    raise ValueError(f"Type a number from 1 to {len(choices)}.")


def _within(value: float, field: Json, low: str, high: str, subject: str) -> None:
    if field.get(low) is not None and value < field[low]:
        raise ValueError(f"{subject} must be at least {field[low]}.")
    if field.get(high) is not None and value > field[high]:
        raise ValueError(f"{subject} must be at most {field[high]}.")


def _yes_or_no(typed: str) -> bool | None:
    return {"y": True, "yes": True, "n": False, "no": False}.get(typed.lower())
