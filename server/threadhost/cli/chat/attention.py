"""Calling the person when they are away, and telling the host when they are not."""

import contextlib

from threadhost.cli import summaries
from threadhost.cli.chat.overview import Overview
from threadhost.cli.chat.presence import Presence
from threadhost.cli.chat.session import Session
from threadhost.cli.chat.terminal import Terminal
from threadhost.cli.client import HostGone


class Attention:
    def __init__(self, session: Session, overview: Overview, terminal: Terminal) -> None:
        self.presence = Presence()
        self._session, self._overview, self._terminal = session, overview, terminal
        self._reported: object = None
        self._marked_seen: object = None
        self._rung_for: set[tuple[str, str]] = set()
        self._shown: object = None

    def key_pressed(self) -> None:
        self.presence.key_pressed()
        self.update(at_key=True)

    def update(self, at_key: bool = False) -> None:
        session, thread = self._session, self._session.thread
        calls, state = self._calls(), summaries.state(thread)
        before, self._shown = self._shown, (session.view, self._overview.is_loaded)
        just_opened = before != self._shown  # what was there already is no news
        if calls - self._rung_for and not (just_opened or self.presence.surely_looking):
            self._terminal.bell()
        self._rung_for = calls
        name = thread["title"] or "threadhost"
        self._terminal.show_title(name if state == "idle" else f"{state.capitalize()}: {name}")
        if not session.online:
            return
        looking = self.presence.looking and not self._terminal.lent
        if (report := (session.connection, thread["id"], looking)) != self._reported:
            self._reported = report
            with contextlib.suppress(HostGone):
                session.connection.notify("view/changed", threadId=thread["id"], focused=looking)
        is_seen = looking and (at_key or just_opened or self.presence.surely_looking)
        if is_seen and thread.get("attention") in ("failed", "completed") and self._marked_seen is not thread:
            self._marked_seen = thread
            with contextlib.suppress(HostGone):
                session.connection.post("thread/seen", threadId=thread["id"])

    def _calls(self) -> set[tuple[str, str]]:
        """Each thing that deserves one ring. Of other threads, only one that cannot go on does."""
        thread = self._session.thread
        calls = {(thread["id"], entry["id"]) for entry in self._session.view.unfinished("permission", "question")}
        if thread.get("attention") in ("failed", "completed"):
            calls.add((thread["id"], thread["attention"]))
        return calls | {(it["id"], "waiting") for it in self._overview.needing() if it["attention"] == "waiting"}
