"""What turns changed on the disk, and taking it back."""

import os
import sys
from typing import Any

import click

from threadhost.cli import wording
from threadhost.cli.client import Client
from threadhost.cli.lookup import TURN_NUMBER, find_thread, json_option, thread_argument, turn_id_of
from threadhost.cli.output import FAILED, Failure, Json, bold, dim, inert, note, one_line, say, say_json, short, warn
from threadhost.cli.places import Lines, lines_of_file
from threadhost.paths import is_within

_MOST_NAMED = 30
_REVERTED = {"all": "reverted", "part": "partly reverted"}
_WOULD = {"restored": "Would restore", "removed": "Would remove", "changed": "Would change"}
_UNDONE = {"restored": "Restored", "removed": "Removed", "changed": "Restored"}

turn_option = click.option(
    "--turn", "number", type=TURN_NUMBER, metavar="N", help="This turn. Default: the last one that changed files."
)
file_option = click.option("--file", "paths", metavar="PATH", multiple=True, help="Only this file or folder.")


@click.command()
@thread_argument
@turn_option
@click.option("--all", "every_turn", is_flag=True, help="All of the thread's turns together.")
@file_option
@click.option("--stat", is_flag=True, help="Only list the files.")
@json_option
def diff(
    thread_id: str | None, number: int | None, every_turn: bool, paths: tuple[str, ...], stat: bool, as_json: bool
) -> None:
    """Show what a turn changed."""
    if number and every_turn:
        raise click.UsageError("Give --turn or --all, not both.")
    client = Client()
    thread = find_thread(client, thread_id)
    method = "thread/changes" if every_turn else "turn/changes"
    scope: Json = {"threadId": thread["id"], "turnId": turn_id_of(client, thread, number)}
    if paths:
        listing = client.call(method, **scope, diffs=False)
        scope |= {"turnId": listing.get("turnId"), "paths": [resolve(listing, path) for path in paths]}
    changes = client.call(method, **scope)
    if as_json:
        say_json(changes)
        return
    subject = f"Thread {short(thread['id'])}" if every_turn else _name(thread, changes)
    note(dim(f"{subject} changed {'these files' if changes['files'] else 'no files'}."))
    print_changes(changes, stat)


def print_changes(changes: Json, stat: bool) -> None:
    """Print each file's diff, or with `stat` one line for it, and the warnings."""
    for file in changes["files"]:
        say(_summary(file) if stat else _patch(file))
        if file.get("reverted") and not stat:
            note(dim(f"{one_line(file['path'], 1000)} is {_REVERTED[file['reverted']]}."))
    for path in changes["skipped"]:
        if path not in changes["unrestorable"]:
            warn(f"{path} was skipped: it is too large, or cannot be read.")
    for warning in [*_unrestorable(changes), *changes["warnings"]]:
        warn(warning)


