"""The terminal itself: printing above the prompt, the title and the bell, and lending it to another program."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any

import click
from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.data_structures import Size
from prompt_toolkit.input.vt100 import Vt100Input, cooked_mode
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from threadhost.cli.chat.typeahead import keys_kept
from threadhost.cli.output import has_colour, one_line

# Report changes of focus, and keep the title that the window had.
TAKE, GIVE_BACK = "\x1b[?1004h\x1b[22;0t", "\x1b[?1004l\x1b]2;\x07\x1b[23;0t"
BEGIN_FRAME, END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
# These terminals wrap their rows anew when they get narrower, so that the last frame takes more rows than it did.
# For any other, erasing those rows might erase the conversation.
REWRAPS = bool(os.environ.keys() & {"TMUX", "TERM_PROGRAM", "VTE_VERSION", "KITTY_PID", "ALACRITTY_LOG", "WT_SESSION"})


class KeyInput(Vt100Input):
    """The keyboard, as the prompt reads it."""

    def cooked_mode(self) -> contextlib.AbstractContextManager[None]:
        """`Terminal.lend` chooses the mode: even a moment in this one would change a key."""
        return contextlib.nullcontext()

    def read_waiting(self) -> list[KeyPress]:
        """What has been typed so far, up to 64 KB. No read waits."""
        return [key for _ in range(64) for key in self.read_keys()] + self.flush_keys()


class Terminal(Vt100_Output):
    """Writes each frame at once, with the lines that go above the prompt, so that nothing flickers."""

    def __init__(self) -> None:
        depth = ColorDepth.DEPTH_8_BIT if has_colour(sys.stdout) else ColorDepth.DEPTH_1_BIT
        # With no cursor reports, the prompt takes only the rows that it needs.
        super().__init__(sys.stdout, Vt100_Output.from_pty(sys.stdout).get_size, None, depth, enable_cpr=False)
        self._in_frame = False
        self._row_widths: list[int] = []  # of the last frame, as far as the cursor
        self._title: str | None = None
        self.keys = KeyInput(sys.stdin)
        self.lent = False

    @property
    def size(self) -> Size:
        return self.get_size()

    def flush(self) -> None:
        if not self._in_frame:
            with contextlib.suppress(OSError):  # the window was closed, which the keyboard's side reports
                super().flush()

    def erase_down(self) -> None:
        # From the very first cell of the screen, tmux would copy what is erased into the scrollback.
        self.write_raw("\x1b[K\x1b[C\x1b[J\r")

    def begin_frame(self, app: Application[Any], above: list[str], rows_moved: bool) -> None:
        """Rows that moved are drawn afresh: in tmux, an overwritten row keeps its old length, and wraps by that."""
        columns = self.size.columns
        rewrapped = sum(max(width - 1, 0) // columns for width in self._row_widths) if REWRAPS else 0
        if above or rewrapped or rows_moved:
            self._in_frame = True
            self.write_raw(BEGIN_FRAME)
            app.renderer.erase()
            self.cursor_up(rewrapped)
            self.erase_down()
            self.print(above)

    def end_frame(self, app: Application[Any]) -> None:
        self._row_widths = []
        if screen := app.renderer.last_rendered_screen:
            cursor = screen.get_cursor_position(app.layout.current_window)
            rows = (screen.data_buffer[row].items() for row in range(cursor.y))
            widths = (max((x + cell.width for x, cell in row if cell.char.strip()), default=0) for row in rows)
            self._row_widths = [*widths, cursor.x]
        if self._in_frame:
            self._in_frame = False
            self.write_raw(END_FRAME)
        self.flush()

    def print(self, lines: list[str]) -> None:
        text = "".join(line + "\n" for line in lines)
        self.write_raw(text if has_colour(sys.stdout) else click.unstyle(text))
        self.flush()

    def show_title(self, title: str) -> None:
        if title != self._title and not self.lent:
            self._title = title
            self.set_title(one_line(title, 80))
            self.flush()

    @contextlib.contextmanager
    def taken(self) -> Iterator[None]:
        self._switch(TAKE)
        try:
            yield
        finally:
            self._switch(GIVE_BACK)

    @contextlib.asynccontextmanager
    async def lend(self, with_keys: bool) -> AsyncIterator[None]:
        """The prompt is gone meanwhile, and what the thread has to show waits. Without `with_keys`, so do the keys."""
        async with in_terminal():
            self._switch(GIVE_BACK)
            self.lent, self._row_widths = True, []
            try:
                with cooked_mode(0) if with_keys else keys_kept():
                    yield
            finally:
                self.lent = False
                self._switch(TAKE)

    def _switch(self, codes: str) -> None:
        self._title = None
        self.write_raw(codes)
        self.flush()
