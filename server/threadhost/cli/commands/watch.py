"""Reading a thread: as it is, or as it goes on."""

import json
import os
import sys

import click

from threadhost.cli import summaries, wording
from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.live.loop import Left, TerminalLoop
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.screen import Screen, open_screen
from threadhost.cli.lookup import TURN_NUMBER, find_thread, json_option, numbered_turn, thread_argument
from threadhost.cli.output import INTERRUPTED, Json, bold, dim, note, one_line, say, say_json, short, tidy_path
from threadhost.cli.reading import read_thread
from threadhost.cli.turns import exit_status
from threadhost.cli.view import View, ended, in_order


@click.command()
@thread_argument
@click.option("--turn", "number", type=TURN_NUMBER, metavar="N", help="Only this turn.")
@click.option("--details", is_flag=True, help="Also print the raw output behind a failure.")
@json_option
def show(thread_id: str | None, number: int | None, details: bool, as_json: bool) -> None:
    """Print a thread."""
    client = Client()
    view = read_thread(client, find_thread(client, thread_id), long_strings="all" if as_json else "text")
    wanted = {numbered_turn(view, number)["id"]} if number else set(view.turns)
    if as_json:
        state = view.snapshot()
        turns = [turn for turn in state["turns"] if turn["id"] in wanted]
        entries = [entry for entry in state["entries"] if entry["turnId"] in wanted]
        say_json({"thread": view.thread, "turns": turns, "entries": entries})
        return
    screen = open_screen(sys.stdout)
    _introduce(screen, view)
    printer = ThreadPrinter(view, screen, lambda turn: turn["id"] in wanted, prompts=True)
    printer.after_turn = wording.detail if details else lambda turn: summaries.folded_detail(view.thread, turn)
    printer.tell()
    printer.tell_unfinished()
    screen.lines([*summaries.hold(view.thread), *summaries.jobs(view.thread)])
    screen.refresh([])
    is_unseen = view.thread.get("attention") in ("failed", "completed")
    # A person is there if either stream is a terminal, as with `show | less`.
    if is_unseen and (sys.stdout.isatty() or sys.stderr.isatty()) and numbered_turn(view, None)["id"] in wanted:
        client.call("thread/seen", threadId=view.thread["id"])


@click.command()
@thread_argument
@click.option("-f", "--follow", is_flag=True, help="Stay for later turns too.")
@click.option("--wait", is_flag=True, help="Stay until the thread is idle and has no background job.")
@json_option
def watch(thread_id: str | None, follow: bool, wait: bool, as_json: bool) -> None:
    """Follow a thread live, and answer what its agent asks.

    Ends when the thread is idle, with the exit status that `run` would have for its last turn. On a terminal, Ctrl-C
    cancels the running turn and Ctrl-D leaves it running.
    """
    keyboard = None if as_json else Keyboard.find()
    client = Client(attended=keyboard is not None)
    thread = find_thread(client, thread_id)
    if as_json:
        view = View(client.call("thread/subscribe", threadId=thread["id"]))
    else:
        view = read_thread(client, thread, lambda it: it.turns and it.is_whole(_current_turn(it)), "text")
        view.catch_up(client.call("thread/subscribe", threadId=thread["id"], afterSeq=view.seq, splitTurns=True))
    turns = in_order(view.turns.values())
    first = _current_turn(view)["index"] if turns else 0
    if as_json:
        say(json.dumps(view.snapshot()))
        screen = Screen(None, click.open_file(os.devnull, "w"))
    else:
        screen = open_screen(sys.stdout)
        _introduce(screen, view)

    def cancels() -> str | None:
        running = view.running()
        return running["id"] if running and keyboard else None

    def is_over() -> bool:
        if loop.cancelled in view.turns:
            return ended(view.turns[loop.cancelled])
        if follow or wait:
            return not follow and loop.is_at_rest()
        is_held = "hold" in view.thread and view.thread["status"] == "idle"
        return is_held or (all(map(ended, view.turns.values())) and not loop.expects_turn())

    printer = ThreadPrinter(view, screen, lambda it: it["index"] >= first, prompts=True)
    printer.after_turn = lambda turn: summaries.folded_detail(view.thread, turn)
    loop = TerminalLoop(client, printer, keyboard, cancels)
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
    if view.thread.get("background") and not as_json:
        note("\n".join(summaries.jobs(view.thread)))
    elif was_idle and not (as_json or wait):
        note(dim("The thread is idle. With --follow, this would wait for its next turn."))
    over = in_order(filter(ended, view.turns.values()))
    sys.exit(exit_status(over[-1]) if over else 0)


def _current_turn(view: View) -> Json:
    """The first that is unfinished or held, or else the last."""
    turns, held = in_order(view.turns.values()), view.thread.get("hold", {}).get("turnId")
    return next((turn for turn in turns if not ended(turn) or turn["id"] == held), turns[-1])


def _introduce(screen: Screen, view: View) -> None:
    thread = view.thread
    facts = [short(thread["id"]), thread["agent"], thread.get("mode"), tidy_path(thread["cwd"])]
    if worktree := thread.get("worktree"):
        facts.append(f"branch {worktree['branch']}")
    if origin := thread.get("forkedFrom"):
        facts.append(f"forked from {short(origin['threadId'])}")
    facts += [None if view.older else summaries.tokens(view.turns.values()), summaries.thread_cost(thread)]
    about = one_line(" · ".join(filter(None, facts)), 1000)
    screen.lines([bold(one_line(thread["title"]) or "Untitled"), dim(about)])
    screen.gap()
