"""What is typed while the prompt is not there to read it."""

import contextlib
import os
import termios
from collections.abc import Iterator


@contextlib.contextmanager
def keys_kept() -> Iterator[None]:
    """Leave keys unread and unchanged, and let Ctrl-C be a signal.

    In its usual mode the terminal would drop Ctrl-D, make Enter a new line, and not mark where a paste begins and ends.
    """
    before, changed = termios.tcgetattr(0), termios.tcgetattr(0)
    changed[0] &= ~termios.ICRNL
    changed[3] = changed[3] & ~(termios.ECHO | termios.ICANON) | termios.ISIG
    termios.tcsetattr(0, termios.TCSANOW, changed)
    os.write(1, b"\x1b[?2004h")
    try:
        yield
    finally:
        with contextlib.suppress(termios.error, OSError):  # the window was closed
            termios.tcsetattr(0, termios.TCSANOW, before)
            os.write(1, b"\x1b[?2004l")
