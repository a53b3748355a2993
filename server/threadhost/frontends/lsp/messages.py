"""Following the workspace's threads for an editor with no plugin: progress, approvals and answers as LSP messages.

It listens without subscribing, because a subscriber counts as a person, and would make a script's turn wait for one.
"""

import os.path
from functools import partial

from attrs import frozen
from lsprotocol import types

from threadhost.api import Client
from threadhost.frontends.choices import answer_with_buttons
from threadhost.frontends.dialogs import Dialogs
from threadhost.frontends.lsp.progress import Progress
from threadhost.frontends.lsp.server import EditorServer
from threadhost.model.events import Append, Batch, TurnEvent
from threadhost.model.thread import Ask, Permission, Thread, Turn
from threadhost.paths import is_within

LONGEST = 1500


@frozen
class _Watch:
    progress: Progress
    dialogs: Dialogs


class Messages:
    """What one plain editor is being shown of the threads that work in its folders."""

    def __init__(self, ls: EditorServer) -> None:
        window = ls.client_capabilities.window
        self._ls = ls
        self._can_ask = bool(window and window.show_message is not None and ls.client.attended)
        self._can_show = self._can_ask or bool(window and window.work_done_progress)
        self._watches: dict[str, _Watch] = {}
        self._started: dict[str, str] = {}  # the thread of each turn that a code action began

    def join(self) -> None:
        ls = self._ls
        ls.cleanup.enter_context(ls.api.threads.listening(on_batch=self._on_batch))

    def report_end_of(self, thread_id: str, turn_id: str) -> None:
        self._started[turn_id] = thread_id

    def is_panel(self, client: Client) -> bool:
        """Whether that is this same editor on another connection, as Zed's agent panel is."""
        own = self._ls.client
        return client is not own and (client.name or "").casefold() == (own.name or "?").casefold()

    def busy(self) -> list[Thread]:
        """The threads that are working in this editor's folders, or for it."""
        ls = self._ls
        return [
            thread
            for thread in ls.api.threads.busy
            if any(is_within(thread.cwd, folder) for folder in ls.client.folders)
            or thread.id in self._started.values()
            or ls.client in ls.api.clients.subscribers(thread.id)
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
                dialogs = Dialogs(partial(self._ask, thread), self._ls.warn, self._ls.peer.tasks)
                self._watches[thread.id] = _Watch(Progress(self._ls), dialogs)
            watch = self._watches[thread.id]
            subscribed = self._ls.client in self._ls.api.clients.subscribers(thread.id)  # that has its own progress
            watch.progress.update(None if subscribed else thread)
            watch.dialogs.keep_only(self._to_ask(thread))

    def _to_ask(self, thread: Thread) -> list[Ask]:
        """What to put to this editor. Few can take a message back, so that is nothing that another client shows."""
        if not self._can_ask or thread.status != "waiting":
            return []
        api, own = self._ls.api, self._ls.client
        others = [client for client in api.clients.subscribers(thread.id) if client.has_person and client is not own]
        ours = (turn := api.turns.running(thread.id)) and turn.client_id == own.id
        if any(map(self.is_panel, others)) or (others and not ours):
            return []
        return [entry for entry in api.reader.unfinished_entries(thread.id) if isinstance(entry, Ask)]

    def _on_batch(self, batch: Batch) -> None:
        if all(isinstance(event, Append) for event in batch.events):
            return
        for event in batch.events:
            if isinstance(event, TurnEvent) and event.turn.ended and event.turn.id in self._started:
                del self._started[event.turn.id]
                self._report(self._ls.api.reader.thread(batch.thread_id), event.turn)
        self.refresh()

    def _report(self, thread: Thread, turn: Turn) -> None:
        ls = self._ls
        if turn.status == "cancelled" or any(
            self.is_panel(c) and c.shown_thread == thread.id for c in ls.api.clients.all
        ):
            return
        text = turn.error.message if turn.error else ls.api.reader.last_answer(thread.id, turn.id) or "Done."
        message = f"{thread.agent}: {_cut(text)}\n\nAll of it: threadhost show {thread.id[:8]}"
        kind = types.MessageType.Error if turn.error else types.MessageType.Info
        if self._can_ask:  # a message with no button is gone in seconds
            close = [types.MessageActionItem(title="Close")]
            request = types.ShowMessageRequestParams(type=kind, message=message, actions=close)
            ls.peer.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, request)
        else:
            ls.window_show_message(types.ShowMessageParams(type=kind, message=message))

    async def _ask(self, thread: Thread, entry: Ask) -> None:
        turns = self._ls.api.turns
        if isinstance(entry, Permission):
            paths = [os.path.relpath(item["path"], thread.cwd) for item in entry.content if item["type"] == "diff"]
            message = "\n".join([entry.title, *(f"Changes {path}" for path in paths)])
            pressed = await self._pick(thread, message, [option["name"] for option in entry.options])
            if pressed is not None:
                turns.respond(thread.id, entry.id, entry.options[pressed]["optionId"])
        elif answer := await answer_with_buttons(entry, partial(self._pick, thread)):
            turns.answer(thread.id, entry.id, *answer)

    async def _pick(self, thread: Thread, message: str, labels: list[str]) -> int | None:
        """A button is known only by its title, so equal ones are numbered."""
        titles = labels if len(set(labels)) == len(labels) else [f"{n}. {label}" for n, label in enumerate(labels, 1)]
        request = types.ShowMessageRequestParams(
            type=types.MessageType.Info,
            message=f"{thread.agent} asks: {_cut(message)}",
            actions=[types.MessageActionItem(title=title) for title in titles],
        )
        pressed = await self._ls.peer.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, request)
        return titles.index(pressed["title"]) if isinstance(pressed, dict) and pressed.get("title") in titles else None


def _cut(text: str) -> str:
    text = text.strip()
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}… ({len(text) - LONGEST} more characters)"
