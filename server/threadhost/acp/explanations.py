"""An agent's error as one plain sentence, with what to do about it."""

import contextlib
import re
from datetime import datetime, timedelta

from threadhost import jsontext
from threadhost.errors import ErrorKind, HostError
from threadhost.jsonvalues import a_string, an_object

MAX_SENTENCE = 500
MAX_DETAIL = 4000

# The first that matches the error's text, its code or the agent's word for it.
_KINDS: list[tuple[ErrorKind, str, str]] = [
    (
        "usageLimit",
        r"usage.?limit|(hit|reached) your (\w+ ){0,2}limit|billing_error|credit balance|insufficient_quota"
        r"|exceeded your current quota|exhausted your \w+ quota",
        "{agent} has reached its usage limit ({said}). Go on once that resets, or hand over to another agent.",
    ),
    (
        "contextFull",
        r"context.?(window|length)|prompt is too long",
        "The conversation is too long for {agent}'s model ({said}). Send /compact, or fork the thread.",
    ),
    (
        "rateLimit",
        r"\b429\b|rate.?limit|too many requests",
        "{agent}'s model is getting too many requests ({said}). Wait a little, and try again.",
    ),
    (
        "overloaded",
        r"\b(529|503)\b|overloaded|high demand",
        "{agent}'s model is overloaded ({said}). Try again in a moment, or choose another model.",
    ),
]
_PREFIXES = re.compile(r"^(Internal error: |API Error: )+")
_TRY_AGAIN_AT = re.compile(r"try again at (?:(\w{3}) (\d+)\w*, (\d{4}) )?(\d+:\d\d [AP]M)", re.IGNORECASE)


def explain(agent: str, text: str, hints: str = "", resets_at: float | None = None) -> HostError:
    """`hints` are the error's code and the agent's words for its kind. `resets_at` is that of a limit it reported."""
    said = sentence(text)
    detail = None if said == text.strip() else text.strip()[:MAX_DETAIL]
    for kind, pattern, advice in _KINDS:
        if re.search(pattern, f"{text} {hints}", re.IGNORECASE) or (kind == "usageLimit" and resets_at):
            retry_at = resets_at or _reset_time(text)
            message = advice.format(agent=agent, said=said.rstrip("."))
            return HostError("agentError", message, kind=kind, retry_at=retry_at, detail=detail)
    return HostError("agentError", said, detail=detail)


def sentence(text: str) -> str:
    """The first line, with the message inside any JSON in place of that JSON."""
    said = _PREFIXES.sub("", text.strip())
    while (start := said.find("{")) >= 0:
        try:
            body = an_object(jsontext.loads(said[start:]))
        except ValueError:
            break
        if not (inner := a_string(an_object(body.get("error")).get("message") or body.get("message"))):
            break
        said = said[:start] + inner
    line = said.strip().partition("\n")[0].strip() or "The agent gave no reason."
    return line if len(line) <= MAX_SENTENCE else f"{line[:MAX_SENTENCE]}…"


def _reset_time(text: str) -> float | None:
    """The local time in Codex's "try again at 3:45 PM", which has a date only if that is another day."""
    if found := _TRY_AGAIN_AT.search(text):
        now = datetime.now()
        day = " ".join(found.groups()[:3]) if found[1] else now.strftime("%b %d %Y")
        with contextlib.suppress(ValueError):
            # The seconds are cut off, and a try before the reset would fail again.
            return (datetime.strptime(f"{day} {found[4]}", "%b %d %Y %I:%M %p") + timedelta(minutes=1)).timestamp()
    return None
