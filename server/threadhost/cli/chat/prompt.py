"""What the person is typing: a message, or the answer to a menu. Each has its own buffer, so neither loses text."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory

from threadhost import paths
from threadhost.cli.chat.completion import BackgroundCompleter
from threadhost.cli.chat.menu import Answer, Choice, Menu
from threadhost.cli.output import bold

CHOOSING_HINT = "↑↓ or a number, then Enter · Esc closes"


class PrivateHistory(FileHistory):
    """Only its owner can read it. A full disk costs the history, and not the message."""

    def __init__(self) -> None:
        super().__init__(os.path.join(paths.state_dir(), "chat-history"))

    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError):
            os.close(os.open(self.filename, os.O_CREAT, 0o600))
            super().store_string(string.encode(errors="replace").decode())


class Prompt:
    def __init__(self, completer: Completer, changed: Callable[[], None]) -> None:
        background = BackgroundCompleter(completer)
        self.message = Buffer(history=PrivateHistory(), completer=background, complete_while_typing=True)
        background.follow(self.message)
        self.reply = Buffer()
        self._changed = changed
        self._menus: list[Menu] = []
        self._set_aside = False  # the agent asks something, and the keys go to the message all the same
        self._is_writing = False
        self.message.on_text_changed += self._message_changed

    @property
    def menu(self) -> Menu | None:
        return self._menus[-1] if self._menus else None

    @property
    def active_menu(self) -> Menu | None:
        """The menu, if the keys go to it."""
        return None if self._set_aside and self.menu and self.menu.from_agent else self.menu

    @property
    def buffer(self) -> Buffer:
        return self.reply if self.active_menu else self.message

    def switch(self) -> None:
        """Between the message and what the agent asks."""
        self._set_aside = not self._set_aside
        self._changed()

    def take(self) -> str:
        """Empty the message into the history."""
        text = self.message.text
        self.remember(text)
        self.message.reset()
        self._set_aside = self._is_writing = False
        self._changed()
        return text

    def remember(self, text: str) -> None:
        if text.strip() and self.message.history.get_strings()[-1:] != [text]:
            self.message.history.append_string(text)

    def put_back(self, text: str) -> None:
        """Return text that was not sent, ahead of whatever has been typed since."""
        self.message.document = Document("\n".join(filter(None, [text, self.message.text])))
        self._changed()

    async def ask(self, menu: Menu, over: Menu | None = None) -> Answer | None:
        """None if the person closed the menu."""
        with self.showing(menu, over):
            await menu.closed.wait()
        return menu.answer

    @contextlib.contextmanager
    def showing(self, menu: Menu, over: Menu | None = None) -> Iterator[None]:
        """What the agent asks never takes the keys from someone who is typing. A menu takes the text of `over`."""
        if menu.from_agent:
            self._set_aside = self._is_writing
        if over:
            self._menus.insert(self._menus.index(over) + 1, menu)
            menu.typed, over.typed = over.typed, ""
        elif menu.from_agent and self._menus:
            self._menus.insert(0, menu)
        else:
            if self.menu:
                self.menu.typed = self.reply.text
            self.reply.reset()
            self._menus.append(menu)
        self._changed()
        try:
            yield
        finally:
            self._remove(menu)

    async def choose(self, title: str, choices: Sequence[Choice], selected: object = None) -> Any:
        """The value of the choice, or None."""
        answer = await self.ask(Menu([bold(title)], lambda: choices, CHOOSING_HINT, selected=selected))
        return answer.value if answer else None

    def answer(self, menu: Menu, answer: Answer | None) -> None:
        self.reply.reset()
        self._is_writing &= not menu.from_agent
        menu.close(answer)
        self._remove(menu)

    def _message_changed(self, message: Buffer) -> None:
        self._is_writing = bool(message.text)
        self._set_aside &= self._is_writing

    def _remove(self, menu: Menu) -> None:
        """Half an answer to something that was settled elsewhere becomes the message."""
        if menu not in self._menus:
            return
        was_on_top = menu is self.menu
        self._menus.remove(menu)
        if was_on_top:
            menu.typed = self.reply.text
            self.reply.reset(Document(self.menu.typed if self.menu else ""))
        if menu.from_agent and menu.typed and not menu.secret:
            self.put_back(menu.typed)
        self._changed()
