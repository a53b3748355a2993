"""The lines around the prompt that say what is going on now."""

import time

from click import style, unstyle
from prompt_toolkit.utils import get_cwidth

from threadhost.cli import wording
from threadhost.cli.chat.session import Session
from threadhost.cli.chat.transcript import prompt_text
from threadhost.cli.chat.wrapping import clip
from threadhost.cli.live.terminal import SPINNER
from threadhost.cli.output import Json, count, dim, one_line
from threadhost.cli.settings import _values as option_values

CALLS_SHOWN, QUEUE_SHOWN = 6, 3
SEPARATOR = " · "


def clock_time(moment: float) -> str:
    return time.strftime("%H:%M" if abs(moment - time.time()) < 20 * 3600 else "%a %d %b %H:%M", time.localtime(moment))


def activity(session: Session, unsent: list[str], width: int) -> list[str]:
    """The open calls with their newest output, the state of the turn, and the messages that wait."""
    thread, lines = session.thread, []
    if not session.online:
        lines += wording.notice("The host has stopped. Enter starts it again.")
    elif thread["status"] != "waiting" and (busy := session.printer.busy()):
        spinner = style(SPINNER[int(time.monotonic() * 10) % len(SPINNER)], fg="cyan")
        for call in session.view.unfinished("toolCall")[-CALLS_SHOWN:]:
            indent, output = "  " * ("parentId" in call), wording.tool_call(call, thread["cwd"], with_diffs=False)[1:]
            lines += [f"{indent}{spinner} {clip(wording.title(call), width - 5)}", *(indent + it for it in output)]
        lines.append(f"{spinner} {busy[-1]}")
    if hold := thread.get("hold"):
        lines += wording.notice(_hold(hold))
    waiting = [f"Queued: {prompt_text(turn['prompt'])}" for turn in session.queued()]
    waiting += [f"Waiting for the host: {text}" for text in unsent]
    lines += [dim("  " + clip(one_line(text), width - 3)) for text in waiting[:QUEUE_SHOWN]]
    return lines + [dim(f"  … {len(waiting) - QUEUE_SHOWN} more")] * (len(waiting) > QUEUE_SHOWN)


def _hold(hold: Json) -> str:
    if "continueAt" in hold:
        return f"Going on at {clock_time(hold['continueAt'])}. /continue changes that, and Esc calls it off."
    until = f" until {clock_time(hold['retryAt'])}" if "retryAt" in hold else ""
    return f"Held by a usage limit{until}. /continue offers ways to go on."


def option_of(thread: Json, category: str) -> Json | None:
    return next((it for it in thread["options"] if it.get("category") == category), None)


def cost(thread: Json) -> str:
    if not (spent := thread.get("usage", {}).get("cost")):
        return ""
    amount = f"{spent['amount']:.2f}"
    return f"${amount}" if spent["currency"] == "USD" else f"{amount} {one_line(spent['currency'])}"


def status_line(thread: Json, need_you: int, width: int) -> str:
    """On a narrow screen, the facts that matter least go first."""
    usage, model, jobs = thread.get("usage", {}), option_of(thread, "model"), len(thread.get("background", ()))
    mode = next((it["name"] for it in thread["modes"] if it["id"] == thread.get("mode")), thread.get("mode", ""))
    model_name = option_values(model).get(model["currentValue"], model["currentValue"]) if model else ""
    used = round(100 * usage["used"] / usage["size"]) if usage.get("size") else None
    starting = thread.get("activity") if thread["status"] == "idle" else None
    facts = [  # how much it matters, its text, and its colour
        (6, thread["agent"] + (f" ({starting})" if starting else ""), None),
        (5, mode and clip(mode, 22) + " mode" * ("mode" not in mode.lower()), None),
        (3, clip(str(model_name), 22), None),
        (0, clip(thread.get("worktree", {}).get("branch", ""), 30), None),
        (2, "" if used is None else f"{used}% context", "yellow" if (used or 0) >= 80 else None),
        (1, cost(thread), None),
        (4, count(jobs, "job") if jobs else "", "cyan"),
        (7, f"{need_you} need{'s' * (need_you == 1)} you: Ctrl-T" if need_you else "", "yellow"),
    ]
    shown = [(rank, style(one_line(text), fg=colour, dim=not colour)) for rank, text, colour in facts if text]
    while len(shown) > 1 and get_cwidth(SEPARATOR.join(unstyle(text) for _, text in shown)) > width:
        shown.remove(min(shown))
    return dim(SEPARATOR).join(text for _, text in shown)
