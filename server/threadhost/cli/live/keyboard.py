"""The person at the terminal, if there is one. Answers are whole lines, so a stray key approves nothing."""

import codecs
import contextlib
import os
import re
import select
import sys
import termios
from collections.abc import Iterator
from typing import Any

from threadhost.cli.chat.presence import Presence
from threadhost.cli.output import is_terminal

_REPORT_FOCUS = {True: "\x1b[?1004h", False: "\x1b[?1004l"}
_FOCUS_REPORTS = {"\x1b[I": True, "\x1b[O": False}
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.S)
_CTRL_D, _BACKSPACES = "\x04", ("\x7f", "\b")


class Keyboard:
    """With echo on it reads lines. With echo off it reads keys, to know that someone is there and what they typed."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._usual = termios.tcgetattr(descriptor)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self.echoing = True
        self.presence = Presence()
        self.has_focus = False
        self.stray_text = ""

    @classmethod
    def find(cls, stdin_was_read: bool = False) -> "Keyboard | None":
        """Nobody is there for a background job, or when stdin was redirected for no prompt, as by `</dev/null`."""
        if not sys.stderr.isatty():
            return None
        with contextlib.suppress(OSError):  # a terminal that is not this process's own has no foreground
            if os.tcgetpgrp(sys.stderr.fileno()) != os.getpgrp():
                return None
        if os.isatty(0):
            return cls(0)
        with contextlib.suppress(OSError):
            if stdin_was_read:
                return cls(os.open(os.ttyname(sys.stderr.fileno()), os.O_RDONLY | os.O_NOCTTY))
        return None

    def fileno(self) -> int:
        return self._descriptor

    def read_line(self) -> str | None:
        """None at Ctrl-D, or when the terminal has gone."""
        line = self._read()
        self.presence.key_pressed()
        return re.sub(r"\x1b\[[IO]", "", line).strip() if line is not None else None

    def read_keys(self) -> bool:
        """Take what has been typed with echo off into `stray_text`. False at Ctrl-D, or when the terminal has gone."""
        if not select.select([self], [], [], 0)[0]:
            return True
        if (typed := self._read()) is None:
            return False
        for key in _KEY.findall(typed):
            if key in _FOCUS_REPORTS:
                self.has_focus = _FOCUS_REPORTS[key]
                self.presence.focus_changed(self.has_focus)
                continue
            self.presence.key_pressed()
            if key == _CTRL_D:
                return False
            if key in _BACKSPACES:
                self.stray_text = self.stray_text[:-1]
            elif key.isprintable() or key == "\n":
                self.stray_text += key
        return True

    @contextlib.contextmanager
    def echo(self, on: bool) -> Iterator[None]:
        """Either change drops what was typed before it."""
        before = self.echoing
        self._set_echo(on)
        try:
            yield
        finally:
            self._set_echo(before, as_found=before)

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Inside `echo(on=True)`: of a line, only its end is shown."""
        self._set_echo(True, hidden=True)
        try:
            yield
        finally:
            self._set_echo(True)

    def _set_echo(self, on: bool, as_found: bool = False, hidden: bool = False) -> None:
        modes: list[Any] = [*self._usual[:6], [*self._usual[6]]]
        if hidden:
            modes[3] = modes[3] & ~termios.ECHO | termios.ECHONL | termios.ICANON
        elif on:
            modes[3] |= termios.ECHO | termios.ICANON
        else:
            modes[3] &= ~(termios.ECHO | termios.ICANON)
            modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
        with contextlib.suppress(termios.error, OSError):  # the terminal may have closed
            if on != self.echoing and on:
                self._report_focus(False)
            termios.tcsetattr(self._descriptor, termios.TCSAFLUSH, self._usual if as_found else modes)
            if on != self.echoing and not on:
                self._report_focus(True)
        self.echoing = on

    def _report_focus(self, wanted: bool) -> None:
        if is_terminal(sys.stdout):  # otherwise a pager may be reading the same keys
            os.write(sys.stderr.fileno(), _REPORT_FOCUS[wanted].encode())

    def _read(self) -> str | None:
        try:
            data = os.read(self._descriptor, 65536)
        except OSError:
            return None
        return self._decoder.decode(data) if data else None
