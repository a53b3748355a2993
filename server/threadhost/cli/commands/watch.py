"""Reading a thread: as it is, or as it goes on."""

import json
import os
import sys

import click

from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.live.loop import Left, TerminalLoop
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.screen import Screen, open_screen
from threadhost.cli.lookup import (
    TURN_NUMBER,
    find_thread,
    json_option,
    numbered_turn,
    read_thread,
    subscribe,
    thread_argument,
)
from threadhost.cli.output import INTERRUPTED, Json, bold, dim, note, one_line, say, say_json, short, tidy_path
from threadhost.cli.turns import exit_status
from threadhost.cli.view import ended, in_order


@click.command()
@thread_argument
@click.option("--turn", "number", type=TURN_NUMBER, metavar="N", help="Only this turn.")
@json_option
def show(thread_id: str | None, number: int | None, as_json: bool) -> None:
    """Print a thread."""
    client = Client()
    view = read_thread(client, find_thread(client, thread_id))
    wanted = {numbered_turn(view, number)["id"]} if number else set(view.turns)
    if as_json:
        state = view.snapshot()
        turns = [turn for turn in state["turns"] if turn["id"] in wanted]
        entries = [entry for entry in state["entries"] if entry["turnId"] in wanted]
        say_json({"thread": view.thread, "turns": turns, "entries": entries})
        return
    screen = open_screen(sys.stdout)
    _introduce(screen, view.thread)
    printer = ThreadPrinter(view, screen, lambda turn: turn["id"] in wanted, prompts=True)
    printer.tell()
    printer.tell_unfinished()
    screen.refresh([])


@click.command()
@thread_argument
@click.option("-f", "--follow", is_flag=True, help="Stay for later turns too.")
@json_option
def watch(thread_id: str | None, follow: bool, as_json: bool) -> None:
    """Follow a thread live, and answer what its agent asks.

    Ends when the thread is idle, with the exit status that `run` would have for its last turn. On a terminal, Ctrl-C
    cancels the running turn and Ctrl-D leaves it running.
    """
    keyboard = None if as_json else Keyboard.find()
    client = Client(attended=keyboard is not None)
    view = subscribe(client, find_thread(client, thread_id))
    turns = in_order(view.turns.values())
    first = next((turn["index"] for turn in turns if not ended(turn)), turns[-1]["index"] if turns else 0)
    if as_json:
        say(json.dumps(view.snapshot()))
        screen = Screen(None, click.open_file(os.devnull, "w"))
    else:
        screen = open_screen(sys.stdout)
        _introduce(screen, view.thread)

    def cancels() -> str | None:
        running = view.running()
        return running["id"] if running and keyboard else None

    def is_over() -> bool:
        if loop.cancelled in view.turns:
            return ended(view.turns[loop.cancelled])
        return not follow and all(map(ended, view.turns.values()))

    loop = TerminalLoop(
        client, ThreadPrinter(view, screen, lambda it: it["index"] >= first, prompts=True), keyboard, cancels
    )
    if as_json:
        loop.on_batch = lambda batch: say(json.dumps(batch))
    was_idle = all(map(ended, turns))
    try:
        with loop:
            loop.follow(until=is_over)
    except Left:
        return
    if loop.interrupted:
        sys.exit(INTERRUPTED)
    if was_idle and not as_json:
        note(dim("The thread is idle. With --follow, this would wait for its next turn."))
    sys.exit(exit_status(numbered_turn(view, None)) if view.turns else 0)


def _introduce(screen: Screen, thread: Json) -> None:
    facts = [short(thread["id"]), thread["agent"], thread.get("mode"), tidy_path(thread["cwd"])]
    if worktree := thread.get("worktree"):
        facts.append(f"branch {worktree['branch']}")
    if origin := thread.get("forkedFrom"):
        facts.append(f"forked from {short(origin['threadId'])}")
    about = one_line(" · ".join(filter(None, facts)), 1000)
    screen.lines([bold(one_line(thread["title"]) or "Untitled"), dim(about)])
    screen.gap()
