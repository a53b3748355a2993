"""What `setup` and `doctor` need from each editor."""

import json
import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

from threadhost.cli.setup.installation import Installation


class Line(NamedTuple):
    """One line of a report: something that is done or in order, something to mind, or what to do next."""

    level: Literal["ok", "warning", "next"]
    text: str


class Target(Protocol):
    def steps(self, own: Installation) -> list[str]:
        """How to do it by hand. Changes nothing."""

    def install(self, own: Installation) -> Iterator[Line]: ...

    def remove(self, own: Installation) -> Iterator[Line]:
        """Yields nothing if nothing was installed."""

    def check(self, own: Installation) -> Line | None:
        """None if neither the editor nor its client is here."""


def outdated(name: str, what: str) -> Line:
    return Line("warning", f"{what} Run `threadhost setup {name} --install`.")


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def block(text: str) -> str:
    return "\n\n" + textwrap.indent(text, "  ")
