"""A thread's state and spending in a few words, and what a person can do about it."""

import time
from collections.abc import Iterable

from threadhost.cli import wording
from threadhost.cli.output import Json, count, dim, one_line, short

ATTENTION = {"waiting": "needs you", "failed": "failed", "completed": "done"}
COLOURS = {"needs you": "yellow", "failed": "red", "done": "green", "held": "yellow", "running": "cyan"}


def state(thread: Json) -> str:
    """One or two words for a list."""
    if thread.get("hold") and thread["status"] == "idle":
        return "held"
    if thread.get("attention") in ATTENTION:
        return ATTENTION[thread["attention"]]
    if thread["status"] == "idle" and thread.get("background"):
        return count(len(thread["background"]), "job")
    return "retrying" if thread.get("activity") == "retrying" else str(thread["status"])


def money(cost: object) -> str:
    """Empty if the agent reported no cost."""
    match cost:
        case {"amount": int(amount) | float(amount), "currency": str(currency)}:
            number = f"{amount:.4f}" if 0 < amount < 0.01 else f"{amount:.2f}"
            return f"${number}" if currency == "USD" else f"{number} {one_line(currency)}"
    return ""


def total_cost(costs: Iterable[Json | None]) -> str:
    sums: dict[str, float] = {}
    for cost in costs:
        if cost and cost["amount"]:
            sums[cost["currency"]] = sums.get(cost["currency"], 0) + cost["amount"]
    return " + ".join(money({"amount": amount, "currency": currency}) for currency, amount in sums.items())


def thread_cost(thread: Json) -> str:
    return money(thread.get("usage", {}).get("cost"))


def rounded(number: int) -> str:
    if number >= 999_950:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.1f}k" if number >= 1000 else str(number)


def tokens(turns: Iterable[Json]) -> str:
    """Empty if the agent reported none."""
    counts = (turn.get("usage", {}).get("totalTokens") for turn in turns)
    total = sum(number for number in counts if isinstance(number, int))
    return f"{rounded(total)} tokens" if total else ""


def clock_time(moment: float) -> str:
    return time.strftime("%H:%M" if abs(moment - time.time()) < 20 * 3600 else "%a %d %b %H:%M", time.localtime(moment))


def hold(thread: Json) -> list[str]:
    """The usage limit that holds the thread, and the ways to go on."""
    if not (held := thread.get("hold")):
        return []
    name = short(thread["id"])
    ways = {"Go on now": f"continue {name}"}
    if "continueAt" in held:
        fact = f"A usage limit holds this thread. It goes on by itself at {clock_time(held['continueAt'])}."
    elif "retryAt" in held:
        fact = f"A usage limit holds this thread until {clock_time(held['retryAt'])}."
        ways["Go on then"] = f"continue {name} --at reset"
    else:
        fact = "A usage limit holds this thread."
        ways["Go on later"] = f"continue {name} --at HH:MM"
    ways |= {"Hand it over": f'fork {name} --agent NAME "go on"', "Give up": f"cancel {name}"}
    return [*wording.notice(fact), *(f"  {dim((way + ':').ljust(13))} threadhost {it}" for way, it in ways.items())]


def jobs(thread: Json) -> list[str]:
    if not (running := thread.get("background")):
        return []
    heading = f"{count(len(running), 'job')} in the background: threadhost jobs {short(thread['id'])}"
    return [dim(heading), *(dim(f"  {one_line(job['description'])}") for job in running)]


def folded_detail(thread: Json, turn: Json) -> list[str]:
    if not turn.get("error", {}).get("detail"):
        return []
    return [dim(f"Details: threadhost show {short(thread['id'])} --turn {turn['index'] + 1} --details")]
