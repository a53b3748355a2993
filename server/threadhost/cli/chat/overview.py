"""The live list of all threads, with those that need the person first."""

import contextlib
import os
import time
from collections.abc import Callable

import anyio
from click import style
from prompt_toolkit.utils import get_cwidth

from threadhost.cli import summaries
from threadhost.cli.chat.menu import Choice, Menu
from threadhost.cli.chat.session import Session, project_folder
from threadhost.cli.chat.wrapping import clip
from threadhost.cli.client import HostGone, Refused
from threadhost.cli.output import Json, bold, count, dim, duration, one_line

MOST_THREADS = 200
REFRESH_SECONDS = 0.3
STATE_WIDTH = 11


class Overview:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._threads: list[Json] = []
        self.is_loaded = False
        self._stale = anyio.Event()
        session.on_list_changed = lambda: self._stale.set()

    def needing(self) -> list[Json]:
        """The other threads that wait for the person, or have ended unseen."""
        return [it for it in self._threads if it.get("attention") and it["id"] != self._session.thread["id"]]

    async def keep_current(self, changed: Callable[[], None]) -> None:
        while True:
            self._stale = anyio.Event()
            with contextlib.suppress(HostGone, Refused):
                listed = await self._session.connection.request("thread/list", attentionFirst=True, limit=MOST_THREADS)
                self._threads, self.is_loaded = listed["threads"], True
                changed()
            await anyio.sleep(REFRESH_SECONDS)
            await self._stale.wait()

    def menu(self, width: Callable[[], int]) -> Menu:
        first = next((it["id"] for it in self.needing()), None)
        hint = "Type to search · Enter opens · Esc closes"
        return Menu([bold("Threads")], lambda: self._choices(width() - 3), hint, searches=True, selected=first)

    def _choices(self, width: int) -> list[Choice]:
        several_folders = len({project_folder(thread) for thread in self._threads}) > 1
        rows = [_facts(thread, several_folders) for thread in self._threads]
        widths = [max(map(get_cwidth, column)) for column in zip(*rows, strict=True)]
        room = max(width - STATE_WIDTH - sum(size + 2 for size in widths if size), 20)
        choices = []
        for thread, row in zip(self._threads, rows, strict=True):
            state = summaries.state(thread)
            here = " (this one)" * (thread["id"] == self._session.thread["id"])
            title = clip(one_line(thread["title"]) or "Untitled", room - len(here)) + here
            facts = "".join(f"  {_padded(cell, size)}" for cell, size in zip(row, widths, strict=True) if size)
            coloured = style(state.ljust(STATE_WIDTH), fg=summaries.COLOURS.get(state), dim=state == "idle")
            choices.append(Choice(thread["id"], coloured + _padded(title, room) + dim(facts.rstrip())))
        return choices


def _facts(thread: Json, with_folder: bool) -> list[str]:
    folder = os.path.basename(project_folder(thread)) if with_folder else ""
    files = count(thread["changedFiles"], "file") if thread.get("changedFiles") else ""
    cells = [thread["agent"], folder, files, summaries.thread_cost(thread), duration(time.time() - thread["updatedAt"])]
    return [clip(one_line(cell), 12) for cell in cells]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - get_cwidth(text))
