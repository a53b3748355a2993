"""The chat's commands that are `threadhost` commands too. They run as those, on this thread and on this terminal."""

import os
import shlex
import sys
from collections.abc import Awaitable, Callable

import anyio

from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.session import project_folder
from threadhost.cli.output import Failure, dim, one_line


def runner(name: str) -> Callable[[Chat, str], Awaitable[None]]:
    async def run(chat: Chat, typed: str) -> None:
        try:
            words = shlex.split(typed)
        except ValueError as error:
            raise Failure(f"/{name}: {error}.") from None
        await run_threadhost(chat, f"/{name} {typed}", [name, chat.session.thread["id"], *words])

    return run


async def run_threadhost(chat: Chat, heading: str, arguments: list[str]) -> None:
    session = chat.session
    session.say(dim(one_line(heading, 1000)))
    # Paths are typed as the agent sees them.
    folder = next(filter(os.path.isdir, [session.thread["cwd"], project_folder(session.thread)]), None)
    async with chat.terminal.lend():
        chat.terminal.print(session.screen.take()[0])
        command = [sys.executable, "-P", "-m", "threadhost", *arguments]
        await anyio.run_process(command, stdout=None, stderr=None, check=False, cwd=folder)
