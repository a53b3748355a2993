"""The person at the terminal, if there is one. Answers are whole lines, so a stray key approves nothing."""

import contextlib
import os
import sys
import termios
from collections.abc import Iterator


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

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
        try:
            line = os.read(self._descriptor, 65536)
        except OSError:
            return None
        return line.decode(errors="replace").strip() if line else None

    @contextlib.contextmanager
    def echo(self, on: bool) -> Iterator[None]:
        """Either change drops what was typed before it."""
        before = termios.tcgetattr(self._descriptor)
        changed = [*before]
        changed[3] = before[3] | termios.ECHO if on else before[3] & ~termios.ECHO
        termios.tcsetattr(self._descriptor, termios.TCSAFLUSH, changed)
        try:
            yield
        finally:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSAFLUSH, before)
