"""The lines around the prompt that say what is going on now."""

import time

from click import style, unstyle
from prompt_toolkit.utils import get_cwidth

from threadhost.cli import wording
from threadhost.cli.chat.session import Session
from threadhost.cli.chat.transcript import prompt_text
from threadhost.cli.chat.wrapping import clip, wrap
from threadhost.cli.live.terminal import SPINNER
from threadhost.cli.output import Json, count, dim, one_line
from threadhost.cli.settings import mode_options, option_values
from threadhost.cli.summaries import clock_time, thread_cost

CALLS_SHOWN, QUEUE_SHOWN = 6, 3
SEPARATOR = " · "


def activity(session: Session, unsent: list[str], width: int) -> list[str]:
    """The open calls and the output of the newest, the state of the turn, and the messages that wait."""
    thread, lines = session.thread, []
    if not session.online:
        lines += wording.notice("The host has stopped. Enter starts it again.")
    elif thread["status"] != "waiting" and (busy := session.printer.busy()):
        spinner = style(SPINNER[int(time.monotonic() * 10) % len(SPINNER)], fg="cyan")
        lines += [f"{spinner} {clip(title, width - 3)}" for title in busy[:-1][-CALLS_SHOWN:]]
        if calls := session.view.unfinished("toolCall"):
            lines += wording.tool_call(calls[-1], thread["cwd"], with_diffs=False)[1:]
        lines += wrap(f"{spinner} {busy[-1]}", width)
    if hold := thread.get("hold"):
        lines += wrap(wording.notice(_hold(hold))[0], width)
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


def current_modes(thread: Json) -> dict[str, str]:
    """By id. Codex has two at once: what it may do, and whether it plans."""
    names = {it["id"]: it["name"] for it in thread["modes"]}
    current: Json = {thread["mode"]: names.get(thread["mode"], thread["mode"])} if "mode" in thread else {}
    for option in mode_options(thread):
        if (value := option["currentValue"]) not in names and (value != "default" or not current):
            current[value] = option_values(option).get(value, value)
    return current


def status_line(thread: Json, need_you: int, width: int) -> str:
    """On a narrow screen, the facts that matter least go first."""
    usage, model, jobs = thread.get("usage", {}), option_of(thread, "model"), len(thread.get("background", ()))
    mode = " + ".join(current_modes(thread).values())
    model_name = option_values(model).get(model["currentValue"], model["currentValue"]) if model else ""
    used = round(100 * usage["used"] / usage["size"]) if usage.get("size") else None
    starting = thread.get("activity") if thread["status"] == "idle" else None
    facts = [  # how much it matters, its text, and its colour
        (6, thread["agent"] + (f" ({starting})" if starting else ""), None),
        (5, mode and clip(mode, 22) + " mode" * ("mode" not in mode.lower()), None),
        (3, clip(str(model_name), 22), None),
        (0, clip(thread.get("worktree", {}).get("branch", ""), 30), None),
        (2, "" if used is None else f"{used}% context", "yellow" if (used or 0) >= 80 else None),
        (1, thread_cost(thread), None),
        (4, count(jobs, "job") if jobs else "", "cyan"),
        (7, f"{need_you} need{'s' * (need_you == 1)} you: Ctrl-T" if need_you else "", "yellow"),
    ]
    shown = [(rank, style(one_line(text), fg=colour, dim=not colour)) for rank, text, colour in facts if text]
    while len(shown) > 1 and get_cwidth(SEPARATOR.join(unstyle(text) for _, text in shown)) > width:
        shown.remove(min(shown))
    return dim(SEPARATOR).join(text for _, text in shown)
