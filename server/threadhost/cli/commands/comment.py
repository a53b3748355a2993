"""Writing comments on a thread's changes, and sending them to its agent."""

import os
import sys
from typing import Any

import click

from threadhost.cli import turns
from threadhost.cli.client import Client
from threadhost.cli.commands.review import resolve
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.lookup import TURN_NUMBER, find_thread, json_option, turn_id_of
from threadhost.cli.output import Json, bold, dim, inert, note, one_line, say, say_json, short, tidy_path
from threadhost.cli.places import lines_of_file

_QUOTED_LINES = 6


class _SendingDrafts(Client):
    """A client whose prompts take the thread's drafts along. The two methods have the same params."""

    def call(self, method: str, /, **params: Any) -> Json:
        return super().call("comment/send" if method == "turn/start" else method, **params)


@click.command()
@click.argument("words", metavar="[FILE:LINE TEXT]", nargs=-1)
@click.option("-t", "--thread", "thread_id", metavar="THREAD", help="Default: the newest thread of this folder.")
@click.option("--turn", "number", type=TURN_NUMBER, metavar="N", help="Count lines as in that turn's diff.")
@click.option("--old", is_flag=True, help="Count lines on the old side of the diff, for removed ones.")
@click.option("--edit", "edited", metavar="ID", help="Give that draft this TEXT.")
@click.option("--delete", "deleted", metavar="ID", help="Delete that comment.")
@click.option("--send", is_flag=True, help="Send all drafts as one prompt, after TEXT if there is any.")
@click.option("--approve", type=click.Choice(["all", "reads", "none", "ask"]), help="With --send, as for `run`.")
@click.option("--detach", is_flag=True, help="With --send, do not wait for the turn.")
@json_option
def comment(
    words: tuple[str, ...],
    thread_id: str | None,
    number: int | None,
    old: bool,
    edited: str | None,
    deleted: str | None,
    send: bool,
    approve: str | None,
    detach: bool,
    as_json: bool,
) -> None:
    """Comment on lines, and send that to the agent.

    With no argument, lists the drafts. They are kept by the host, and every editor shows them.
    """
    adds = bool(words) and not (edited or send)
    if sum(map(bool, (edited, deleted, send, adds))) > 1:
        raise click.UsageError("Give only one of FILE:LINE, --edit, --delete and --send.")
    if ((number or old) and not adds) or ((approve or detach) and not send):
        raise click.UsageError("--turn and --old go with FILE:LINE, and --approve and --detach with --send.")
    keyboard = Keyboard.find(False) if send else None
    client = _SendingDrafts(attended=keyboard is not None and not detach)
    thread, text = find_thread(client, thread_id, ask=True), " ".join(words)
    if send:
        unset: Json = dict.fromkeys(turns.Options._fields)
        options = turns.Options(**unset)._replace(approve=approve, detach=detach, as_json=as_json)
        opening = [{"type": "text", "text": text}] if text else []
        sys.exit(turns.send(client, keyboard, thread, opening, options))
    if edited:
        result = client.call("comment/edit", threadId=thread["id"], commentId=edited, text=text)
    elif deleted:
        result = client.call("comment/delete", threadId=thread["id"], commentId=deleted) or {}
    elif adds:
        result = _add(client, thread, words, number, old)
    else:
        result = client.call("comment/list", threadId=thread["id"])
    if as_json:
        say_json(result)
    elif not deleted:
        _show_drafts(thread, result["comments"] if "comments" in result else [result["comment"]])


def _add(client: Client, thread: Json, words: tuple[str, ...], number: int | None, old: bool) -> Json:
    place = lines_of_file(words[0])
    where = place.params(os.path.abspath(place.path)) | {"side": "current"}
    if number or old:
        changes = client.call(
            "turn/changes", threadId=thread["id"], turnId=turn_id_of(client, thread, number), diffs=False
        )
        where = place.params(resolve(changes, place.path))
        where |= {"turnId": changes["turnId"], "side": "before" if old else "after"}
    return client.call("comment/add", threadId=thread["id"], text=" ".join(words[1:]), **where)


def _show_drafts(thread: Json, comments: list[Json]) -> None:
    drafts = [comment for comment in comments if comment["status"] == "draft"]
    for draft in drafts:
        place = draft.get("current", draft)
        lines = f"{place['line']}" + f"-{place['endLine']}" * (place["endLine"] > place["line"])
        remark = ", its lines are gone" if draft["outdated"] else ", on the old lines" * (draft["side"] == "before")
        say(f"{bold(one_line(tidy_path(draft['file'], os.getcwd()), 1000))}:{lines}  {dim(draft['id'] + remark)}")
        quote = inert(draft["quote"]).split("\n")
        for line in quote[:_QUOTED_LINES] + ["…"] * bool(quote[_QUOTED_LINES:]):
            say(dim(f"  │ {line}"))
        say("\n".join(f"  {line}" for line in inert(draft["text"]).splitlines()))
    name = short(thread["id"])
    note(dim(f"To send: threadhost comment --thread {name} --send" if drafts else f"Thread {name} has no drafts."))
