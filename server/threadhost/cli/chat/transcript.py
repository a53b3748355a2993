"""The thread as the chat prints it: the lines of `watch`, handed to the prompt in place of being written."""

import re
import shutil
import sys
from urllib.parse import unquote

from click import style, unstyle

from threadhost.cli import wording
from threadhost.cli.chat.wrapping import wrap
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.live.terminal import TerminalScreen
from threadhost.cli.output import Json, bold, count, dim, inert, one_line
from threadhost.cli.view import View

MARK = "> "
NESTING = re.compile(f"^(?:{re.escape(wording.nested([''], 1)[0])})+")  # what stands before a subagent's lines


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
            words = NESTING.sub("", first)
            plain, bars = unstyle(words), first.removesuffix(words)
            room = width - len(unstyle(bars))
            is_prose = not plain.startswith(" ") and all(len(word) < room - 2 for word in plain.split())
            rows += [*(bars + row for row in (wrap(words, room) if is_prose else [words])), *more]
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
        self.after_turn = lambda turn: _hints(view.thread, turn)

    def _begin(self, turn: Json) -> None:
        if turn["id"] not in self._begun:
            self._begun.add(turn["id"])
            self.screen.gap()
            self.screen.lines(self._typed(turn) if turn["origin"] == "cli" else wording.prompt(turn))
            self.screen.gap()

    def _typed(self, message: Json) -> list[str]:
        width = shutil.get_terminal_size().columns
        return [row for line in typed_lines(message["prompt"]) for row in wrap(line, width)]

    def _once(self, entry: Json, lines: list[str]) -> None:
        if entry["kind"] == "steer":
            self.screen.gap()
            super()._once(entry, self._typed(entry))
            self.screen.gap()
        else:
            super()._once(entry, lines)


def _hints(thread: Json, turn: Json) -> list[str]:
    error = turn.get("error", {})
    hints = ["Ctrl-O shows the details."] * bool(error.get("detail"))
    if error.get("code") == "setupFailed":
        hints.append("/worktree setup tries again, and /worktree setup --skip goes on without it.")
    if changed := turn.get("changedFiles"):
        hints.append(f"{count(changed, 'file')} changed · /diff · /revert" + " · /land" * ("worktree" in thread))
    return list(map(dim, hints))


def prompt_text(prompt: list[Json]) -> str:
    """The words of a prompt, without its attachments."""
    return "\n\n".join(block["text"] for block in prompt if block["type"] == "text")


def typed_lines(prompt: list[Json]) -> list[str]:
    first, *more = inert(prompt_text(prompt)).strip().split("\n")
    lines = [style(MARK, fg="cyan", bold=True) + bold(first), *(f"  {bold(line)}" for line in more)]
    if len(lines) > wording.PROMPT_LINES + 1:
        lines[wording.PROMPT_LINES :] = [dim(f"  … {len(lines) - wording.PROMPT_LINES} more lines")]
    return lines + [dim(f"  Attached: {one_line(_name(block))}") for block in prompt if block["type"] != "text"]


def _name(attachment: Json) -> str:
    uri = attachment.get("uri") or attachment.get("resource", {}).get("uri")
    return unquote(uri.rpartition("/")[2]) if uri else str(attachment.get("mimeType", attachment["type"]))
