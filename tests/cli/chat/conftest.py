"""The chat on a pseudo-terminal."""

import fcntl
import os
import re
import struct
import termios

import pytest

from support.waiting import until


class ChatWindow:
    def __init__(self, terminal):
        self.terminal = terminal
        self.type, self.shows = terminal.type, terminal.shows

    @property
    def text(self):
        return self.terminal.text

    @property
    def prompt(self):
        """The row that the cursor is on."""
        screen = (self.text, self.terminal.screen)[1]
        return screen.display[screen.cursor.y].rstrip()

    @property
    def rings(self):
        """The same character ends a title."""
        return re.sub(rb"\x1b\][^\a]*\a", b"", self.terminal.raw).count(b"\a")

    def enter(self, text, key="\r"):
        self.type(text + key)

    def wait(self, condition, what):
        try:
            return until(lambda: (self.text, condition())[1], what)
        except AssertionError as error:
            raise AssertionError(f"{error}; the screen is:\n{self.text}") from None

    def hides(self, text):
        self.wait(lambda: text not in self.text, f"{text!r} to go")

    def holds(self, text):
        self.wait(lambda: self.prompt.endswith(text), f"{text!r} in the prompt")

    def resize(self, rows, columns):
        self.terminal.screen.resize(rows, columns)
        fcntl.ioctl(self.terminal.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def leave(self):
        os.write(self.terminal.master, b"\x04")
        assert self.terminal.status() == 0, self.text


@pytest.fixture
def chat(terminal):
    """Takes the arguments of `threadhost chat`. The terminal has 80 columns."""

    def start(*arguments, **options):
        window = ChatWindow(terminal("chat", *arguments, **{"columns": 80} | options))
        window.wait(lambda: b"\x1b[?25h" in window.terminal.raw, "the prompt")
        return window

    return start
