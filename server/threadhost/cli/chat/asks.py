"""Putting the agent's approvals and questions to the person."""

from click import style

from threadhost.cli.chat.menu import Answer, Choice, Menu
from threadhost.cli.chat.prompt import Prompt
from threadhost.cli.chat.session import Session
from threadhost.cli.client import Refused
from threadhost.cli.live import dialogs
from threadhost.cli.output import Json, bold, dim, one_line


async def ask(session: Session, prompt: Prompt, entry: Json) -> None:
    """Ask until the host takes an answer. Cancel this when the entry is settled in some other way."""
    while True:
        if entry["kind"] == "permission":
            response = await _approval(prompt, entry)
        else:
            response = await _question(session, prompt, entry)
        try:
            await session.call(f"{entry['kind']}/respond", entryId=entry["id"], **response)
            return
        except Refused as refusal:
            session.warn(refusal)
            prompt.put_back(response.get("reason", ""))


def outcome(entry: Json) -> list[str]:
    """How an approval or a question ended, whoever answered it."""
    if entry["status"] != "answered":
        return [dim("→ Not answered")]
    if entry["kind"] == "question":
        return [] if entry.get("action") == "accept" else [dim("→ Declined")]
    option: Json = next((it for it in entry["options"] if it["optionId"] == entry.get("optionId")), {})
    name = one_line(_always(entry) if entry.get("rulesSaved") else str(option.get("name", "Answered")))
    reason = f": {one_line(entry['reason'], 2000)}" if entry.get("reason") else ""
    return [f"{style('→ ' + name, fg='red' if str(option.get('kind')).startswith('reject') else 'green')}{reason}"]


def _always(entry: Json) -> str:
    return f"Always allow, in every thread: {', '.join(entry['commandRules'])}"


async def _approval(prompt: Prompt, entry: Json) -> Json:
    choices, first_of_kind = [], {option.get("kind"): option for option in reversed(entry["options"])}
    for option in entry["options"]:
        response, is_first = {"optionId": option["optionId"]}, first_of_kind[option.get("kind")] is option
        words = dialogs.SHORTCUTS.get(option.get("kind"), ()) if is_first else ()
        label = one_line(str(option.get("name")), 1000) + (dim(f" ({words[0]})") if words else "")
        choices.append(Choice(response, label, words))
    if (once := first_of_kind.get("allow_once")) and entry.get("commandRules"):
        choices.append(Choice({"optionId": once["optionId"], "saveRules": True}, one_line(_always(entry), 1000)))
    refusal = first_of_kind.get("reject_once")
    menu = Menu(
        [],
        lambda: choices,
        hint="Choose, or type why not" if refusal else "Choose",
        text_hint="Enter refuses, and tells the agent this" if refusal else None,
        from_agent=True,
    )
    answer = await prompt.ask(menu) or Answer()
    return dict(answer.value or {"optionId": refusal and refusal["optionId"], "reason": answer.text})


async def _question(session: Session, prompt: Prompt, entry: Json) -> Json:
    if not entry.get("fields"):
        choices = [Choice("accept", "Go on", ("y", "yes")), Choice("decline", "Decline", ("n", "no"))]
        answer = await prompt.ask(Menu([], lambda: choices, "Choose", from_agent=True))
        return {"action": answer.value if answer else "decline"}
    content: Json = {}
    # This takes the keys between two fields. Otherwise an early answer, perhaps a secret, would be sent as a message.
    has_secret = any(field.get("secret") for field in entry["fields"])
    checking = Menu([], lambda: (), "Checking that answer", secret=has_secret, from_agent=True)
    with prompt.showing(checking):
        for field in entry["fields"]:
            if (part := await _field(session, prompt, entry, field, checking)) is None:
                return {"action": "decline"}
            content |= part
    return {"action": "accept", "content": content}


async def _field(session: Session, prompt: Prompt, entry: Json, field: Json, checking: Menu) -> Json | None:
    """The field's part of the content, which is empty if it was left out. None declines the whole form."""
    name, default, options = field["name"], field.get("default"), field.get("choices", ())
    words = [text for text in (field["label"], field.get("description")) if text and text != entry["message"]]
    title = [bold(one_line(": ".join(words), 1000))] if words else []
    # Each stands for its number, so that a choice and typed text are read in the same way.
    choices = [Choice(str(number), _choice_label(option)) for number, option in enumerate(options, 1)]
    if field["type"] == "boolean":
        choices = [Choice("y", "Yes", ("y", "yes")), Choice("n", "No", ("n", "no"))]
    hint = dialogs.HINTS[field["type"]]
    if default is not None or not field["required"]:
        hint += f" · Enter for {'none' if default is None else one_line(str(default))}"
    hint += f" · {dialogs.SKIP} declines"
    error: list[str] = []
    while True:
        secret = bool(field.get("secret"))
        menu = Menu(title + error, lambda: choices, hint, hint, may_be_empty=True, secret=secret, from_agent=True)
        answer = await prompt.ask(menu, over=checking) or Answer(text=dialogs.SKIP)
        if (typed := answer.value or answer.text) == dialogs.SKIP:
            return None
        try:
            value = dialogs.parse_field(typed, field) if typed else default
            content = {} if value is None else {name: value}
            problem = (await session.call("question/check", entryId=entry["id"], content=content))["errors"].get(name)
        except ValueError as wrong:
            problem = str(wrong)
        if not problem:
            if value is not None:
                label = dim(f"{one_line(field['label'])}:")
                session.screen.lines([f"{style('→', fg='green')} {label} {_shown(field, value)}"])
            return content
        error = [style(one_line(problem), fg="red")]


def _choice_label(option: Json) -> str:
    return one_line(option["label"]) + (dim(f" · {one_line(option['description'])}") if "description" in option else "")


def _shown(field: Json, value: object) -> str:
    if field.get("secret"):
        return "(hidden)"
    labels = {str(option["value"]): option["label"] for option in field.get("choices", ())}
    items = map(str, value if isinstance(value, list) else [value])
    return one_line(", ".join(labels.get(item, item) for item in items), 2000)
