"""What turns changed on the disk, and taking it back."""

import os
import sys

import click

from threadhost.cli import wording
from threadhost.cli.client import Client
from threadhost.cli.lookup import TURN_NUMBER, find_thread, json_option, thread_argument, turn_id_of
from threadhost.cli.output import FAILED, Failure, Json, bold, dim, inert, note, one_line, say, say_json, short, warn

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
    if every_turn:
        subject, changes = f"Thread {short(thread['id'])}", client.call("thread/changes", threadId=thread["id"])
    else:
        changes = client.call("turn/changes", threadId=thread["id"], turnId=turn_id_of(client, thread, number))
        subject = _name(thread, changes)
    files = _select(changes, paths)
    if as_json:
        say_json(changes | {"files": files})
        return
    note(dim(f"{subject} changed {'these files' if files else 'no files'}."))
    for file in files:
        say(_summary(file) if stat else _patch(file))
    for path in changes["skipped"]:
        warn(f"{path} was skipped: it is too large, or cannot be read.")
    for warning in changes["warnings"]:
        warn(warning)


@click.command()
@thread_argument
@turn_option
@file_option
@click.option("--hunk", "hunks", metavar="ID", multiple=True, help="Only this hunk, by the id that `diff` shows.")
@click.option("--onward", is_flag=True, help="Every later turn too.")
@click.option("--undo", is_flag=True, help="Bring back what the last revert took away.")
@json_option
def revert(
    thread_id: str | None,
    number: int | None,
    paths: tuple[str, ...],
    hunks: tuple[str, ...],
    onward: bool,
    undo: bool,
    as_json: bool,
) -> None:
    """Take back what a turn changed, and keep your own edits.

    A file that cannot be merged is left as it is, and the exit status is then 1.
    """
    if undo and (number or paths or hunks or onward):
        raise click.UsageError("--undo takes back the whole of the last revert, and goes with no other choice.")
    client = Client()
    thread = find_thread(client, thread_id)
    if undo:
        result = client.call("revert/undo", threadId=thread["id"])
    else:
        scope = {"threadId": thread["id"], "turnId": turn_id_of(client, thread, number), "onward": onward or None}
        chosen = None
        if paths:
            changes = client.call("turn/changes", **scope)
            scope["turnId"], chosen = changes["turnId"], [file["path"] for file in _select(changes, paths)]
        result = client.call("turn/revert", **scope, paths=chosen, hunks=list(hunks) or None)
        if not as_json:
            note(dim(_name(thread, result) + (", and every later turn:" if onward else ":")))
    if as_json:
        say_json(result)
    else:
        for line in report(thread, result, undo):
            say(line)
    sys.exit(FAILED if result["conflicts"] else 0)


def report(thread: Json, result: Json, undone: bool = False) -> list[str]:
    verb = click.style("Restored" if undone else "Reverted", fg="green")
    lines = [f"{verb} {one_line(path, 1000)}" for path in result["reverted"]]
    for path in result["conflicts"]:
        reason = result["reasons"].get(path, "It has changed since.")
        lines.append(f"{click.style('Left', fg='red')} {one_line(f'{path}: {reason}', 2000)}")
    if result["reverted"] and not undone:
        lines.append(dim(f"To bring that back: threadhost revert {short(thread['id'])} --undo"))
    return lines or ["There was nothing to take back."]


def _name(thread: Json, result: Json) -> str:
    return f"Turn {result['turnIndex'] + 1} of thread {short(thread['id'])}"


def _select(changes: Json, paths: tuple[str, ...]) -> list[Json]:
    """A path counts from the current folder, or failing that from the root, as `diff` prints it."""
    files: list[Json] = changes["files"]
    chosen = set()
    for path in paths:
        folder, name = os.path.split(os.path.abspath(path))
        from_here = os.path.relpath(os.path.join(os.path.realpath(folder), name), os.path.realpath(changes["root"]))
        found = _at_or_below(files, from_here) or _at_or_below(files, os.path.normpath(path))
        if not found:
            raise Failure(f"{path} is not among the changed files. `threadhost diff --stat` lists them.")
        chosen |= found
    return [file for file in files if not paths or file["path"] in chosen]


def _at_or_below(files: list[Json], path: str) -> set[str]:
    return {file["path"] for file in files if path == "." or f"{file['path']}/".startswith(f"{path}/")}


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
    return f"{one_line(file['status']):<9}{one_line(file['path'], 1000)}  {size}"
