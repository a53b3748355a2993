"""Landing a worktree's work, and the other things to do with a worktree."""

import os
import sys
from typing import Any

import click

from threadhost.cli import far_host
from threadhost.cli.client import Client, Refused
from threadhost.cli.commands.review import print_changes
from threadhost.cli.lookup import find_worktree_thread, has_person, json_option, thread_argument, worktree_threads
from threadhost.cli.output import (
    FAILED,
    Failure,
    Json,
    dim,
    inert,
    note,
    one_line,
    say,
    say_json,
    short,
    table,
    tidy_path,
    uncoloured,
    warn,
    write,
)

SUCCESSES = ("landed", "updated", "undone", "pushed", "nothing")
message_option = click.option("-m", "--message", metavar="TEXT", help="The commit message. Default: from the thread.")


@click.command()
@thread_argument
@message_option
@click.option("--squash", is_flag=True, help="As one commit.")
@click.option("--apply", "applies", is_flag=True, help="As uncommitted changes in your checkout.")
@click.option("--into", metavar="BRANCH", help="Land on this branch. Default: the one it came from.")
@click.option("--no-check", is_flag=True, help="Skip the project's check.")
@click.option("--fix", is_flag=True, help="Hand a conflict or a failed check to the agent, and then try once more.")
@click.option("--undo", is_flag=True, help="Take the last landing back.")
@json_option
def land(thread_id: str | None, fix: bool, undo: bool, as_json: bool, **choices: Any) -> None:
    """Commit a worktree's work, check it, and land it on its base.

    After a conflict or a failed check your checkout is as it was, and the exit status is 1.
    """
    if choices["squash"] and choices["applies"]:
        raise click.UsageError("Give --squash or --apply, not both.")
    if undo and (fix or any(choices.values())):
        raise click.UsageError("--undo takes back the whole of the last landing, and goes with no other choice.")
    client = Client(attended=has_person())
    thread = find_worktree_thread(client, thread_id, landed=undo)
    if undo:
        _finish(thread, _act(client, thread, "undo", as_json), as_json)
    params = {
        "message": choices["message"],
        "mode": "squash" if choices["squash"] else "apply" if choices["applies"] else None,
        "into": choices["into"],
        "skipCheck": choices["no_check"],
    }
    outcome = _act(client, thread, "land", as_json, **params)
    if fix and outcome["fixable"]:
        note(dim(inert(f"{outcome['text']} Handing that to the agent.")))
        if status := _follow(client, thread, client.call("worktree/fix", threadId=thread["id"])["turnId"], as_json):
            _finish(thread, outcome, as_json, status)
        outcome = _act(client, thread, "land", as_json, **params)
    _finish(thread, outcome, as_json)


def _act(client: Client, thread: Json, action: str, as_json: bool, **params: Any) -> Json:
    """Make the request, and show its steps and their output on stderr. Ctrl-C ends the connection, which stops it."""

    def show(method: str, progress: Json) -> None:
        if method == "worktree/progress":
            output = progress.get("output")
            write(sys.stderr, uncoloured(output) if output else dim(f"{one_line(progress['text'])}…") + "\n")

    client.listener = (lambda method, params: None) if as_json else show
    return client.call(f"worktree/{action}", threadId=thread["id"], **params)


def _finish(thread: Json, outcome: Json, as_json: bool, failure: int = FAILED) -> None:
    name, succeeded = short(thread["id"]), outcome["outcome"] in SUCCESSES
    if as_json:
        say_json(outcome)
    elif succeeded:
        say(inert(outcome["text"]))
        if outcome.get("output"):
            warn(uncoloured(outcome["output"]))
        if outcome["outcome"] == "landed":
            note(dim(f"To take it back: threadhost land {name} --undo · To clean up: threadhost delete {name}"))
    else:
        note(click.style(inert(outcome["text"]), fg="red"))
        if outcome["fixable"]:
            note(dim(f"To hand that to the agent: threadhost worktree fix {name}"))
    sys.exit(0 if succeeded else failure)


