import os
import sys

import click

from threadhost.cli import settings
from threadhost.cli.chat.typeahead import keys_kept
from threadhost.cli.lookup import find_thread
from threadhost.cli.output import is_terminal, passing_note
from threadhost.cli.worktree_options import worktree_options, worktree_params


@click.command()
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("-a", "--agent", metavar="NAME", help="The new thread's agent. Default: default_agent in the config.")
@click.option("-t", "--thread", "thread_id", metavar="THREAD", help="Go on in this thread.")
@click.option("-c", "--continue", "newest", is_flag=True, help="Go on in this folder's newest thread.")
@click.option("--worktree", is_flag=True, help="Work in a new git worktree, on a branch of its own.")
@click.option("--mode", metavar="MODE", help="One of the agent's modes, such as plan.")
@click.option("--model", metavar="MODEL", help="One of the agent's models.")
@click.option("--option", "others", metavar="ID=VALUE", multiple=True, help="Another of the agent's settings.")
@click.option("--approve", type=click.Choice(["all", "reads"]), help="What to allow without asking.")
@worktree_options
def chat(
    words: tuple[str, ...],
    agent: str | None,
    thread_id: str | None,
    newest: bool,
    worktree: bool,
    mode: str | None,
    model: str | None,
    others: tuple[str, ...],
    approve: str | None,
    branch: str | None,
    ref: str | None,
    with_changes: bool,
) -> None:
    """Talk with an agent. Leaving never stops its turn.

    `threadhost` alone does the same. In the chat, /help lists its commands and keys.
    """
    is_new = thread_id is None and not newest
    if thread_id is not None and newest:
        raise click.UsageError("Give --thread or --continue, not both.")
    if not is_new and (worktree or agent):
        raise click.UsageError("--agent and --worktree are for a new thread. In the chat, /fork takes both.")
    text = " ".join(words)
    place = worktree_params(worktree, branch, ref, with_changes, text)
    if not (os.isatty(0) and is_terminal(sys.stdout)):
        raise click.UsageError("The chat needs a terminal. In a script or a pipe, use `threadhost run`.")
    click.get_current_context().with_resource(keys_kept())
    # Imported late, because `--help` loads every command, and so that the agent starts while the rest is loaded.
    from threadhost.cli.chat.connection import Connection

    client = Connection(start=True)
    wanted = {"agent": agent, "cwd": os.getcwd(), **place} if is_new else None
    if wanted:
        thread = client.call("thread/create", **wanted, draft=True)["thread"]
        client.post("thread/prepare", threadId=thread["id"])
    else:
        thread = find_thread(client, thread_id)
    if mode or model or others:
        with passing_note("Starting the agent"):
            settings.configure(client, thread, mode, model, others)
    import anyio

    from threadhost.cli.chat.main import converse

    subscribed = client.call("thread/subscribe", threadId=thread["id"], splitTurns=True)
    anyio.run(converse, client, subscribed, wanted, approve, text)
