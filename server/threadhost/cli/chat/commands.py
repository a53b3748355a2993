"""The chat's `/commands`, and what becomes of a line that is entered."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from threadhost.cli.chat import programs, settings, threads
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.outbox import Action, Message
from threadhost.cli.output import bold, dim


class Command(NamedTuple):
    arguments: str
    about: str
    run: Callable[[Chat, str], Awaitable[object]]
    at_once: bool = False  # it needs no host, and does not wait behind what was entered before


KEYS = {
    "Enter": "Send. During a turn, steer it",
    "Tab": "Complete. During a turn, queue the message",
    "Esc": "Stop the turn",
    "Alt-Enter, Ctrl-J": "New line",
    "↑ ↓, Ctrl-R": "Earlier messages, and searching them",
    "Ctrl-G": "Write the message in $EDITOR",
    "Shift-Tab": "Change the mode",
    "Ctrl-T": "All threads",
    "Ctrl-O": "Unfold the last failure or output",
    "Ctrl-D": "Leave. The turn goes on",
}


async def _help(chat: Chat, text: str) -> None:
    commands = {f"/{name} {it.arguments}".rstrip(): it.about for name, it in COMMANDS.items()}
    column = max(map(len, commands)) + 2
    lines = []
    for title, rows in (("Commands", commands), ("Keys", KEYS)):
        lines += [bold(title), *(f"  {name:<{column}}{dim(about)}" for name, about in rows.items())]
    chat.session.say(*lines, dim("/ lists the agent's commands too. A space before it sends the line as it is."))


COMMANDS = {
    "mode": Command("[MODE]", "Change the agent's mode", settings.mode),
    "model": Command("[MODEL]", "Change the model", settings.model),
    "option": Command("[ID=VALUE]", "Change another of the agent's settings", settings.option),
    "threads": Command("[THREAD]", "List all threads, or open one", threads.switch, at_once=True),
    "new": Command("[AGENT] [--worktree]", "Start another thread", threads.new),
    "fork": Command("[AGENT] [--worktree]", "Go on in a copy, or hand over", threads.fork),
    "edit": Command("", "Go back to an earlier message, in a copy", threads.edit),
    "rename": Command("TITLE", "Name this thread", threads.rename),
    "diff": Command("[OPTIONS]", "Review what the agent changed", partial(programs.on_thread, "diff")),
    "comment": Command("[FILE:LINE TEXT]", "Draft a comment on a line, or list the drafts", programs.comment),
    "send": Command("[TEXT]", "Send the drafted comments to the agent", programs.send),
    "revert": Command("[OPTIONS]", "Take changes back", partial(programs.on_thread, "revert")),
    "blame": Command("FILE[:LINE]", "Name the turn that wrote each line", programs.blame),
    "land": Command("[OPTIONS]", "Land this worktree's work", programs.land),
    "worktree": Command("[ACTION]", "See, update, push or discard the worktree", programs.worktree),
    "show": Command("[OPTIONS]", "Print the whole thread", partial(programs.on_thread, "show")),
    "details": Command("", "Unfold the last failure or output", threads.details, at_once=True),
    "jobs": Command("", "List background jobs, and stop one", threads.jobs),
    "release": Command("", "End the idle agent, and all of its jobs", partial(programs.on_thread, "release")),
    "continue": Command("", "Go on after a usage limit", threads.go_on),
    "help": Command("", "List commands and keys", _help, at_once=True),
    "quit": Command("", "Leave. The turn goes on", lambda chat, text: chat.leave(), at_once=True),
}
ALIASES = {"exit": "quit", "clear": "new", "resume": "threads"}
_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)


def is_ours(text: str) -> bool:
    match = _COMMAND.fullmatch(text)
    return bool(match and ALIASES.get(match[1], match[1]) in COMMANDS)


def submit(chat: Chat, text: str, steers: bool = False) -> None:
    match, theirs = _COMMAND.fullmatch(text), [it["name"] for it in chat.session.thread["commands"]]
    if not match:
        chat.outbox.add(Message(text, steers))
    elif command := COMMANDS.get(ALIASES.get(match[1], match[1])):
        run = partial(command.run, chat, (match[2] or "").strip())
        if command.at_once:
            chat.start(run)
        else:
            chat.outbox.add(Action(text, run))
    elif match[1] in theirs or not theirs:
        chat.outbox.add(Message(text, steers=False))  # an agent takes its commands only as a turn of their own
    else:
        chat.session.notice(f"There is no command /{match[1]}. To send it anyway, put a space before it.")
        chat.prompt.put_back(text)
