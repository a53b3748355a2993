"""The host's own slash commands. They start no turn, and their answers are not part of the thread."""

import re
from collections.abc import Awaitable, Callable

from attrs import frozen

from threadhost.faces.acp.session import Session
from threadhost.problems import Problem
from threadhost.threads.model import Json


@frozen
class Command:
    """`run` gets what was typed after the name, and returns Markdown."""

    run: Callable[[Session, str], Awaitable[str]]
    description: str
    hint: str | None = None


async def stop(session: Session, _: str) -> str:
    if not (run := session.thread.run):
        return "Nothing is running."
    session.thread.cancel(run.turn.id)
    return "Stopping."


COMMANDS = {
    "stop": Command(stop, "Stop the running turn, wherever it was started"),
}
OFFERED = [
    {"name": name, "description": command.description} | ({"input": {"hint": command.hint}} if command.hint else {})
    for name, command in COMMANDS.items()
]
_TYPED = re.compile(rf"\s*/({'|'.join(COMMANDS)})(?:\s+(.*))?", re.DOTALL)


def find(prompt: list[Json]) -> tuple[Command, str] | None:
    text = prompt[0].get("text") if prompt else None
    typed = isinstance(text, str) and _TYPED.fullmatch(text)
    return (COMMANDS[typed[1]], (typed[2] or "").strip()) if typed else None


async def run(session: Session, command: Command, argument: str) -> Json:
    try:
        session.say(await command.run(session, argument))
    except Problem as problem:
        session.remark(problem.message)
    return {"stopReason": "end_turn"}
