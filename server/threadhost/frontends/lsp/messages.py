"""Following the workspace's threads for an editor with no plugin: progress, approvals and answers as LSP messages.

It listens without subscribing, because a subscriber counts as a person, and would make a script's turn wait for one.
"""

import os.path
from functools import partial
from pathlib import PurePath

from attrs import frozen
from lsprotocol import types

from threadhost.frontends.choices import answer_with_buttons
from threadhost.frontends.dialogs import Dialogs
from threadhost.frontends.lsp.progress import Progress
from threadhost.frontends.lsp.server import EditorServer
from threadhost.model.events import Append, Batch, TurnEvent
from threadhost.model.thread import Ask, Permission, Text, Thread, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client

LONGEST = 1500


@frozen
class _Watch:
    progress: Progress
    dialogs: Dialogs


class Messages:
    def __init__(self, ls: EditorServer) -> None:
        window = ls.client_capabilities.window
        self._ls = ls
        self._can_ask = bool(window and window.show_message is not None and ls.client.attended)
        self._can_show = self._can_ask or bool(window and window.work_done_progress)
        self._watches: dict[str, _Watch] = {}
        self._started: dict[str, str] = {}  # the thread of each turn that a code action began

    def join(self) -> None:
        ls = self._ls
        ls.threads.on_batch.append(self._on_batch)
        ls.cleanup.callback(self._leave)

    def _leave(self) -> None:
        self._ls.threads.on_batch.remove(self._on_batch)
        for watch in self._watches.values():
            watch.dialogs.withdraw()

    def report_end_of(self, thread: ThreadActor, turn: Turn) -> None:
        self._started[turn.id] = thread.id
        self.refresh()

    def is_panel(self, client: Client) -> bool:
        """Whether that is this same editor on another connection, as Zed's agent panel is."""
        own = self._ls.client
        return client is not own and (client.name or "").casefold() == (own.name or "?").casefold()

    def busy(self) -> list[ThreadActor]:
        """The threads that are working in this editor's folders, or for it."""
        ls = self._ls
        return [
            thread
            for thread in ls.threads.running
            if any(PurePath(thread.state.thread.cwd).is_relative_to(folder) for folder in ls.client.folders)
            or thread.id in self._started.values()
            or any(cursor.client is ls.client for cursor in thread.subscriptions)
        ]

    def dialogs(self, thread_id: str) -> Dialogs | None:
        return watch.dialogs if (watch := self._watches.get(thread_id)) else None

    def refresh(self) -> None:
        busy = {thread.id: thread for thread in self.busy()} if self._can_show else {}
        for thread_id in self._watches.keys() - busy.keys():
            watch = self._watches.pop(thread_id)
            watch.progress.update(None)
            watch.dialogs.withdraw()
        for thread in busy.values():
            if thread.id not in self._watches:
                dialogs = Dialogs(partial(self._ask, thread), self._ls.warn)
                self._watches[thread.id] = _Watch(Progress(self._ls), dialogs)
            watch = self._watches[thread.id]
            subscribed = any(
                cursor.client is self._ls.client for cursor in thread.subscriptions
            )  # that has its own progress
            watch.progress.update(None if subscribed else thread.state.thread)
            watch.dialogs.keep_only(self._to_ask(thread))

    def _to_ask(self, thread: ThreadActor) -> list[Ask]:
        """Few editors can take a message back, so none is put up for what another client is already showing."""
        if not self._can_ask or thread.state.thread.status != "waiting":
            return []
        own = self._ls.client
        others = [
            cursor.client for cursor in thread.subscriptions if cursor.client.attended and cursor.client is not own
        ]
        ours = thread.run and thread.run.turn.client_id == own.id
        if any(map(self.is_panel, others)) or (others and not ours):
            return []
        return [e for e in thread.state.entries.values() if isinstance(e, Ask) and e.status == "pending"]

    def _on_batch(self, batch: Batch) -> None:
        if all(isinstance(event, Append) for event in batch.events):
            return
        for event in batch.events:
            if isinstance(event, TurnEvent) and event.turn.ended and event.turn.id in self._started:
                del self._started[event.turn.id]
                self._report(self._ls.threads.reader.thread(batch.thread_id), event.turn)
        self.refresh()

    def _report(self, thread: Thread, turn: Turn) -> None:
        ls = self._ls
        if turn.status == "cancelled" or any(
            self.is_panel(c) and c.shown_thread == thread.id for c in ls.threads.clients
        ):
            return
        entries = ls.threads.reader.entries(thread.id, turn.id)
        said = [entry.text for entry in entries if isinstance(entry, Text) and entry.kind == "message"]
        text = turn.error.message if turn.error else said[-1] if said else "Done."
        message = f"{thread.agent}: {_cut(text)}\n\nAll of it: threadhost show {thread.id[:8]}"
        kind = types.MessageType.Error if turn.error else types.MessageType.Info
        ls.window_show_message(types.ShowMessageParams(type=kind, message=message))

    async def _ask(self, thread: ThreadActor, entry: Ask) -> None:
        record = thread.state.thread
        if isinstance(entry, Permission):
            paths = [os.path.relpath(item["path"], record.cwd) for item in entry.content if item.get("path")]
            message = "\n".join([entry.title, *(f"Changes {path}" for path in paths)])
            pressed = await self._pick(record, message, [option["name"] for option in entry.options])
            if pressed is not None:
                thread.respond(entry.id, entry.options[pressed]["optionId"])
        elif answer := await answer_with_buttons(entry, partial(self._pick, record)):
            thread.answer(entry.id, *answer)

    async def _pick(self, thread: Thread, message: str, labels: list[str]) -> int | None:
        """A button is known only by its title, so equal ones are numbered."""
        titles = labels if len(set(labels)) == len(labels) else [f"{n}. {label}" for n, label in enumerate(labels, 1)]
        request = types.ShowMessageRequestParams(
            type=types.MessageType.Info,
            message=f"{thread.agent} asks: {_cut(message)}",
            actions=[types.MessageActionItem(title=title) for title in titles],
        )
        pressed = await self._ls.protocol.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, request)
        return titles.index(pressed["title"]) if isinstance(pressed, dict) and pressed.get("title") in titles else None


def _cut(text: str) -> str:
    text = text.strip()
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}… ({len(text) - LONGEST} more characters)"
