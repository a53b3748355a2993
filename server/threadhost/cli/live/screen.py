"""Where a thread is printed. This screen is plain, for pipes and files."""

import sys
from typing import IO

from threadhost.cli.output import Json, dim, inert, is_terminal, write


class Screen:
    """Messages go to `answers` and all else to `rest`. Only `text` takes text that is not yet inert."""

    # How often to call `refresh` while something is going on. None: only when there is news.
    frame: float | None = None

    def __init__(self, answers: IO[str] | None, rest: IO[str]) -> None:
        self._answers, self._rest = answers, rest
        self._streaming: str | None = None
        self._unended_line: IO[str] | None = None
        self._answered = False

    def text(self, entry: Json, piece: str) -> None:
        """The next piece of a message or a thought."""
        is_answer = entry["kind"] == "message"
        stream, piece = self._answers if is_answer else self._rest, inert(piece)
        if stream is None or not piece:
            return
        if entry["id"] != self._streaming:
            self.end_text()
            self._streaming = entry["id"]
            if not is_answer:
                write(stream, dim("Thinking: "))
            elif self._answered:
                write(stream, "\n")
            self._answered |= is_answer
        write(stream, piece if is_answer else dim(piece))
        self._unended_line = None if piece.endswith("\n") else stream

    def end_text(self) -> None:
        self._streaming = None
        self._end_line()

    def lines(self, lines: list[str]) -> None:
        if lines:
            if self._unended_line is self._rest:
                self._end_line()
            write(self._rest, "".join(line + "\n" for line in lines))

    def document(self, markdown: str) -> None:
        """A whole text that is no part of the answer, such as a plan."""
        self.lines(inert(markdown).strip("\n").split("\n"))

    def gap(self) -> None:
        self.end_text()
        self._answered = False
        self.lines([""])

    def refresh(self, busy: list[str]) -> None:
        """Show all that was written, and below it what is going on now, if this screen can take that back later."""

    def _end_line(self) -> None:
        stream, self._unended_line = self._unended_line, None
        if stream:
            write(stream, "\n")


def open_screen(rest: IO[str]) -> Screen:
    if not is_terminal(sys.stdout):
        return Screen(sys.stdout, rest)
    from threadhost.cli.live.terminal import TerminalScreen

    return TerminalScreen(sys.stdout)
