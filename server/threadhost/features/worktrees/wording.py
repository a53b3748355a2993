"""Lists and counts in sentences, and the names and messages that come from a thread."""

import re
import textwrap
from collections.abc import Sequence

from threadhost.features.review.versions import shown

MOST_NAMED = 5
SLUG_LENGTH = 40
SUBJECT_LENGTH = 72


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - MOST_NAMED} more" if paths[MOST_NAMED:] else ""
    return ", ".join(map(shown, paths[:MOST_NAMED])) + more


def slug(task: str) -> str:
    """The first words of a task, as a part of a branch's name. Empty if it has none."""
    words = re.findall(r"[^\W_]+", task.lstrip()[: 4 * SLUG_LENGTH].partition("\n")[0].lower().replace("'", ""))
    whole = "-".join(words)
    return whole if len(whole) <= SLUG_LENGTH else whole[: SLUG_LENGTH + 1].rsplit("-", 1)[0][:SLUG_LENGTH]


def subject_of(text: str) -> str:
    line = " ".join(text.replace("\0", "").lstrip()[: 4 * SUBJECT_LENGTH].partition("\n")[0].split())
    line = textwrap.wrap(line, SUBJECT_LENGTH)[0].rstrip(".") if line else ""
    first = line.partition(" ")[0]
    return line[:1].upper() + line[1:] if first.isalpha() and first.islower() else line


def commit_message(title: str, requests: Sequence[str]) -> str:
    """The title, or with none the first request, and below it each later request."""
    first, *later = list(dict.fromkeys(filter(None, map(subject_of, requests)))) or [""]
    # A title that is only the cut-off start of the first prompt is worse than that prompt.
    subject = ("" if title.endswith("…") else subject_of(title)) or first or "Commit the agent's work"
    return "\n".join([subject, "", *(f"- {request}" for request in later)]).strip()
