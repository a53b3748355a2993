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
HINTS = {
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
    choices = [({"optionId": it["optionId"]}, str(it.get("name")), it.get("kind", "")) for it in entry["options"]]
    once = next((response for response, _, kind in choices if kind == "allow_once"), None)
    if once and entry.get("commandRules"):
        name = f"Always allow, in every thread: {', '.join(entry['commandRules'])}"
        choices.append((once | {"saveRules": True}, name, ""))
    answers: dict[str, tuple[Json, str]] = {}
    menu = ""
    for number, (response, name, kind) in enumerate(choices, 1):
        shortcuts = [word for word in SHORTCUTS.get(kind, ()) if word not in answers]
        answers |= dict.fromkeys([str(number), *shortcuts], (response, kind))
        hint = dim(f" ({shortcuts[0]})") if shortcuts else ""
        menu += f"  {bold(str(number))} {one_line(name, 1000)}{hint}\n"
    if "n" in answers:
        menu += dim("  A refusal can have a reason: n use the staging database") + "\n"
    typed = ask(f"\n{menu}Your choice: ")
    while True:
        word, _, reason = typed.partition(" ")
        response, kind = answers.get(word.lower().rstrip(",:"), ({}, ""))
        if response and not reason:
            return response
        if kind.startswith("reject"):
            return response | {"reason": reason.strip()}
        typed = ask(f"Type a number from 1 to {len(choices)}: ")


def question(entry: Json, ask: Ask, check: Check, ask_hidden: Ask) -> Json:
    if not entry.get("fields"):
        return {"action": "accept" if confirm("Go on?", ask) else "decline"}
    content: Json = {}
    intro = dim(f"  Type {SKIP} to decline.") + "\n"
    try:
        for field in entry["fields"]:
            text = intro + _describe(field, entry["message"])
            content |= _fill(text, field, ask_hidden if field.get("secret") else ask, check)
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
    label = HINTS[field["type"]]
    if field.get("secret"):
        label += dim(" (hidden)")
    if default is not None or not field["required"]:
        label += dim(f" (Enter for {'none' if default is None else one_line(str(default))})")
    while (typed := ask(f"{intro}{label}: ")) != SKIP:
        try:
            value = parse_field(typed, field) if typed else default
            content = {} if value is None else {name: value}
            if not (error := check(content).get(name)):
                return content
        except ValueError as wrong:
            error = str(wrong)
        intro = style(one_line(error), fg="red") + "\n"
    raise _Skipped


def parse_field(typed: str, field: Json) -> Any:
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
