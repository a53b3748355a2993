import sys
from typing import Any

import click

from threadhost.cli import settings, turns
from threadhost.cli.attachments import attachment
from threadhost.cli.client import Client
from threadhost.cli.commands.review import report
from threadhost.cli.live.dialogs import confirm
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.lookup import TURN_NUMBER, find_thread, numbered_turn
from threadhost.cli.output import Failure, Json, dim, inert, note, one_line, say, say_json, short, write
from threadhost.cli.prompts import read_prompt
from threadhost.cli.reading import read_thread
from threadhost.cli.view import View


@click.command()
@click.argument("thread_id", metavar="THREAD")
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("-a", "--agent", metavar="NAME", help="Hand the conversation over to this agent.")
@click.option("--turn", "number", type=TURN_NUMBER, metavar="N", help="The last turn to keep, or the one to edit.")
@click.option("--edit", is_flag=True, help="Send that turn's prompt anew: as PROMPT, or changed in your editor.")
@click.option("--revert/--no-revert", default=None, help="Take back what the turns left behind changed. Default: ask.")
@turns.turn_options
def fork(
    thread_id: str,
    words: tuple[str, ...],
    agent: str | None,
    number: int | None,
    edit: bool,
    revert: bool | None,
    **shared: Any,
) -> None:
    """Copy a thread, to hand it to another agent or to try another way.

    The old thread stays as it is. With a prompt, the copy runs it as `run` would; without one, its id is printed.
    """
    options = turns.Options(**shared)
    options.check()
    attached = list(map(attachment, options.attachments))
    if attached and not (words or edit):
        raise click.UsageError("--attach needs a PROMPT.")
    if revert and options.worktree:
        raise click.UsageError("--revert would change the old thread's folder, which --worktree is there to spare.")
    text, stdin_was_read = read_prompt(words) if words else ("", False)
    if words and not text:
        raise click.UsageError("The prompt is empty.")
    keyboard = Keyboard.find(stdin_was_read)
    if edit and not text and keyboard is None:
        raise click.UsageError("With no terminal for an editor, --edit needs the new PROMPT.")
    client = Client(attended=keyboard is not None and not options.detach)
    source = read_thread(client, find_thread(client, thread_id))
    turn = numbered_turn(source, number) if number or edit else None
    from_editor = bool(edit and turn and not text)
    if turn and from_editor:
        text = _edit_in_editor(turn)
    prompt = [{"type": "text", "text": text}] if text else []
    # A draft, so that the host deletes it if what follows fails.
    wanted = {"threadId": source.thread["id"], "agent": agent, "worktree": options.worktree or None, "draft": True}
    try:
        if turn and edit:
            forked = client.call("turn/edit", **wanted, turnId=turn["id"], text=text)
        else:
            forked = client.call("thread/fork", **wanted, turnId=turn and turn["id"])
        thread, prompt = forked["thread"], forked.get("prompt", prompt)
        settings.configure(client, thread, options.mode, options.model, options.settings)
        if turn and not options.worktree and revert is not False:
            _offer_revert(client, source, turn["index"] + (not edit), revert, keyboard)
        client.call("thread/keep", threadId=thread["id"])
    except BaseException:
        if from_editor:  # it is nowhere else
            note(f"Your prompt was not sent:\n{inert(text)}\n")
        raise
    note(dim(f"Forked {short(source.thread['id'])} to {short(thread['id'])}, with {one_line(thread['agent'])}"))
    turns.note_worktree(thread)
    if prompt:
        sys.exit(turns.send(client, keyboard, thread, [*prompt, *attached], options))
    if options.as_json:
        say_json({"threadId": thread["id"]})
    else:
        say(thread["id"])


def _edit_in_editor(turn: Json) -> str:
    old = "\n\n".join(block["text"] for block in turn["prompt"] if block["type"] == "text")
    if text := (click.edit(old, extension=".md", require_save=False) or "").strip():
        return text
    raise Failure("The prompt is empty, so nothing was forked.")


def _offer_revert(
    client: Client, source: View, first_dropped: int, agreed: bool | None, keyboard: Keyboard | None
) -> None:
    changing = [turn for turn in source.turns.values() if turn["index"] >= first_dropped and turn.get("changedFiles")]
    if not changing:
        return
    first = min(changing, key=lambda turn: turn["index"])
    number, thread = first["index"] + 1, source.thread
    fact = f"From turn {number} on, the old thread changed files."
    if agreed or (keyboard and confirm(f"{fact} Revert those changes?", lambda text: _ask(keyboard, text))):
        result = client.call("turn/revert", threadId=thread["id"], turnId=first["id"], onward=True)
        note("\n".join(report(thread, result)))
    elif keyboard is None:
        note(f"{fact} To take that back: threadhost revert {short(thread['id'])} --turn {number} --onward")


def _ask(keyboard: Keyboard, text: str) -> str:
    with keyboard.echo(on=True):
        write(sys.stderr, text)
        if (line := keyboard.read_line()) is None:
            raise click.Abort
    return line
