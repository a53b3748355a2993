"""The screen of a terminal: what is settled scrolls as usual, and a few rows below it are drawn again and again."""

import time
from typing import IO

import click
from rich.console import Console

from threadhost.cli.live import markdown
from threadhost.cli.live.screen import Screen
from threadhost.cli.output import Json, has_colour, inert

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
UP, ERASE_BELOW, NO_WRAP, WRAP = "\x1b[A", "\r\x1b[J", "\x1b[?7l", "\x1b[?7h"


class TerminalScreen(Screen):
    frame = 0.08

    def __init__(self, stream: IO[str]) -> None:
        super().__init__(stream, stream)
        self._console = Console(file=stream, force_terminal=True, theme=markdown.THEME)
        self._settled: list[str] = []
        self._unfinished: list[str] = []
        self._held: list[str] = []  # lines that came in mid-paragraph, and go after it
        self._style = "none"
        self._last_written: str | None = None
        self._drawn: list[str] = []

    def text(self, entry: Json, piece: str) -> None:
        if entry["id"] != self._streaming:
            self.end_text()
            self._streaming = entry["id"]
            self._style = "none" if entry["kind"] == "message" else "dim italic"
        self._unfinished.append(inert(piece))

    def end_text(self) -> None:
        self._settle_prose("".join(self._unfinished))
        self._unfinished, self._streaming = [], None
        self._release_held()

    def lines(self, lines: list[str]) -> None:
        self._held += lines
        if self._streaming is None:
            self._release_held()

    def document(self, markdown: str) -> None:
        self.end_text()
        self._style = "none"
        self._settle_prose(inert(markdown))

    def gap(self) -> None:
        self.end_text()
        self._settled += [""] * (self._last_written is not None)
        self._last_written = None

    def refresh(self, busy: list[str]) -> None:
        finished, rest = markdown.split_finished("".join(self._unfinished))
        if finished:
            self._settle_prose(finished)
            self._release_held()
        self._unfinished = [rest]
        columns, rows = self._console.size
        spacer = [""] * (self._last_written is not None)
        footer = []
        if rest.strip():
            footer += spacer + markdown.render(self._console, markdown.preview(rest, rows, columns), self._style)
        if self._held:
            footer += ["", *"\n".join(self._held).split("\n")]
        if busy:
            spinner = click.style(SPINNER[int(time.monotonic() * 12) % len(SPINNER)], fg="cyan")
            footer += ([""] if footer else spacer) + [f"{spinner} {line}" for line in busy]
        # Rows that have scrolled off the top cannot be erased.
        self._draw(footer[-max(rows - 1, 1) :])

    def _release_held(self) -> None:
        lines, self._held = self._held, []
        if lines:
            self._settled += [""] * (self._last_written == "prose") + lines
            self._last_written = "lines"

    def _settle_prose(self, source: str) -> None:
        if source.strip():
            rendered = markdown.render(self._console, source, self._style)
            self._settled += [""] * (self._last_written is not None) + rendered
            self._last_written = "prose"

    def _draw(self, footer: list[str]) -> None:
        """One write, so that nothing flickers. The footer does not wrap, so that its height is known."""
        if not self._settled and footer == self._drawn:
            return
        erase = UP * len(self._drawn) + ERASE_BELOW if self._drawn else ""
        settled, passing = (self._joined(lines) for lines in (self._settled, footer))
        self._settled, self._drawn = [], footer
        self._rest.write(erase + settled + (NO_WRAP + passing + WRAP if footer else ""))
        self._rest.flush()

    def _joined(self, lines: list[str]) -> str:
        text = "".join(line + "\n" for line in lines)
        return text if has_colour(self._rest) else click.unstyle(text)
