"""The chat's parts, and the tasks that keep them in step."""

import contextlib
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import anyio
import click
from anyio.abc import TaskGroup
from prompt_toolkit.application import Application

from threadhost.cli.chat import asks
from threadhost.cli.chat.attention import Attention
from threadhost.cli.chat.completion import ChatCompleter
from threadhost.cli.chat.connection import Connection
from threadhost.cli.chat.outbox import Outbox
from threadhost.cli.chat.overview import Overview
from threadhost.cli.chat.prompt import Prompt
from threadhost.cli.chat.session import Session
from threadhost.cli.chat.terminal import Terminal
from threadhost.cli.chat.transcript import prompt_text
from threadhost.cli.output import Json, dim, inert, short
from threadhost.cli.view import View, ended

SPINNER_SECONDS, IDLE_SECONDS, LEAVING_SECONDS = 0.1, 1.0, 5.0


class Chat:
    app: Application[None]

    def __init__(
        self, group: TaskGroup, connection: Connection, subscribed: Json, approve: str | None, commands: dict[str, str]
    ) -> None:
        self._group = group
        self.terminal = Terminal()
        self.session = Session(connection, subscribed, self.changed)
        self.prompt = Prompt(ChatCompleter(lambda: self.session.thread, commands), self.redraw)
        self.outbox = Outbox(self.session, approve, self.prompt.put_back)
        self.overview = Overview(self.session)
        self.attention = Attention(self.session, self.overview, self.terminal)
        self.passing_hint = ""
        self._asking: tuple[View, str, anyio.CancelScope] | None = None

    def start(self, work: Callable[..., Awaitable[object]], *arguments: Any) -> anyio.CancelScope:
        """Do something beside the prompt. If the host refuses, that is printed."""
        scope = anyio.CancelScope()

        async def run() -> None:
            with scope:
                try:
                    await work(*arguments)
                except (click.ClickException, OSError) as error:
                    self.session.warn(error)
            self.redraw()

        self._group.start_soon(run)
        return scope

    def redraw(self) -> None:
        self.app.invalidate()

    def flash(self, hint: str, seconds: float) -> None:
        async def clear() -> None:
            await anyio.sleep(seconds)
            self.passing_hint = ""

        self.passing_hint = hint
        self.start(clear)

    def changed(self) -> None:
        """Bring the screen, the open question and the host's idea of the person up to date with the thread."""
        session = self.session
        if self._asking:
            view, entry_id, scope = self._asking
            if view is not session.view or view.entries[entry_id]["status"] != "pending":
                scope.cancel()
                self._asking = None
                if view is session.view:
                    session.screen.lines(asks.outcome(view.entries[entry_id]))
        session.printer.tell(answering=True)
        if not (self._asking or self.terminal.lent) and (pending := session.view.unfinished("permission", "question")):
            session.printer.put_to_person(pending[0])
            self._asking = session.view, pending[0]["id"], self.start(asks.ask, session, self.prompt, pending[0])
        self.attention.update()
        self.redraw()

    @contextlib.asynccontextmanager
    async def lend_terminal(self, with_keys: bool = True) -> AsyncIterator[None]:
        """What was typed meanwhile comes before a question that arrived meanwhile, and so cannot answer it unseen."""
        async with self.terminal.lend(with_keys):
            yield
        self.app.key_processor.feed_multiple(self.terminal.keys.read_waiting())
        self.app.key_processor.process_keys()
        self.changed()

    @property
    def is_busy(self) -> bool:
        """Whether there is anything for Esc to stop."""
        session = self.session
        return bool(self.outbox.messages or "hold" in session.thread or session.queued() or session.view.running())

    async def stop(self) -> None:
        """Stop the turn. The messages that waited behind it return to the prompt."""
        view = self.session.view
        self.prompt.put_back("\n".join(self.outbox.withdraw()))
        if self.session.online:
            queued = {turn["id"]: prompt_text(turn["prompt"]) for turn in self.session.queued()}
            cancelled = (await self.session.call("thread/cancel"))["cancelled"]
            texts = [queued[it] for it in cancelled if it in queued and "startedAt" not in view.turns[it]]
            self.prompt.put_back("\n".join(texts))

    async def edit_queued(self, turn: Json) -> None:
        if (await self.session.call("turn/cancel", turnId=turn["id"]))["cancelled"]:
            self.prompt.put_back(prompt_text(turn["prompt"]))

    async def leave(self) -> None:
        with anyio.move_on_after(LEAVING_SECONDS):
            await self.outbox.flush()
        self._exit()

    async def run(self) -> None:
        for task in (self.session.stay_connected, self._tick, self._watch_signals):
            self._group.start_soon(task)
        self._group.start_soon(self.outbox.run, self.changed)
        self._group.start_soon(self.overview.keep_current, self.changed)
        try:
            with self.terminal.taken(), contextlib.suppress(EOFError):
                await self.app.run_async(self.changed, set_exception_handler=False, handle_sigint=False)
        finally:
            self._say_goodbye()

    def _exit(self) -> None:
        if self.app.is_running and not self.app.is_done:
            self.app.exit()

    async def _watch_signals(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP, signal.SIGINT) as signals:
            async for number in signals:
                # Ctrl-C is a signal only while another program has the terminal, and is then meant for that one.
                if number != signal.SIGINT or not self.terminal.lent:
                    self._exit()

    async def _tick(self) -> None:
        while True:
            is_moving = self.session.thread["status"] == "running"
            await anyio.sleep(SPINNER_SECONDS if is_moving and self.attention.presence.looking else IDLE_SECONDS)
            self.attention.update()
            if is_moving or self.prompt.menu or self.outbox.delayed:
                self.redraw()

    def _say_goodbye(self) -> None:
        session, typed = self.session, self.prompt.message.text
        self.prompt.remember(typed)
        session.screen.gap()
        lines = [f"Perhaps not sent: {inert(it.text)}" for it in self.outbox.messages if it.request]
        lines += [f"Not sent: {inert(text)}" for text in [*self.outbox.withdraw(), typed] if text.strip()]
        if session.view.turns:
            goes_on = session.online and not all(map(ended, session.view.turns.values()))
            lines += [dim("The turn goes on, and waits if it needs you.")] * goes_on
            lines.append(dim(f"To come back: threadhost chat -t {short(session.thread['id'])}"))
        session.screen.lines(lines)
        self.terminal.print(session.screen.take()[0])
