"""Starting a turn and seeing it through, for `run` and `fork`."""

import os
import re
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import click

from threadhost.cli import summaries
from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.lookup import json_option
from threadhost.cli.output import (
    FAILED,
    INTERRUPTED,
    Json,
    count,
    dim,
    inert,
    note,
    say,
    say_json,
    short,
    tidy_path,
    warn,
)
from threadhost.cli.reading import subscribe
from threadhost.cli.view import View, ended, in_order

DENIED, TIMED_OUT = 3, 124


class Options(NamedTuple):
    """The values of `turn_options`."""

    worktree: bool
    mode: str | None
    model: str | None
    settings: tuple[str, ...]
    approve: str | None
    attachments: tuple[str, ...]
    strict: bool
    timeout: float | None
    wait: bool
    detach: bool
    as_json: bool

    def check(self) -> None:
        waiting = [name for name in ("strict", "timeout", "wait") if getattr(self, name)]
        if self.detach and waiting:
            raise click.UsageError(f"--{waiting[0]} needs this command to stay, so it cannot go with --detach.")


def _seconds(typed: str) -> float:
    if not (seconds := float(typed) if re.fullmatch(r"\d*\.?\d+", typed) else 0) > 0:
        raise ValueError(f"{typed!r} is not a number of seconds above 0")
    return seconds


