"""The conversation so far, as text for an agent that has not seen it."""

from collections.abc import Iterable, Sequence

from threadhost.model.prompts import prompt_text
from threadhost.model.thread import Entry, Text, ToolCall, Turn

MAX_CHARACTERS = 60_000
MAX_PER_MESSAGE = 12_000
_OPENING = (
    "This conversation began in a session that you cannot see. Its record follows, as background: "
    "do not answer it or repeat its work. The user's new message comes after it."
)


def echoes_hand_over(title: str) -> bool:
    """Codex names a session after the start of its first prompt."""
    return title.startswith(_OPENING[:30])


def hand_over(newest_first: Iterable[tuple[Turn, Sequence[Entry]]]) -> str | None:
    """Keeps the newest turns that fit. Reads no further than it needs."""
    kept: list[str] = []
    room = MAX_CHARACTERS
    for turn, entries in newest_first:
        if turn.status in ("queued", "running") or (turn.started_at is None and not entries):
            continue
        record = _record(turn, entries)
        if (room := room - len(record)) < 0:
            kept.append("(Earlier turns are left out.)")
            break
        kept.append(record)
    if not kept:
        return None
    return "\n\n".join([_OPENING, "<conversation>", *reversed(kept), "</conversation>"])


def _record(turn: Turn, entries: Sequence[Entry]) -> str:
    answer = []
    for entry in entries:
        if isinstance(entry, Text) and entry.kind == "message":
            answer.append(entry.text)
        elif isinstance(entry, ToolCall):
            answer.append(f"(tool call, {entry.status}: {_clipped(entry.title, 200)})")
    if turn.status != "completed":
        answer.append(f"(This turn did not finish: {turn.status}.)")
    said = "\n".join(answer)
    return f"User: {_clipped(prompt_text(turn.prompt), MAX_PER_MESSAGE)}\n\nAgent: {_clipped(said, MAX_PER_MESSAGE)}"


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