def _follow(client: Client, thread: Json, turn_id: str, quiet: bool) -> int:
    """Show a turn that has been started, to its end. Returns its exit status."""
    from threadhost.cli.live.keyboard import Keyboard
    from threadhost.cli.live.loop import Left, TerminalLoop
    from threadhost.cli.live.printer import ThreadPrinter
    from threadhost.cli.live.screen import Screen, open_screen
    from threadhost.cli.reading import subscribe
    from threadhost.cli.turns import exit_status

    view = subscribe(client, thread)
    screen = Screen(None, sys.stderr) if quiet else open_screen(sys.stderr)
    printer = ThreadPrinter(view, screen, lambda turn: turn["id"] == turn_id, prompts=False)
    loop = TerminalLoop(client, printer, Keyboard.find(False), cancels=lambda: turn_id)
    try:
        with loop:
            loop.follow(until=lambda: view.has_ended(turn_id))
    except Left:
        raise Failure(f"Left before the turn ended. To see it: threadhost watch {short(thread['id'])}") from None
    return exit_status(view.turns[turn_id])


@click.group()
def worktree() -> None:
    """See, update, push or discard a thread's worktree."""


def _connect(thread_id: str | None) -> tuple[Client, Json]:
    client = Client(attended=has_person())
    return client, find_worktree_thread(client, thread_id)


@worktree.command("list")
@json_option
def list_worktrees(as_json: bool) -> None:
    """List this folder's worktrees, each against its base."""
    client, found = Client(), []
    for thread in worktree_threads(client):
        try:
            found.append({"thread": thread, "status": client.call("worktree/status", threadId=thread["id"])})
        except Refused as refusal:
            warn(f"{short(thread['id'])}: {refusal.message}")
    if as_json:
        say_json({"worktrees": found})
    elif found:
        rows = [_row(one["thread"], one["status"]) for one in found]
        say("\n".join(table(("THREAD", "STATUS", "BRANCH", "STATE", "TITLE"), rows)))
    else:
        note("This folder has no threads in worktrees.")


def _row(thread: Json, status: Json) -> tuple[str, ...]:
    state = "landed" if thread["worktree"].get("landed") else "stuck" if "problem" in status else thread["status"]
    return short(thread["id"]), state, status["branch"], status["summary"], thread["title"]


@worktree.command()
@thread_argument
@json_option
def status(thread_id: str | None, as_json: bool) -> None:
    """Show the branch, how far it is from its base, and the proposed message."""
    client, thread = _connect(thread_id)
    found, port = client.call("worktree/status", threadId=thread["id"]), thread["worktree"].get("port")
    if as_json:
        say_json(found)
        return
    facts = {
        "Branch": f"{found['branch']}: {found['summary']}",
        "Folder": tidy_path(thread["worktree"]["path"]),
        "Ports": port and f"{port} to {port + 9}",
        "Changed": found["changedFiles"] and f"{found['changedFiles']}: threadhost worktree diff {short(thread['id'])}",
        "Message": found["changedFiles"] and found["message"],
        "Problem": found.get("problem", {}).get("text"),
        "Unlanded": found.get("keepReason"),
    }
    for name, text in facts.items():
        if text:
            say(dim(name.ljust(10)) + inert(text).replace("\n", "\n" + " " * 10))


@worktree.command()
@thread_argument
@click.option("--stat", is_flag=True, help="Only list the files.")
@json_option
def diff(thread_id: str | None, stat: bool, as_json: bool) -> None:
    """Show all that would land: the worktree against its base."""
    client, thread = _connect(thread_id)
    changes = client.call("worktree/changes", threadId=thread["id"])
    if as_json:
        say_json(changes)
    elif changes["files"]:
        print_changes(changes, stat)
    else:
        note(dim("The worktree has no changes against its base."))


