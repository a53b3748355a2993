"""Approvals and questions, asked line by line. Each function returns the params of its response."""

from collections.abc import Callable
from typing import Any

from click import style

from threadhost.cli.output import Json, bold, dim, one_line

# Shows the text and returns the line that was typed after it.
Ask = Callable[[str], str]
# Has the host check a form's content, and returns its sentence for each field that is wrong.
Check = Callable[[Json], dict[str, str]]

SHORTCUTS = {"allow_once": ("y", "yes"), "reject_once": ("n", "no")}
SKIP = "/skip"
_HINTS = {
    "text": "Your answer",
    "integer": "A whole number",
    "number": "A number",
    "boolean": "y or n",
    "choice": "Your choice",
    "choices": "Numbers, with commas",
}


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


def question(entry: Json, ask: Ask, check: Check) -> Json:
    if not entry.get("fields"):
        return {"action": "accept" if confirm("Go on?", ask) else "decline"}
    content: Json = {}
    intro = dim(f"  Type {SKIP} to decline.") + "\n"
    try:
        for field in entry["fields"]:
            content |= _fill(intro + _describe(field, entry["message"]), field, ask, check)
            intro = ""
    except _Skipped:
        return {"action": "decline"}
    return {"action": "accept", "content": content}


def confirm(text: str, ask: Ask) -> bool:
    typed = ask(f"{text} [y/n] ")
    while (answer := _yes_or_no(typed)) is None:
        typed = ask("Type y or n: ")
    return answer


def _describe(field: Json, message: str) -> str:
    words = [text for text in (field["label"], field.get("description")) if text and text != message]
    lines = [one_line(": ".join(words), 1000)] if words else []
    for number, choice in enumerate(field.get("choices", ()), 1):
        about = dim(f" · {one_line(choice['description'])}") if choice.get("description") else ""
        lines.append(f"  {bold(str(number))} {one_line(choice['label'])}{about}")
    return "".join(line + "\n" for line in ["", *lines])


def _fill(intro: str, field: Json, ask: Ask, check: Check) -> Json:
    """The field's part of the content, which is empty if it was left out."""
    name, default = field["name"], field.get("default")
    label = _HINTS[field["type"]]
    if default is not None or not field["required"]:
        label += dim(f" (Enter for {'none' if default is None else one_line(str(default))})")
    while (typed := ask(f"{intro}{label}: ")) != SKIP:
        try:
            value = _parse(typed, field) if typed else default
            content = {} if value is None else {name: value}
            if not (error := check(content).get(name)):
                return content
        except ValueError as wrong:
            error = str(wrong)
        intro = style(one_line(error), fg="red") + "\n"
    raise _Skipped


def _parse(typed: str, field: Json) -> Any:
    """What the typed words stand for. The host reads numbers itself."""
    choices = field.get("choices")
    if field["type"] == "choices":
        items = [item.strip() for item in typed.split(",") if item.strip()]
        return list(dict.fromkeys(_choose(item, choices) if choices else item for item in items))
    if field["type"] == "boolean":
        if (answer := _yes_or_no(typed)) is None:
            raise ValueError("Type y or n.")
        return answer
    return _choose(typed, choices) if choices else typed


def _choose(typed: str, choices: list[Json]) -> Any:
    by_name = {choice["label"].lower(): choice for choice in choices}
    by_number = {str(number): choice for number, choice in enumerate(choices, 1)}
    if choice := (by_name | by_number).get(typed.lower()):
        return choice["value"]
    raise ValueError(f"Type a number from 1 to {len(choices)}.")


def _yes_or_no(typed: str) -> bool | None:
    return {"y": True, "yes": True, "n": False, "no": False}.get(typed.lower())
