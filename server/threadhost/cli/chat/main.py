"""Putting the chat together."""

import anyio

from threadhost.cli.chat import commands
from threadhost.cli.chat.chat import Chat
from threadhost.cli.chat.connection import Connection
from threadhost.cli.chat.keys import ChatKeys
from threadhost.cli.chat.layout import ChatLayout
from threadhost.cli.output import Json


async def converse(
    connection: Connection, subscribed: Json, created_with: Json | None, approve: str | None, first_line: str
) -> None:
    """Hold the conversation until the person leaves. `first_line` is taken as if it had been typed."""
    async with anyio.create_task_group() as group:
        about = {name: command.about for name, command in commands.COMMANDS.items()}
        chat = Chat(group, connection, subscribed, approve, about)
        chat.session.created_with = created_with
        keys = ChatKeys(chat)
        layout = ChatLayout(chat, keys.bindings)
        chat.app = layout.app
        keys.attach(layout.app, layout.follow_focus)
        if first_line:
            chat.prompt.remember(first_line)
            commands.submit(chat, first_line)
        await chat.run()
        group.cancel_scope.cancel()
