"""Finding the thread and the turn that a command line means, and the options that commands share."""

import os
from collections.abc import Callable

import click

from threadhost.cli.client import Client
from threadhost.cli.output import Failure, Json, count, short
from threadhost.cli.view import View, in_order

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
thread_argument = click.argument("thread_id", metavar="[THREAD]", required=False)
LARGEST_INTEGER = 2**31 - 1  # of LSP
NO_THREADS_HERE = "This folder has no threads. `threadhost list --all` shows those of other folders."
TURN_NUMBER = click.IntRange(min=1)


def find_thread(client: Client, prefix: str | None) -> Json:
    """With no prefix, the newest thread of this folder."""
    if prefix == "":
        raise click.UsageError("The thread's id is empty.")
    found: list[Json]
    if prefix:
        found = [client.call("thread/get", threadId=prefix)["thread"]]
    else:
        found = client.call("thread/list", cwd=os.getcwd(), limit=1)["threads"]
    if not found:
        raise Failure(NO_THREADS_HERE)
    return found[0]


def subscribe(client: Client, thread: Json) -> View:
    return View(client.call("thread/subscribe", threadId=thread["id"]))


def read_thread(client: Client, thread: Json, enough: Callable[[View], object] = lambda view: False) -> View:
    """The turns, newest first, until there are `enough`. Unlike a subscription, this starts no queued turn."""
    view = View({"seq": 0, "thread": thread, "turns": [], "entries": [], "hasMore": True})
    while view.has_more and not enough(view):
        oldest = min((turn["index"] for turn in view.turns.values()), default=LARGEST_INTEGER)
        view.add_page(client.call("thread/history", threadId=thread["id"], beforeIndex=oldest))
    return view


def numbered_turn(view: View, number: int | None) -> Json:
    """People count turns from 1. With no number, the last turn."""
    turns = in_order(view.turns.values())
    if found := [turn for turn in turns if number in (None, turn["index"] + 1)]:
        return found[-1]
    missing = f", and no turn {number}" if number else ""
    raise Failure(f"Thread {short(view.thread['id'])} has {count(len(turns), 'turn')}{missing}.")


def turn_id_of(client: Client, thread: Json, number: int | None) -> str | None:
    """The id of the turn with that number. None leaves the choice to the host."""
    if number is None:
        return None
    view = read_thread(client, thread, enough=lambda view: any(it["index"] < number for it in view.turns.values()))
    return str(numbered_turn(view, number)["id"])
