"""FILE:LINE and FILE:FIRST-LAST on a command line."""

import os.path
import re
from typing import NamedTuple

import click

from threadhost.cli.output import Json

_LINES = re.compile(r"(.+):([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?", re.DOTALL)


class Lines(NamedTuple):
    """A file, and perhaps some of its lines."""

    path: str
    first: int | None = None
    last: int | None = None

    def params(self, path: str) -> Json:
        return {"path": path, "line": self.first, "endLine": self.last}


def file_or_lines(value: str) -> Lines:
    """The type of an argument that names a file, with or without lines."""
    if (found := _LINES.fullmatch(value)) and not os.path.isfile(value):
        return Lines(found[1], *sorted((int(found[2]), int(found[3] or found[2]))))
    return Lines(value)


def lines_of_file(value: str) -> Lines:
    """The type of an argument that must name lines."""
    if (place := file_or_lines(value)).first is None:
        raise click.BadParameter(f"{value!r} names no line. Give FILE:LINE or FILE:FIRST-LAST, counting from 1.")
    return place
