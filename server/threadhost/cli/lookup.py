"""Finding the thread and the turn that a command line means, and the options that commands share."""

import os
import sys
from typing import Literal

import click

from threadhost.cli.client import Client
from threadhost.cli.output import Failure, Json, ago, count, note, short, table
from threadhost.cli.reading import read_thread
from threadhost.cli.view import View, in_order

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
thread_argument = click.argument("thread_id", metavar="[THREAD]", required=False)
NO_THREADS_HERE = "This folder has no threads. `threadhost list --all` shows those of other folders."
MOST_OFFERED = 9
MOST_SEARCHED = 500
TURN_NUMBER = click.IntRange(min=1)


def find_thread(client: Client, prefix: str | None, ask: bool | Literal["busy"] = False) -> Json:
    """With no prefix, the newest thread of this folder.

    A command that changes something can `ask`: then a person chooses if threads work in several worktrees, and with
    "busy" only among those at work. A script always gets the newest.
    """
    if prefix == "":
        raise click.UsageError("The thread's id is empty.")
    if prefix:
        thread: Json = client.call("thread/get", threadId=prefix)["thread"]
        return thread
    asks = ask and has_person()
    found: list[Json] = client.call("thread/list", cwd=os.getcwd(), limit=MOST_SEARCHED if asks else 1)["threads"]
    if not found:
        raise Failure(NO_THREADS_HERE)
    if ask == "busy":
        meant = [thread for thread in found if thread["status"] != "idle"]
        if not any("worktree" in thread for thread in meant):
            return found[0]
    else:
        meant = newest_in_each_place([it for it in found if it is found[0] or _is_open(it)])
    return choose_thread(meant or found[:1])


def find_worktree_thread(client: Client, prefix: str | None, landed: bool = False) -> Json:
    """With no prefix, the thread whose worktree is meant. Unless `landed`, those with work to land come first."""
    if prefix is not None:
        return find_thread(client, prefix)
    if not (found := worktree_threads(client)):
        raise Failure("This folder has no threads in worktrees. `threadhost run --worktree` starts one.")
    meant = [thread for thread in found if thread["worktree"].get("landed", False) == landed] or found
    if meant[1:] and not has_person():
        raise click.UsageError(f"Name the thread: {', '.join(short(it['id']) for it in meant[:MOST_OFFERED])}.")
    return choose_thread(meant)


def worktree_threads(client: Client) -> list[Json]:
    """The newest thread of each worktree of this folder."""
    found = client.call("thread/list", cwd=os.getcwd(), limit=MOST_SEARCHED)["threads"]
    return newest_in_each_place([it for it in found if "worktree" in it and not it["worktree"].get("removed")])


def _is_open(thread: Json) -> bool:
    worktree = thread.get("worktree", {})
    return not (worktree.get("landed") or worktree.get("removed"))


def newest_in_each_place(threads: list[Json]) -> list[Json]:
    """One thread for each worktree, and one for the folder itself."""
    places: dict[str | None, Json] = {}
    for thread in threads:
        places.setdefault(thread.get("worktree", {}).get("path"), thread)
    return list(places.values())


def has_person() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def choose_thread(threads: list[Json]) -> Json:
    if not threads[1:]:
        return threads[0]
    offered = threads[:MOST_OFFERED]
    rows = [
        (
            str(number),
            short(thread["id"]),
            thread["status"],
            ago(thread["updatedAt"]),
            thread.get("worktree", {}).get("branch", "(this folder)"),
            thread["title"],
        )
        for number, thread in enumerate(offered, 1)
    ]
    note("\n".join(table(("", "THREAD", "STATUS", "UPDATED", "BRANCH", "TITLE"), rows)))
    chosen: int = click.prompt("Which thread", type=click.IntRange(1, len(offered)), err=True)
    return offered[chosen - 1]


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
