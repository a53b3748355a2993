"""What was entered and is not done yet. Messages and commands take effect in the order in which they were typed."""

import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
import click

from threadhost.cli.chat.mentions import prompt_blocks
from threadhost.cli.chat.session import Session
from threadhost.cli.client import HostGone
from threadhost.cli.output import Json, dim

DELAY_WORTH_SHOWING = 0.5


@dataclass(eq=False)
class Message:
    text: str
    steers: bool
    id: str = field(default_factory=lambda: os.urandom(16).hex())
    # Fixed at the first attempt: the host knows a repeated request by its id, and does nothing more.
    request: tuple[str, Json] | None = None


@dataclass(eq=False)
class Action:
    text: str
    run: Callable[[], Awaitable[object]]


class Outbox:
    def __init__(self, session: Session, approve: str | None, put_back: Callable[[str], None]) -> None:
        self._session, self._approve, self._put_back = session, approve, put_back
        self._items: dict[Message | Action, float] = {}  # with the time at which each was entered
        self._added = anyio.Event()

    @property
    def messages(self) -> list[Message]:
        return [item for item in self._items if isinstance(item, Message)]

    @property
    def delayed(self) -> list[str]:
        return [item.text for item, at in self._items.items() if time.monotonic() - at > DELAY_WORTH_SHOWING]

    def add(self, item: Message | Action) -> None:
        self._items[item] = time.monotonic()
        self._session.want_host()
        self._added.set()

    def withdraw(self) -> list[str]:
        """Take back the messages that the host cannot have."""
        unsent = [message for message in self.messages if message.request is None]
        for message in unsent:
            del self._items[message]
        return [message.text for message in unsent]

    async def flush(self) -> None:
        """Wait until the host has every message."""
        if self.messages and self._session.online:
            done = anyio.Event()

            async def mark() -> None:
                done.set()

            self.add(Action("/quit", mark))
            await done.wait()

    async def run(self, changed: Callable[[], None]) -> None:
        while True:
            await self._session.wait_online()
            if not self._items:
                self._added = anyio.Event()
                await self._added.wait()
                continue
            item = next(iter(self._items))
            try:
                await (self._send(item) if isinstance(item, Message) else item.run())
            except (click.ClickException, OSError) as error:
                if isinstance(item, Message):
                    if isinstance(error, HostGone):
                        continue
                    self._put_back(item.text)
                self._session.warn(error)
            del self._items[item]
            changed()

    async def _send(self, message: Message) -> None:
        session = self._session
        if message.request is None:
            prompt, running = prompt_blocks(message.text, session.thread["cwd"]), session.view.running()
            if running and message.steers:
                message.request = "turn/steer", {"turnId": running["id"], "steerId": message.id, "prompt": prompt}
            else:
                message.request = "turn/start", {"turnId": message.id, "prompt": prompt, "approve": self._approve}
        method, params = message.request
        reply = await session.call(method, **params)
        if reply.get("outcome") == "queued" and session.view.running():
            session.say(dim("That could not join this turn, so it is queued."))