@click.command()
@thread_argument
@turn_option
@file_option
@click.option("--hunk", "hunks", metavar="ID", multiple=True, help="Only this hunk, by the id that `diff` shows.")
@click.option(
    "--line",
    "lines",
    type=lines_of_file,
    metavar="FILE:LINE",
    multiple=True,
    help="Only the change at these lines, as they are now.",
)
@click.option("--onward", is_flag=True, help="Every later turn too.")
@click.option("-n", "--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option("--force", is_flag=True, help="Also remove files that may be the only copy of something.")
@click.option("--undo", is_flag=True, help="Bring back what the last revert took away.")
@json_option
def revert(thread_id: str | None, undo: bool, as_json: bool, **choices: Any) -> None:
    """Take back what a turn changed, and keep your own edits.

    A file that cannot be merged is left as it is, and the exit status is then 1.
    """
    if undo and any(choices.values()):
        raise click.UsageError("--undo takes back the whole of the last revert, and goes with no other choice.")
    client = Client()
    if undo:
        last = client.call("revert/last", cwd=os.getcwd()).get("revert") if thread_id is None else None
        thread = find_thread(client, last["threadId"] if last else thread_id)
        result = client.call("revert/undo", threadId=thread["id"])
    else:
        thread = find_thread(client, thread_id, ask=True)
        result = _revert(client, thread, **choices)
        if not as_json:
            note(dim(_name(thread, result) + (", and every later turn:" if choices["onward"] else ":")))
    if as_json:
        say_json(result)
    else:
        for line in report(thread, result, undo, choices["dry_run"]):
            say(line)
    sys.exit(FAILED if result["conflicts"] else 0)


def _revert(
    client: Client,
    thread: Json,
    number: int | None,
    paths: tuple[str, ...],
    hunks: tuple[str, ...],
    lines: tuple[Lines, ...],
    onward: bool,
    dry_run: bool,
    force: bool,
) -> Json:
    scope: Json = {"threadId": thread["id"], "turnId": turn_id_of(client, thread, number), "onward": onward or None}
    if paths or lines:
        changes = client.call("turn/changes", **scope, diffs=False)
        chosen = {name for path in paths for name in _at_or_below(changes, resolve(changes, path))}
        scope |= {"turnId": changes["turnId"], "paths": sorted(chosen & {file["path"] for file in changes["files"]})}
        scope["lines"] = [place.params(resolve(changes, place.path)) | {"side": "current"} for place in lines]
    return client.call("revert/preview" if dry_run else "turn/revert", **scope, hunks=list(hunks) or None, force=force)


def report(thread: Json, result: Json, undone: bool = False, preview: bool = False) -> list[str]:
    """The lines that tell what a revert or an undo did, or would do."""
    lines = []
    for file in result["files"]:
        verb = (_WOULD if preview else _UNDONE if undone else {}).get(file["action"], "Reverted")
        lines.append(f"{click.style(verb, fg='green')} {one_line(file['path'], 1000)}")
    for path in result["conflicts"]:
        reason = result["reasons"].get(path, "It has changed since.")
        verb = "Would leave" if preview else "Left"
        lines.append(f"{click.style(verb, fg='red')} {one_line(f'{path}: {reason}', 2000)}")
    lines = lines or [one_line(result["summary"])]
    lines += [click.style(one_line(it, 2000), fg="yellow") for it in [*_unrestorable(result), *result["warnings"]]]
    if result["kept"]:
        lines.append(dim("To revert a file that may be the only copy: threadhost revert, with --force."))
    if result["reverted"] and not undone and not preview:
        lines.append(dim(f"To bring that back: threadhost revert {short(thread['id'])} --undo"))
    return lines


def _unrestorable(result: Json) -> list[str]:
    lines = [f"Cannot take back {path}: {reason}" for path, reason in result["unrestorable"].items()]
    return lines[:_MOST_NAMED] + [f"And {len(lines) - _MOST_NAMED} more, which --json lists."] * bool(
        lines[_MOST_NAMED:]
    )


def _name(thread: Json, result: Json) -> str:
    return f"Turn {result['turnIndex'] + 1} of thread {short(thread['id'])}"


def resolve(changes: Json, path: str) -> str:
    """The path as the host knows it. It counts from the current folder, or failing that from the root."""
    folder, name = os.path.split(os.path.abspath(path))
    from_here = os.path.relpath(os.path.join(os.path.realpath(folder), name), os.path.realpath(changes["root"]))
    for candidate in (from_here, os.path.normpath(path)):
        if _at_or_below(changes, candidate):
            return candidate
    raise Failure(f"{path} is not among the changed files. `threadhost diff --stat` lists them.")


def _at_or_below(changes: Json, path: str) -> set[str]:
    names = [*(file["path"] for file in changes["files"]), *changes["unrestorable"]]
    return {name for name in names if path == "." or is_within(name, path)}


def _patch(file: Json) -> str:
    """A patch that git can apply. The ids go behind the hunks' headers, where any text is allowed."""
    ids = iter(hunk["id"] for hunk in file["hunks"])
    lines, in_hunks = [], False
    for raw in file["diff"].removesuffix("\n").split("\n"):
        line = inert(raw.removesuffix("\r").replace("\r", "␍"))
        if line.startswith("@@"):
            in_hunks = True
            hunk_id = next(ids, None)
            lines.append(wording.diff_line(line) + (dim(f" [hunk {one_line(hunk_id)}]") if hunk_id else ""))
        else:
            lines.append((wording.diff_line(line) if in_hunks else bold(line)) + "\r" * raw.endswith("\r"))
    return "\n".join(lines) if file["diff"] else _summary(file)


def _summary(file: Json) -> str:
    marks = [line[:1] for line in f"\n{file['diff']}".partition("\n@@")[2].split("\n")[1:]]
    added, removed = click.style(f"+{marks.count('+')}", fg="green"), click.style(f"-{marks.count('-')}", fg="red")
    size = dim("binary") if file["binary"] else f"{added} {removed}"
    size = dim("too long to show") if file.get("tooLong") else size
    mark = dim(f"  ({_REVERTED[file['reverted']]})") if file.get("reverted") else ""
    return f"{one_line(file['status']):<9}{one_line(file['path'], 1000)}  {size}{mark}"