@worktree.command()
@thread_argument
@message_option
@json_option
def update(thread_id: str | None, message: str | None, as_json: bool) -> None:
    """Commit the work, and bring it up to date with its base."""
    client, thread = _connect(thread_id)
    _finish(thread, _act(client, thread, "update", as_json, message=message), as_json)


@worktree.command()
@thread_argument
@message_option
@click.option("--pr", "pull_request", is_flag=True, help="Also open a pull request, with gh.")
@json_option
def push(thread_id: str | None, message: str | None, pull_request: bool, as_json: bool) -> None:
    """Commit the work, and push its branch."""
    client, thread = _connect(thread_id)
    _finish(thread, _act(client, thread, "push", as_json, message=message, pullRequest=pull_request), as_json)


@worktree.command()
@thread_argument
@click.option("-d", "--detach", is_flag=True, help="Leave the turn running.")
def fix(thread_id: str | None, detach: bool) -> None:
    """Hand the last conflict or failed check to the agent."""
    client, thread = _connect(thread_id)
    turn_id = client.call("worktree/fix", threadId=thread["id"])["turnId"]
    ended = 0 if detach else _follow(client, thread, turn_id, quiet=False)
    note(dim(f"To land it{' once the turn has ended' * detach}: threadhost land {short(thread['id'])}"))
    sys.exit(ended)


@worktree.command()
@thread_argument
@click.option("--skip", is_flag=True, help="Go on without the setup.")
def setup(thread_id: str | None, skip: bool) -> None:
    """Run the setup again, and then the prompt that it failed."""
    client, thread = _connect(thread_id)
    if turn_id := client.call("worktree/setup", threadId=thread["id"], skip=skip).get("turnId"):
        sys.exit(_follow(client, thread, turn_id, quiet=False))
    say(f"The setup will {'not run' if skip else 'run before the next turn'}.")


@worktree.command()
@thread_argument
def path(thread_id: str | None) -> None:
    """Print the thread's folder, as for: cd "$(threadhost worktree path)"."""
    folder = _folder(thread_id)["cwd"]
    click.echo(inert(folder) if sys.stdout.isatty() else folder)


@worktree.command()
@thread_argument
def shell(thread_id: str | None) -> None:
    """Open your shell in the worktree, with its THREADHOST_PORT."""
    thread = _folder(thread_id)
    port, program = thread["worktree"].get("port"), os.environ.get("SHELL") or "/bin/sh"
    note(dim(f"In {tidy_path(thread['cwd'])}, on {one_line(thread['worktree']['branch'])}. `exit` comes back."))
    os.chdir(thread["cwd"])
    os.execvpe(
        program, [program], {**os.environ, "PWD": thread["cwd"]} | ({"THREADHOST_PORT": str(port)} if port else {})
    )


def _folder(thread_id: str | None) -> Json:
    _, thread = _connect(thread_id)
    if "worktree" in thread and far_host.url() and not os.path.isdir(thread["cwd"]):
        raise Failure(f"The worktree is on the host's machine, in {thread['cwd']}. Run this command there.")
    if "worktree" not in thread or not os.path.isdir(thread["cwd"]):
        raise Failure(f"Thread {short(thread['id'])} has no worktree, or its folder is gone.")
    return thread


@worktree.command()
@thread_argument
@click.option("--force", is_flag=True, help="Even if it has work that has not landed.")
@json_option
def discard(thread_id: str | None, force: bool, as_json: bool) -> None:
    """Remove the worktree and its branch, and keep the thread."""
    client, thread = _connect(thread_id)
    result = client.call("worktree/discard", threadId=thread["id"], force=force)
    if not result["removed"] and has_person() and not as_json:
        if not click.confirm(f"{inert(result['text'])} Discard it?", err=True):
            sys.exit(FAILED)
        result = client.call("worktree/discard", threadId=thread["id"], force=True)
    if as_json:
        say_json(result)
    elif result["removed"]:
        say(inert(result["text"]))
    else:
        raise Failure(f"{result['text']} Add --force to discard that too.")
    sys.exit(0 if result["removed"] else FAILED)
