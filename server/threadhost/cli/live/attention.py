"""The bell and the title of `run` and `watch`, and telling the host whether a person is looking."""

import contextlib
import sys

from threadhost.cli import summaries
from threadhost.cli.client import Client, HostGone
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.output import is_terminal, one_line
from threadhost.cli.view import View

BELL, SAVE_TITLE, RESTORE_TITLE = "\a", "\x1b[22;2t", "\x1b[23;2t"


class Attention:
    """Calls the person at a terminal when the thread begins to wait and when its work ends."""

    def __init__(self, client: Client, view: View, keyboard: Keyboard) -> None:
        self._client, self._view, self._keyboard = client, view, keyboard
        self._status: str = view.thread["status"]
        self._title: str | None = None
        self._reported: object = None
        self._marked_seen: object = None

    def update(self) -> None:
        thread, presence = self._view.thread, self._keyboard.presence
        calls = thread["status"] != self._status and thread.get("attention")
        if calls and thread["status"] != "running" and not presence.surely_looking:
            _write(BELL)
        self._status = thread["status"]
        title = one_line(f"{summaries.state(thread).capitalize()}: {thread['title'] or 'threadhost'}", 80)
        if title != self._title:
            _write(SAVE_TITLE * (self._title is None) + f"\x1b]2;{title}\x1b\\")
            self._title = title
        looking = presence.looking
        if (report := (self._client.socket, looking)) != self._reported:
            self._reported = report
            self._client.notify("view/changed", threadId=thread["id"], focused=looking)
        is_unseen = thread.get("attention") in ("failed", "completed") and self._marked_seen is not thread
        if is_unseen and (looking or self._keyboard.has_focus):
            self._marked_seen = thread
            with contextlib.suppress(HostGone):
                self._client.post("thread/seen", threadId=thread["id"])

    def close(self) -> None:
        if self._title is not None:
            _write("\x1b]2;\x1b\\" + RESTORE_TITLE)  # emptied first, for terminals that keep no stack of titles


def _write(codes: str) -> None:
    if is_terminal(sys.stderr):
        with contextlib.suppress(OSError):
            sys.stderr.write(codes)
            sys.stderr.flush()
