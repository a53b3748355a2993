"""The host's own slash commands. They start no turn, and their answers are not part of the thread."""

import asyncio
import contextlib
import os.path
import re
import shlex
from collections.abc import Awaitable, Callable
from urllib.parse import unquote, urlsplit

from attrs import frozen

from threadhost.api.forks import ForkOptions
from threadhost.errors import HostError
from threadhost.frontends.acp import commenting, reviewing, steering, worktrees
from threadhost.frontends.acp.session import ClientSession
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.export import Format, plain
from threadhost.model.prompts import check_prompt
from threadhost.model.thread import Thread

MOST_MATCHES = 20


@frozen
class Command:
    """`run` gets what was typed after the name, and returns Markdown. One that is `stoppable` may be cut short."""

    run: Callable[[ClientSession, str], Awaitable[str]]
    description: str
    hint: str | None = None
    stoppable: bool = False


async def stop(session: ClientSession, _: str) -> str:
    if session.thread.hold:
        await session.api.turns.cancel_all(session.thread_id)
        return "The thread is no longer held, and will not go on by itself."
    if not (turn := session.api.turns.running(session.thread_id)):
        return "Nothing is running."
    await session.api.turns.cancel(session.thread_id, turn.id)
    return "Stopping."


async def fork(session: ClientSession, argument: str) -> str:
    """A session is one thread for good, so the client has to open the fork itself."""
    named = argument.split()
    numbers = [word for word in named if reviewing.TURN_NUMBER.fullmatch(word)]
    agents = [word for word in named if word not in (*numbers, "worktree")]
    if numbers[1:] or agents[1:]:
        raise HostError("invalidParams", "/fork takes at most an agent, a turn's number, and: worktree")
    thread = await session.api.forks.fork(
        session.client.identity,
        session.thread_id,
        ForkOptions(agent=next(iter(agents), None), worktree="worktree" in named),
        turn_id=reviewing.numbered_turn(session, numbers[0]).id if numbers else None,
    )
    where = f" on the branch {plain(thread.worktree.branch)}, in {plain(thread.cwd)}" if thread.worktree else ""
    return f"Forked as {_name(thread)}{where}. It is the newest thread in the history; open it there to go on."


async def search(session: ClientSession, argument: str) -> str:
    if not argument:
        raise HostError("invalidParams", "/search takes the words to look for.")
    found = await session.api.threads.find(query=argument, limit=MOST_MATCHES)
    pairs = zip(found.threads, found.matches or (), strict=True)
    lines = [f"- {_name(one)}: {plain(match.snippet)}" for one, match in pairs]
    more = f"\n\nThese are the newest {MOST_MATCHES}. More words find fewer." if found.next_cursor else ""
    return "\n".join(lines) + more if lines else "No thread has those words."


async def export_thread(session: ClientSession, argument: str) -> str:
    thread = session.thread
    name = " ".join(reviewing.words(argument)) or f"thread-{thread.id[:8]}.md"
    path = os.path.join(thread.cwd, os.path.expanduser(name))
    kind: Format = "json" if path.lower().endswith(".json") else "markdown"

    def write(text: str) -> None:
        try:
            with open(path, "x", encoding="utf-8") as file:
                file.write(text)
        except (OSError, ValueError) as error:
            raise HostError("refused", f"Nothing was exported: {error}") from None

    await asyncio.to_thread(write, await session.api.threads.export(thread.id, kind))
    return f"Exported to {plain(name)}."


def _name(thread: Thread) -> str:
    return f"**{plain(thread.title) or 'Untitled'}** ({plain(thread.agent)}, `{thread.id[:8]}`)"


COMMANDS = {
    "stop": Command(stop, "Stop the running turn, wherever it was started"),
    "steer": Command(steering.steer, "Add a message to the running turn", "message"),
    "jobs": Command(steering.jobs, "List or stop the agent's background jobs", "[stop NUMBER]"),
    "release": Command(steering.release, "End the idle agent and its jobs"),
    "continue": Command(steering.go_on, "Go on after a usage limit", "[later]"),
    "diff": Command(reviewing.diff, "Show what a turn changed", "[turn number | all]"),
    "revert": Command(
        reviewing.revert, "Take back what a turn changed", "[turn] [file, file:line or hunk] [--dry-run]"
    ),
    "undo": Command(reviewing.undo, "Bring back what the last /revert took away"),
    "comment": Command(
        commenting.comment, "Comment on lines, or send the comments", "[file:line text | send | delete id]"
    ),
    "blame": Command(commenting.blame, "Name the turns that wrote a file's lines", "file[:line]"),
    "fork": Command(fork, "Copy this thread, or hand it to another agent", "[agent] [turn number] [worktree]"),
    "land": Command(
        worktrees.land, "Commit, check and land this thread's worktree", worktrees.LAND_HINT, stoppable=True
    ),
    "worktree": Command(
        worktrees.worktree, "Show this thread's worktree, or act on it", worktrees.WORKTREE_HINT, stoppable=True
    ),
    "search": Command(search, "Search all threads", "words"),
    "export": Command(export_thread, "Write this thread to a new file", "[name.md | name.json]"),
}
OFFERED = [
    {"name": name, "description": command.description} | ({"input": {"hint": command.hint}} if command.hint else {})
    for name, command in COMMANDS.items()
]
_TYPED = re.compile(rf"\s*/({'|'.join(COMMANDS)})(?!\S)")


def find(prompt: list[ContentBlock]) -> tuple[Command, str] | None:
    """The command that a prompt begins with, and the rest of the prompt as text."""
    check_prompt(prompt)
    first = prompt[0]
    if first["type"] != "text" or not (typed := _TYPED.match(first["text"])):
        return None
    return COMMANDS[typed[1]], " ".join(map(_as_text, prompt))[typed.end() :].strip()


def _as_text(block: ContentBlock) -> str:
    """A mentioned file is its path. No block is dropped, or `/revert @file` would revert every file."""
    if block["type"] == "text":
        return block["text"]
    uri = block["resource"]["uri"] if block["type"] == "resource" else str(block.get("uri") or block["type"])
    return shlex.quote(unquote(urlsplit(uri).path) if uri.startswith("file:") else uri)


async def run(session: ClientSession, command: Command, argument: str) -> Json:
    with session.stoppable() if command.stoppable else contextlib.nullcontext():
        try:
            session.say(await command.run(session, argument) + "\n\n")
        except HostError as problem:
            session.remark(problem.message)
        return {"stopReason": "end_turn"}
    return {"stopReason": "cancelled"}
