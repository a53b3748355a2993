"""Finding, cancelling, renaming, exporting and deleting threads."""

import json
import os
import sys
from collections.abc import Callable

import click

from threadhost.cli import summaries
from threadhost.cli.client import Client
from threadhost.cli.lookup import NO_THREADS_HERE, find_thread, json_option, thread_argument
from threadhost.cli.output import (
    Json,
    ago,
    count,
    dim,
    inert,
    note,
    one_line,
    say,
    say_json,
    short,
    table,
    tidy_path,
    warn,
)

LARGEST_PAGE = 500


def _limit_option(default: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    limit = click.IntRange(min=1)
    return click.option(
        "-n", "--limit", type=limit, default=default, metavar="N", help=f"At most N threads ({default})."
    )


@click.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Of every folder, not only this one and those below it.")
@_limit_option(50)
@json_option
def list_threads(everywhere: bool, limit: int, as_json: bool) -> None:
    """List this folder's threads, and which of them need you.

    On a terminal those come first. In a pipe and in JSON, the newest does.
    """
    found = _find(not everywhere, None, limit, attention_first=sys.stdout.isatty() and not as_json)
    if as_json:
        say_json({"threads": found["threads"], "hasMore": found["hasMore"]})
    elif found["threads"]:
        say("\n".join(_thread_table(found["threads"], everywhere)))
        _note_more(found)
    elif everywhere:
        note('There are no threads yet. Start one: threadhost run "explain this project"')
    else:
        note(NO_THREADS_HERE)
        if stranded := Client().call("thread/stranded")["threads"]:
            newest = stranded[0]
            note(f"The folder of {count(len(stranded), 'thread')} is gone, such as {tidy_path(newest['cwd'])}.")
            note(f"If it has moved here, go on with: threadhost fork {short(newest['id'])}")


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--here", is_flag=True, help="Only in this folder and those below it.")
@_limit_option(20)
@json_option
def search(words: tuple[str, ...], here: bool, limit: int, as_json: bool) -> None:
    """Search the text of all threads."""
    if not (query := " ".join(words).strip()):
        raise click.UsageError("There is nothing to search for.")
    found = _find(here, query, limit)
    if as_json:
        say_json(found)
        return
    if not found["threads"]:
        note("No thread matches.")
        return
    header, *rows = _thread_table(found["threads"], with_folders=not here)
    say(header)
    for thread, row in zip(found["threads"], rows, strict=True):
        say(row)
        for match in found["matches"]:
            if match["threadId"] == thread["id"]:
                say(f"    {dim(one_line(match['snippet']))}")
    _note_more(found)


@click.command()
@thread_argument
@json_option
def cancel(thread_id: str | None, as_json: bool) -> None:
    """Cancel a thread's running turn, and those that wait behind it."""
    client = Client()
    thread = find_thread(client, thread_id, ask="busy")
    cancelled = client.call("thread/cancel", threadId=thread["id"])["cancelled"]
    if as_json:
        say_json({"threadId": thread["id"], "cancelled": cancelled})
    elif cancelled:
        say(f"Cancelled {count(len(cancelled), 'turn')} of thread {short(thread['id'])}.")
    elif thread.get("hold"):
        say(f"Thread {short(thread['id'])} no longer waits for its usage limit.")
    else:
        say(f"{'No turn' if thread.get('background') else 'Nothing'} is running in thread {short(thread['id'])}.")
    if thread.get("background") and not as_json:
        note("\n".join(summaries.jobs(thread)))


@click.command()
@click.argument("thread_id", metavar="THREAD")
@click.argument("words", metavar="TITLE", nargs=-1, required=True)
@json_option
def rename(thread_id: str, words: tuple[str, ...], as_json: bool) -> None:
    """Give a thread a title, which its agent then leaves alone."""
    if not (title := " ".join(" ".join(words).split())):
        raise click.UsageError("The title is empty.")
    client = Client()
    thread = client.call("thread/configure", threadId=find_thread(client, thread_id)["id"], title=title)["thread"]
    if as_json:
        say_json({"thread": thread})
    else:
        say(f"Renamed {short(thread['id'])} to {one_line(thread['title'])}")


@click.command()
@click.argument("thread_ids", metavar="[THREAD]...", nargs=-1)
@json_option
def seen(thread_ids: tuple[str, ...], as_json: bool) -> None:
    """Clear the mark on threads that have failed or finished. By default, on all in this folder."""
    client = Client()
    threads = [find_thread(client, prefix) for prefix in thread_ids] or _find(True, None, sys.maxsize)["threads"]
    unseen = [thread["id"] for thread in threads if thread.get("attention") in ("failed", "completed")]
    for thread_id in unseen:
        client.call("thread/seen", threadId=thread_id)
    if as_json:
        say_json({"seen": unseen})
    else:
        say(f"Marked {count(len(unseen), 'thread')} as seen.")


@click.command()
@thread_argument
@json_option
def export(thread_id: str | None, as_json: bool) -> None:
    """Print a whole thread as Markdown or JSON."""
    client = Client()
    thread = find_thread(client, thread_id)
    text = client.call("thread/export", threadId=thread["id"], format="json" if as_json else "markdown")["text"]
    if as_json:
        say_json(json.loads(text))
    else:
        say(inert(text).removesuffix("\n"))


@click.command()
@click.argument("thread_ids", metavar="THREAD...", nargs=-1, required=True)
@click.option("--remove-worktree", is_flag=True, help="Remove a thread's worktree even if there is work in it.")
@json_option
def delete(thread_ids: tuple[str, ...], remove_worktree: bool, as_json: bool) -> None:
    """Delete threads for good. The files that they changed stay as they are."""
    client = Client()
    # All are looked up first, so that a typing mistake deletes nothing.
    threads = {thread["id"]: thread for thread in (find_thread(client, prefix) for prefix in thread_ids)}
    deleted = []
    for thread in threads.values():
        result = client.call("thread/delete", threadId=thread["id"], removeWorktree=remove_worktree or None)
        deleted.append({"threadId": thread["id"], **result})
        if not as_json:
            say(f"Deleted {short(thread['id'])} {one_line(thread['title'])}".rstrip())
            if reason := result.get("keptReason"):
                warn(reason)
    if as_json:
        say_json({"deleted": deleted})


def _find(here: bool, query: str | None, limit: int, attention_first: bool = False) -> Json:
    client = Client()
    threads: list[Json] = []
    matches: list[Json] = []
    wanted = {"cwd": os.getcwd() if here else None, "query": query, "attentionFirst": attention_first or None}
    cursor = None
    while True:
        size = min(limit - len(threads), LARGEST_PAGE)
        page = client.call("thread/list", **wanted, cursor=cursor, limit=size)
        threads += page["threads"]
        matches += page.get("matches", ())
        cursor = page.get("nextCursor")
        if cursor is None or len(threads) >= limit:
            return {"threads": threads, "matches": matches, "hasMore": cursor is not None}


def _thread_table(threads: list[Json], with_folders: bool) -> list[str]:
    """Scripts read the first four columns, so in a pipe the attention has a column of its own after them."""
    for_person = sys.stdout.isatty()
    columns = {
        "THREAD": [short(thread["id"]) for thread in threads],
        "STATUS": [summaries.state(thread) if for_person else thread["status"] for thread in threads],
        "AGENT": [thread["agent"] for thread in threads],
        "UPDATED": [ago(thread["updatedAt"]) for thread in threads],
        "FOLDER": [_folder(thread) if with_folders else "" for thread in threads],
        "BRANCH": [thread.get("worktree", {}).get("branch", "") for thread in threads],
        "ATTENTION": ["" if for_person else thread.get("attention", "") for thread in threads],
        "FILES": [str(thread.get("changedFiles") or "") for thread in threads],
        "COST": [summaries.thread_cost(thread) for thread in threads],
        "TITLE": [thread["title"] or "Untitled" for thread in threads],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return table(list(columns), list(zip(*columns.values(), strict=True)), summaries.COLOURS)


def _folder(thread: Json) -> str:
    path = tidy_path(thread.get("worktree", {}).get("repository") or thread["cwd"])
    return path if len(path) <= 30 else "…" + path[-29:]


def _note_more(found: Json) -> None:
    if found["hasMore"]:
        note(dim("There are more. --limit shows them."))
