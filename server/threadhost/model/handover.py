"""The conversation so far, as text for an agent that has not seen it."""

from collections.abc import Iterable, Sequence

from threadhost.jsonvalues import a_string, an_object
from threadhost.model.prompts import OWN_TURN, prompt_text
from threadhost.model.rewinds import rewind_of
from threadhost.model.thread import Entry, Notice, Permission, Steer, Text, ToolCall, Turn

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
    """The newest turns that fit, and the newest approved plan whole, however long or old it is."""
    kept: list[str] = []
    room, plan = MAX_CHARACTERS, None
    for turn, entries in newest_first:
        if turn.status in ("queued", "running") or (turn.started_at is None and not entries) or rewind_of(entries):
            continue
        plan = plan or _approved_plan(entries)
        if room >= 0:
            record = _record(turn, entries)
            room -= len(record)
            kept.append(record if room >= 0 else "(Earlier turns are left out.)")
        if room < 0 and plan:
            break
    if not kept:
        return None
    approved = ["The user approved this plan:", "<plan>", plan, "</plan>"] if plan else []
    return "\n\n".join([_OPENING, "<conversation>", *reversed(kept), "</conversation>", *approved])


def cut_off_note(turn: Turn, entries: Sequence[Entry]) -> str | None:
    """The part of an answer that the user saw before the agent was killed, and that the agent did not save."""
    killed = any(isinstance(entry, Notice) and entry.code == "agentKilled" for entry in entries)
    output = [entry for entry in entries if isinstance(entry, Text | ToolCall) and not entry.parent_id]
    if (killed or turn.status in ("failed", "interrupted")) and output and isinstance(last := output[-1], Text):
        text = _clipped(last.text, MAX_PER_MESSAGE)
        return (
            f"(Your last answer was cut off. The user saw this much of it:\n{text}\n)"
            if last.kind == "message"
            else None
        )
    return None


def _approved_plan(entries: Sequence[Entry]) -> str | None:
    allowed = {it.tool_call_id for it in entries if isinstance(it, Permission) and it.chosen_kind.startswith("allow")}
    calls = (entry for entry in reversed(entries) if isinstance(entry, ToolCall) and entry.id in allowed)
    return next(filter(None, (a_string(an_object(call.input).get("plan")) for call in calls)), None)


def _record(turn: Turn, entries: Sequence[Entry]) -> str:
    answer = []
    for entry in entries:
        if isinstance(entry, Text) and entry.kind == "message":
            answer.append(entry.text)
        elif isinstance(entry, ToolCall) and not entry.parent_id:
            answer.append(f"(tool call, {entry.status}: {_clipped(entry.title, 200)})")
        elif isinstance(entry, Steer):
            answer.append(f"(The user added: {prompt_text(entry.prompt)})")
        elif isinstance(entry, Permission) and entry.reason:
            answer.append(f"(The user answered: {entry.reason})")
    if turn.status != "completed":
        answer.append(f"(This turn did not finish: {turn.status}.)")
    asked = f"User: {_clipped(prompt_text(turn.prompt), MAX_PER_MESSAGE)}" if turn.prompt else f"({OWN_TURN})"
    said = "\n".join(answer)
    return f"{asked}\n\nAgent: {_clipped(said, MAX_PER_MESSAGE)}"


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
