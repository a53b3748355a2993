"""The thread as the chat prints it: the lines of `watch`, handed to the prompt in place of being written."""

import sys

from click import style, unstyle

from threadhost.cli import wording
from threadhost.cli.chat.wrapping import wrap
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.terminal import TerminalScreen
from threadhost.cli.output import Json, bold, count, dim, inert, one_line
from threadhost.cli.view import View, ended

MARK = "> "


class ChatScreen(TerminalScreen):
    def __init__(self) -> None:
        super().__init__(sys.stdout)
        self._footer: list[str] = []
        self._rendered: object = None

    def say(self, lines: list[str]) -> None:
        """Print something of the chat's own, set apart. It waits for the end of a paragraph that is being written."""
        if self._streaming is None:
            self.gap()
        self.lines(lines)

    def lines(self, lines: list[str]) -> None:
        """Sentences break between words. Indented details, such as diffs, and long links stay whole for copying."""
        width, rows = self._console.width, []
        for line in lines:
            first, *more = line.split("\n")
            plain = unstyle(first)
            is_prose = not plain.startswith(" ") and all(len(word) < width - 2 for word in plain.split())
            rows += [*(wrap(first, width) if is_prose else [first]), *more]
        super().lines(rows)

    def take(self) -> tuple[list[str], list[str]]:
        """The lines that are final since the last call, and those that may still change."""
        if self._rendered != self._state():  # most frames are for a key or the spinner
            self.refresh([])
            self._rendered = self._state()
        settled, self._settled = self._settled, []
        return settled, self._footer

    def _state(self) -> object:
        return [*self._unfinished], [*self._held], self._console.size

    def _draw(self, footer: list[str]) -> None:
        self._footer = footer


class ChatPrinter(ThreadPrinter):
    """Shows the turns from `first` on. What was typed in a terminal needs no heading."""

    def __init__(self, view: View, screen: ChatScreen, first: int) -> None:
        def wanted(turn: Json) -> bool:
            was_withdrawn = turn["status"] == "cancelled" and "startedAt" not in turn
            return turn["index"] >= first and not was_withdrawn

        super().__init__(view, screen, wanted, prompts=True)
        self._unended: set[str] = set()

    def tell(self, answering: bool = False) -> None:
        super().tell(answering)
        for turn_id in [it for it in self._unended if self.view.has_ended(it)]:
            self._unended.remove(turn_id)
            if changed := self.view.turns[turn_id].get("changedFiles"):
                self.screen.lines([dim(f"{count(changed, 'file')} changed · /diff · /revert")])

    def _begin(self, turn: Json) -> None:
        if turn["id"] not in self._begun:
            self._begun.add(turn["id"])
            self.screen.gap()
            self._unended.update([] if ended(turn) else [turn["id"]])
            self.screen.lines(typed_lines(turn["prompt"]) if turn["origin"] == "cli" else wording.prompt(turn))
            self.screen.gap()


def prompt_text(prompt: list[Json]) -> str:
    """The words of a prompt, without its attachments."""
    return "\n\n".join(block["text"] for block in prompt if block["type"] == "text")


def typed_lines(prompt: list[Json]) -> list[str]:
    first, *more = inert(prompt_text(prompt)).strip().split("\n")
    lines = [style(MARK, fg="cyan", bold=True) + bold(first), *(f"  {bold(line)}" for line in more)]
    if len(lines) > wording.PROMPT_LINES + 1:
        lines[wording.PROMPT_LINES :] = [dim(f"  … {len(lines) - wording.PROMPT_LINES} more lines")]
    attached = [block.get("name") or wording.block_text(block) for block in prompt if block["type"] != "text"]
    return [*lines, *(dim(f"  Attached: {one_line(name)}") for name in attached)]
