"""Starting a turn and seeing it through, for `run` and `fork`."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple

import click

from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.lookup import json_option, subscribe
from threadhost.cli.output import FAILED, INTERRUPTED, Json, count, dim, note, say, say_json, short, tidy_path
from threadhost.cli.view import View, in_order


class Options(NamedTuple):
    """The values of `turn_options`."""

    worktree: bool
    mode: str | None
    model: str | None
    settings: tuple[str, ...]
    approve: str | None
    detach: bool
    as_json: bool


def turn_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--worktree", is_flag=True, help="Work in a new git worktree, on a branch of its own."),
        click.option("--mode", metavar="MODE", help="One of the agent's modes, such as plan."),
        click.option("--model", metavar="MODEL", help="One of the agent's models."),
        click.option(
            "--option", "settings", metavar="ID=VALUE", multiple=True, help="Another of the agent's settings."
        ),
        click.option("--approve", type=click.Choice(["all", "reads", "none"]), help="What to allow without asking."),
        click.option("-d", "--detach", is_flag=True, help="Print the thread's id and leave the turn running."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def note_worktree(thread: Json) -> None:
    if worktree := thread.get("worktree"):
        note(dim(f"Working in {tidy_path(worktree['path'])}, on the branch {tidy_path(worktree['branch'])}"))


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
        return _follow_turn(client, keyboard, subscribe(client, thread), turn_id, start, options.as_json)
    start()
    if options.as_json:
        say_json({"threadId": thread["id"], "turnId": turn_id})
    else:
        say(thread["id"])
    return 0


def _follow_turn(
    client: Client, keyboard: Keyboard | None, view: View, turn_id: str, start: Callable[[], None], as_json: bool
) -> int:
    from threadhost.cli.live.loop import Left, TerminalLoop
    from threadhost.cli.live.printer import ThreadPrinter
    from threadhost.cli.live.screen import Screen, open_screen

    name = short(view.thread["id"])
    screen = Screen(None, sys.stderr) if as_json else open_screen(sys.stderr)
    printer = ThreadPrinter(view, screen, lambda turn: turn["id"] == turn_id, prompts=False)

    loop = TerminalLoop(client, printer, keyboard, cancels=lambda: turn_id)
    try:
        with loop:
            start()  # in here, so that there is no moment at which Ctrl-C would leave the turn running
            loop.follow(until=lambda: view.has_ended(turn_id))
    except (Left, BrokenPipeError) as reason:
        if loop.interrupted:
            return INTERRUPTED
        if not view.has_ended(turn_id):
            note(dim(f"The turn goes on: threadhost watch {name}, or threadhost cancel {name}"))
        if isinstance(reason, Left):
            return 0
        raise
    turn = view.turns[turn_id]
    if as_json:
        say_json(_outcome(view, turn))
    else:
        changed = turn.get("changedFiles")
        changes = f" · {count(changed, 'file')} changed: threadhost diff {name}" if changed else ""
        note("\n" * (screen.frame is not None) + dim(f"Thread {name}{changes}"))
    return exit_status(turn)


def _outcome(view: View, turn: Json) -> Json:
    entries = in_order(entry for entry in view.entries.values() if entry["turnId"] == turn["id"])
    answer = "\n\n".join(entry["text"] for entry in entries if entry["kind"] == "message")
    return {"threadId": view.thread["id"], "turnId": turn["id"], "answer": answer, "turn": turn, "entries": entries}
