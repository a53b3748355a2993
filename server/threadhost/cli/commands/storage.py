"""What takes the space in the state folder, and freeing it."""

import sys
import time

import click

from threadhost.cli.client import Client
from threadhost.cli.lookup import json_option
from threadhost.cli.output import Failure, Json, ago, count, dim, note, one_line, say, say_json, short, table, warn

DAY = 24 * 3600


@click.group(invoke_without_command=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, metavar="N", help="Rows in each list (10).")
@json_option
@click.pass_context
def storage(ctx: click.Context, limit: int, as_json: bool) -> None:
    """Show what takes the disk space, and free it."""
    if ctx.invoked_subcommand:
        return
    usage = Client().call("storage/usage", limit=limit)
    if as_json:
        say_json(usage)
        return
    say(f"{one_line(usage['folder'])} takes {_size(usage['bytes'])}. Its disk has {_size(usage['freeBytes'])} free.")
    for key, heading in (("parts", "PART"), ("checkpoints", "CHECKPOINTS OF"), ("worktrees", "WORKTREE")):
        if rows := [[_size(part["bytes"]), one_line(part["name"])] for part in usage[key]]:
            say("\n".join(["", *table(["SIZE", heading], rows)]))
    if usage["threads"]:
        say("\n".join(["", *_thread_table(usage["threads"])]))
        note(dim("\nFree space with `threadhost delete THREAD` or `threadhost storage prune --older-than DAYS`."))


@storage.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 100_000),
    required=True,
    metavar="DAYS",
    help="The least age.",
)
@click.option("--dry-run", is_flag=True, help="List them, and delete nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
def prune(days: int, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Delete old threads of all folders for good, with their checkpoints."""
    client, before = Client(), time.time() - days * DAY
    result = client.call("storage/prune", before=before, dryRun=True)
    threads = result["threads"]
    if threads and not as_json:
        say("\n".join(_thread_table(threads)))
    if threads and not dry_run:
        question = f"Delete {count(len(threads), 'thread')} for good?"
        if not yes and (as_json or not sys.stdin.isatty()):
            raise Failure(f"Nothing was deleted. Add --yes to delete {count(len(threads), 'thread')}.")
        if not yes and not click.confirm(question, err=True):
            raise Failure("Nothing was deleted.")
        # Only those that were listed, and only if they are still that old.
        done = client.call("storage/prune", before=before, threadIds=[thread["threadId"] for thread in threads])
        result = done | {"warnings": result["warnings"] + done["warnings"]}
        summary = f"Deleted {count(len(result['threads']), 'thread')}, and freed {_size(result['freedBytes'])}."
    elif threads:
        summary = f"This would delete {count(len(threads), 'thread')}."
    else:
        summary = f"No thread has been unused for {count(days, 'day')}."
    _report(result, summary, as_json)


@storage.command()
@json_option
def compact(as_json: bool) -> None:
    """Shrink the store and pack the checkpoints. Nothing is lost."""
    result = Client().call("storage/compact")
    _report(result, f"Freed {_size(result['freedBytes'])}.", as_json)


def _report(result: Json, summary: str, as_json: bool) -> None:
    if as_json:
        say_json(result)
        return
    for warning in result["warnings"]:
        warn(warning)
    say(summary)


def _thread_table(threads: list[Json]) -> list[str]:
    rows = [[_size(it["bytes"]), short(it["threadId"]), ago(it["updatedAt"]), one_line(it["title"])] for it in threads]
    return table(["SIZE", "THREAD", "UPDATED", "TITLE"], rows)


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB" if size >= 1e5 else f"{size / 1e3:.0f} kB"
