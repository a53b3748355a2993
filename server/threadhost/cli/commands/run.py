import os
import sys
from typing import Any

import click

from threadhost.cli import settings, turns
from threadhost.cli.attachments import attachment
from threadhost.cli.client import Client
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.lookup import find_thread
from threadhost.cli.prompts import read_prompt
from threadhost.cli.worktree_options import worktree_options, worktree_params


@click.command()
@click.argument("words", metavar="PROMPT", nargs=-1)
@click.option("-a", "--agent", metavar="NAME", help="The new thread's agent. Default: default_agent in the config.")
@click.option("-t", "--thread", "thread_id", metavar="THREAD", help="Go on in this thread.")
@click.option("-c", "--continue", "newest", is_flag=True, help="Go on in this folder's newest thread.")
@turns.turn_options
@worktree_options
def run(
    words: tuple[str, ...],
    agent: str | None,
    thread_id: str | None,
    newest: bool,
    branch: str | None,
    ref: str | None,
    with_changes: bool,
    **shared: Any,
) -> None:
    """Send a prompt to an agent and show its answer.

    Text that is piped in is added to the prompt, and `-` waits for it. In a pipe the answer goes to stdout and all else
    to stderr. Exit status: 0 completed, 1 failed, 2 usage, 3 denied under --strict, 124 timed out, 130 cancelled.
    """
    options = turns.Options(**shared)
    options.check()
    is_new = thread_id is None and not newest
    if thread_id is not None and newest:
        raise click.UsageError("Give --thread or --continue, not both.")
    if options.worktree and not is_new:
        raise click.UsageError("--worktree is for a new thread. To move one there: threadhost fork THREAD --worktree")
    text, stdin_was_read = read_prompt(words)
    if not text:
        raise click.UsageError("The prompt is empty.")
    prompt = [{"type": "text", "text": text}, *map(attachment, options.attachments)]
    place = worktree_params(options.worktree, branch, ref, with_changes, text)
    keyboard = None if options.detach else Keyboard.find(stdin_was_read)
    client = Client(attended=keyboard is not None)
    if is_new:
        # A draft, so that the host deletes it if its turn never starts.
        made = client.call("thread/create", agent=agent, cwd=os.getcwd(), **place, draft=True)
        thread = made["thread"]
    else:
        thread = find_thread(client, thread_id, ask=True)
        if agent not in (None, thread["agent"]):
            raise click.UsageError("A thread keeps its agent. To hand it over: threadhost fork THREAD --agent NAME")
    settings.configure(client, thread, options.mode, options.model, options.settings)
    turns.note_worktree(thread, is_new)
    sys.exit(turns.send(client, keyboard, thread, prompt, options, is_new))
