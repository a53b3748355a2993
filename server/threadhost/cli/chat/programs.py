"""The commands for review and for worktrees. They run as `threadhost` commands, on this thread and this terminal.

Those that start a turn are requests instead, so that the turn is shown once, and the prompt stays live.
"""

import os
import shlex
import sys

import anyio

from threadhost.cli import far_host
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.menu import Choice
from threadhost.cli.chat.session import project_folder
from threadhost.cli.output import Failure, dim, one_line

# The actions and flags with which a command may ask the person something.
READS_KEYS = {"shell", "discard", "--fix", "--send"}


async def on_thread(name: str, chat: Chat, typed: str) -> int:
    return await _run(chat, f"/{name} {typed}", name, chat.session.thread["id"], *_words(typed))


async def blame(chat: Chat, typed: str) -> None:
    await _run(chat, f"/blame {typed}", "blame", *_words(typed.removeprefix("@")))


async def comment(chat: Chat, typed: str) -> None:
    """After FILE:LINE all is the comment's text, quotes and dashes included."""
    first, _, rest = typed.partition(" ")
    if first == "--send":
        await send(chat, rest)
        return
    words = _words(typed) if first.startswith(("-", '"', "'")) or not rest else ["--", first.removeprefix("@"), rest]
    await _run(chat, f"/comment {typed}", "comment", "--thread", chat.session.thread["id"], *words)


async def send(chat: Chat, typed: str) -> None:
    await chat.session.call("comment/send", text=typed or None)


async def land(chat: Chat, typed: str) -> None:
    _require_worktree(chat)
    if await on_thread("land", chat, typed) and "problem" in await chat.session.call("worktree/status"):
        choices = [Choice("fix", "Hand it to the agent, and /land again afterwards"), Choice("no", "Not now")]
        if await chat.prompt.choose("It did not land", choices) == "fix":
            await chat.session.call("worktree/fix")


async def worktree(chat: Chat, typed: str) -> None:
    action, *words = _words(typed) or ["status"]
    if action == "list" or action.startswith("-"):
        await _run(chat, f"/worktree {typed}", "worktree", action, *words)
        return
    _require_worktree(chat)
    if action == "fix":
        await chat.session.call("worktree/fix")
    elif action == "setup" and words in ([], ["--skip"]):
        if "turnId" not in await chat.session.call("worktree/setup", skip=bool(words)):
            chat.session.say(dim(f"The setup will {'not run' if words else 'run before the next turn'}."))
    else:
        await _run(chat, f"/worktree {typed}", "worktree", action, chat.session.thread["id"], *words)


def _require_worktree(chat: Chat) -> None:
    if "worktree" not in chat.session.thread:
        raise Failure("This thread works in your own checkout. /new --worktree starts one in a worktree.")


def _words(typed: str) -> list[str]:
    try:
        return shlex.split(typed)
    except ValueError as error:
        raise Failure(f"That cannot be split into words, as a shell would: {error}.") from None


async def _run(chat: Chat, heading: str, *arguments: str) -> int:
    session = chat.session
    session.say(dim(one_line(heading, 1000)))
    # Paths are typed as the agent sees them.
    folder = next(filter(os.path.isdir, [session.thread["cwd"], project_folder(session.thread)]), None)
    async with chat.lend_terminal(with_keys=not READS_KEYS.isdisjoint(arguments)):
        chat.terminal.print(session.screen.take()[0])
        command = [sys.executable, "-P", "-m", "threadhost", *far_host.flags(), *arguments]
        return (await anyio.run_process(command, stdout=None, stderr=None, check=False, cwd=folder)).returncode