def turn_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--worktree", is_flag=True, help="Work in a new git worktree, on a branch of its own."),
        click.option("--mode", metavar="MODE", help="One of the agent's modes, such as plan."),
        click.option("--model", metavar="MODEL", help="One of the agent's models."),
        click.option(
            "--option", "settings", metavar="ID=VALUE", multiple=True, help="Another of the agent's settings."
        ),
        click.option(
            "--approve",
            type=click.Choice(["all", "reads", "none", "ask"]),
            help="What to allow without asking. With ask, the turn waits for a person however long that takes.",
        ),
        click.option(
            "--attach",
            "attachments",
            type=click.Path(exists=True, dir_okay=False),
            multiple=True,
            help="Send this image or file along. Repeatable.",
        ),
        click.option("--strict", is_flag=True, help="Exit status 3 if a call was denied."),
        click.option(
            "--timeout", type=_seconds, metavar="SECONDS", help="Cancel the turn after this long. Exit status 124."
        ),
        click.option("--wait", is_flag=True, help="Stay until the thread is idle and has no background job."),
        click.option("-d", "--detach", is_flag=True, help="Print the thread's id and leave the turn running."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def note_worktree(thread: Json, is_new: bool = True) -> None:
    if worktree := thread.get("worktree"):
        note(dim(f"Working in {tidy_path(worktree['path'])}, on the branch {tidy_path(worktree['branch'])}"))
        for text in worktree.get("notes", ()) if is_new else ():
            note(dim(inert(text)))


def exit_status(turn: Json) -> int:
    return {"completed": 0, "cancelled": INTERRUPTED}.get(turn["status"], FAILED)


def send(
    client: Client, keyboard: Keyboard | None, thread: Json, prompt: list[Json], options: Options, is_new: bool = False
) -> int:
    """Returns the exit status."""
    turn_id = os.urandom(16).hex()

    def start() -> None:
        client.call("turn/start", threadId=thread["id"], turnId=turn_id, prompt=prompt, approve=options.approve)

    if not options.detach:
        if is_new:  # the agent starts while the screen is set up, and the host takes its checkpoint
            client.post("thread/prepare", threadId=thread["id"])
        return _follow_turn(client, keyboard, subscribe(client, thread), turn_id, start, options)
    start()
    if options.as_json:
        say_json({"threadId": thread["id"], "turnId": turn_id})
    else:
        say(thread["id"])
    if options.approve in (None, "reads") and not options.as_json:
        note(dim("A call that needs approval will be denied unless you are watching. With --approve ask, it waits."))
    return 0


def _follow_turn(
    client: Client, keyboard: Keyboard | None, view: View, turn_id: str, start: Callable[[], None], options: Options
) -> int:
    from threadhost.cli.live.loop import Left, TerminalLoop
    from threadhost.cli.live.printer import ThreadPrinter
    from threadhost.cli.live.screen import Screen, open_screen

    def is_followed(turn: Json) -> bool:
        """Its own turn, one that carries its reason for a refusal, and with --wait those of the agent's own."""
        if (own := view.turns.get(turn_id)) is None or turn["index"] < own["index"]:
            return False
        return bool(options.wait if turn["origin"] == "agent" else turn.get("clientId") == own.get("clientId"))

    def followed() -> list[Json]:
        return in_order(filter(is_followed, view.turns.values()))

    def cancels() -> str | None:
        return next((turn["id"] for turn in followed() if not ended(turn)), None) if followed() else turn_id

    def is_over() -> bool:
        if loop.cancelled:
            return view.has_ended(loop.cancelled)
        if options.wait and not loop.timed_out:
            return loop.is_at_rest() and cancels() is None
        return cancels() is None and not loop.expects_turn()

    name = short(view.thread["id"])
    screen = Screen(None, sys.stderr) if options.as_json else open_screen(sys.stderr)
    printer = ThreadPrinter(view, screen, is_followed, prompts=False)
    printer.after_turn = lambda turn: summaries.folded_detail(view.thread, turn)
    loop = TerminalLoop(client, printer, keyboard, cancels)
    loop.deadline = options.timeout and time.monotonic() + options.timeout
    try:
        with loop:
            start()  # in here, so that there is no moment at which Ctrl-C would leave the turn running
            loop.follow(until=is_over)
    except (Left, BrokenPipeError) as reason:
        if loop.interrupted:
            return INTERRUPTED
        if cancels():
            note(dim(f"The turn goes on: threadhost watch {name}, or threadhost cancel {name}"))
        if isinstance(reason, Left):
            return 0
        raise
    turns = list(filter(ended, followed()))
    entries = in_order(entry for entry in view.entries.values() if entry["turnId"] in {it["id"] for it in turns})
    status = exit_status(turns[-1])
    if loop.timed_out and (status or view.thread.get("background") or view.thread["status"] != "idle"):
        warn(f"The time limit of {options.timeout:g} s has passed.")
        status = TIMED_OUT
    elif options.strict and not loop.interrupted and (denied := sum(map(_is_denial, entries))):
        warn(f"{count(denied, 'call')} denied, which --strict does not accept.")
        status = DENIED
    if options.as_json:
        say_json(_outcome(view, turns, entries))
    else:
        note("\n" * (screen.frame is not None) + "\n".join([_closing_line(name, turns), *summaries.jobs(view.thread)]))
    return status


def _is_denial(entry: Json) -> bool:
    if entry["kind"] == "permission":
        chosen = (it for it in entry["options"] if it["optionId"] == entry.get("optionId"))
        return any(str(option.get("kind")).startswith("reject") for option in chosen)
    return bool(entry["kind"] == "notice" and entry["code"] == "permissionDenied")


def _closing_line(name: str, turns: list[Json]) -> str:
    changed = next((turn["changedFiles"] for turn in reversed(turns) if turn.get("changedFiles")), 0)
    changes = f"{count(changed, 'file')} changed: threadhost diff {name}" if changed else ""
    facts = [f"Thread {name}", summaries.tokens(turns), summaries.total_cost(it.get("cost") for it in turns), changes]
    return dim(" · ".join(filter(None, facts)))


def _outcome(view: View, turns: list[Json], entries: list[Json]) -> Json:
    answer = "\n\n".join(entry["text"] for entry in entries if entry["kind"] == "message")
    turn, *later = turns
    outcome = {"threadId": view.thread["id"], "turnId": turn["id"], "answer": answer, "turn": turn, "entries": entries}
    return outcome | ({"laterTurns": later} if later else {})
