"""A command's output that an agent sends in pieces, in `_meta`, as for a terminal. Codex sends it no other way."""

from threadhost.jsonvalues import Json, a_string, an_object
from threadhost.model.content import CallContent, text_content
from threadhost.model.export import fenced

# Each piece rewrites the call's whole entry, so only a start is shown as it comes. The rest follows at the end.
LIVE_CHARACTERS = 16_000
LAST_CHARACTERS = 200_000


def piece_in(update: Json) -> str:
    return a_string(an_object(an_object(update.get("_meta")).get("terminal_output_delta")).get("data")) or ""


def exit_in(update: Json) -> Json | None:
    code = an_object(an_object(update.get("_meta")).get("terminal_exit")).get("exit_code")
    return {"exit_code": code} if isinstance(code, int) else None


class CommandOutput:
    """The output so far of one command. `beside` is the rest of the call's content."""

    def __init__(self, beside: list[CallContent]) -> None:
        self.beside = beside
        self._start = ""
        self._rest = ""
        self._length = 0

    def add(self, piece: str) -> None:
        room = LIVE_CHARACTERS - len(self._start)
        self._start += piece[:room]
        self._rest = (self._rest + piece[room:])[-LAST_CHARACTERS:]
        self._length += len(piece)

    def content(self, ended: bool) -> list[CallContent]:
        text = self._start
        if ended:
            left_out = self._length - len(self._start) - len(self._rest)
            text += f"\n[{left_out:,} characters are left out]\n{self._rest}" if left_out else self._rest
        elif self._rest:
            text += "\n[More follows when the command ends]"
        return [*self.beside, text_content(fenced(text.removesuffix("\n")))]
