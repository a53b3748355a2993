"""Printing. Text from agents, threads and files passes through `inert` or `one_line` before it is styled."""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import click

Json = dict[str, Any]

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141

# Control characters become their visible pictures. One at a time, so a sequence split over two chunks is caught too.
_PICTURES: dict[int, str | None] = {code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\n\t"}
_PICTURES |= dict.fromkeys([*range(0x7F, 0xA0), 0x202D, 0x202E], "\ufffd")  # the last two reorder text
_PICTURES[ord("\r")] = None
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class Failure(click.ClickException):
    def show(self, file: IO[Any] | None = None) -> None:
        note(click.style("threadhost: ", fg="red") + inert(self.message))


def inert(text: str) -> str:
    return text.translate(_PICTURES)


def uncoloured(text: str) -> str:
    """A program's output, which is often coloured, as inert text."""
    return inert(_COLOUR.sub("", text))


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(inert(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def is_terminal(stream: IO[str]) -> bool:
    """Whether the stream can take cursor movements and colours."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def has_colour(stream: IO[str]) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def write(stream: IO[str], text: str) -> None:
    click.echo(text, stream, nl=False, color=has_colour(stream))


def say(text: str = "") -> None:
    write(sys.stdout, text + "\n")


def note(text: str = "") -> None:
    write(sys.stderr, text + "\n")


def warn(text: str) -> None:
    note(click.style("! ", fg="yellow") + inert(text))


@contextlib.contextmanager
def passing_note(text: str) -> Iterator[Callable[[str], None]]:
    """A line on a terminal's stderr, for as long as something takes. Yields a function that replaces its text."""

    def replace(text: str) -> None:
        if is_terminal(sys.stderr):
            click.echo(f"\r\x1b[K{text}", err=True, nl=False, color=True)

    replace(text)
    try:
        yield replace
    finally:
        replace("")


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], colours: dict[str, str] | None = None) -> list[str]:
    """Aligned columns. On a terminal the last one is cut to fit. `colours` is for cells before it, by their text."""
    cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) + 2 for column in range(len(header) - 1)]
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    room = max(columns - sum(widths) - 1, 20) if columns else 200

    def padded(cell: str, width: int) -> str:
        return (click.style(cell, fg=colours[cell]) if colours and cell in colours else cell) + " " * (
            width - len(cell)
        )

    lines = [("".join(map(padded, row, widths)) + one_line(row[-1], room)).rstrip() for row in cells]
    return [dim(lines[0]), *lines[1:]]


def short(thread_id: str) -> str:
    return one_line(thread_id[:8])


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def ago(moment: float) -> str:
    return f"{duration(time.time() - moment)} ago"


def tidy_path(path: str, folder: str | None = None) -> str:
    """The path from `folder` if it is inside, and otherwise with ~ for the home folder."""
    for prefix, mark in ((folder, ""), (os.path.expanduser("~"), "~/")):
        if prefix and path.startswith(prefix + os.sep):
            return one_line(mark + path[len(prefix) + 1 :], 1000)
    return one_line(path, 1000)
