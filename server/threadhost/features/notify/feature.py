"""Which changes to a thread are worth a notification, and when nobody is looking."""

import contextlib
import logging
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import anyio
from attrs import frozen

from threadhost.config.notify import Event
from threadhost.features.notify.command import run_command
from threadhost.jsonvalues import Json
from threadhost.model.events import Batch, EntryEvent, ThreadEvent, TurnEvent
from threadhost.model.state import now
from threadhost.model.thread import Ask, Permission, Thread, Turn
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

log = logging.getLogger(__name__)

LONGEST_TEXT = 1000
MOST_AT_ONCE = 4
LOOK_AGAIN_SECONDS = 5


@frozen(kw_only=True)
class NotifyFailure:
    at: float
    message: str


@frozen(kw_only=True)
class NotifyStatus:
    """How the command has fared since the host started."""

    sent: int
    failed: int
    last_failure: NotifyFailure | None = None


class Phones(Protocol):
    """The web client's side of a notification."""

    def link_to(self, thread_id: str) -> str: ...

    def push(self, notification: Json) -> None: ...


class Notifier:
    """Runs `[notify] command`, and tells the phones, once when a thread begins to wait and once when its work ends."""

    def __init__(self, threads: ThreadRegistry) -> None:
        self._threads = threads
        self._focused: weakref.WeakSet[Client] = weakref.WeakSet()
        self._slots = anyio.Semaphore(MOST_AT_ONCE)
        self._started_at = now()
        self._waiting: dict[str, anyio.CancelScope] = {}
        self._last_ended: dict[str, str] = {}
        self._phones: Phones | None = None
        self._sent = self._failed = 0
        self._last_failure: NotifyFailure | None = None
        threads.on_batch.append(self._committed)
        threads.on_deleted.append(self._forget)

    def status(self) -> NotifyStatus | None:
        if self._threads.config.latest().notify.command is None:
            return None
        return NotifyStatus(sent=self._sent, failed=self._failed, last_failure=self._last_failure)

    def set_focus(self, client: Client, focused: bool) -> None:
        """Whether a person is looking at the thread that this client shows."""
        (self._focused.add if focused else self._focused.discard)(client)

    @contextlib.contextmanager
    def also_telling(self, phones: Phones) -> Iterator[None]:
        self._phones = phones
        try:
            yield
        finally:
            self._phones = None

    async def send_test(self) -> str | None:
        """Run the command on an example. Returns what went wrong, if anything did."""
        self._threads.config.checked()
        times: Json = dict.fromkeys(("created_at", "updated_at", "last_activity_at"), 0)
        example = Thread(id="test", agent="demo", cwd=str(Path.home()), title="threadhost", **times)
        return await self._send(_notification("completed", example, "test", "Notifications work."))

    def _announce(self, notification: Json) -> None:
        if self._phones:
            self._phones.push(notification)
            notification = notification | {"url": self._phones.link_to(notification["threadId"])}
        self._threads.context.tasks.start(self._send(notification))

    async def _send(self, notification: Json) -> str | None:
        async with self._slots:
            if (config := self._threads.config.latest().notify).command is None:
                return "config.toml has no [notify] command."
            problem = await run_command(config, notification)
        if problem:
            log.warning("The [notify] command failed; `threadhost doctor` says how")
            self._failed += 1
            self._last_failure = NotifyFailure(at=now(), message=problem)
        else:
            self._sent += 1
        return problem

    def _committed(self, batch: Batch) -> None:
        if not isinstance(last := batch.events[-1], ThreadEvent):
            return
        thread, tasks = last.thread, self._threads.context.tasks
        if thread.status == "waiting":
            entries = (event.entry for event in batch.events if isinstance(event, EntryEvent))
            ask = next((entry for entry in entries if isinstance(entry, Ask) and entry.open), None)
            if ask and thread.id not in self._waiting and self._wanted("waiting"):
                self._waiting[thread.id] = tasks.start(self._tell_waiting(thread, ask))
            return
        self._stop_waiting(thread.id)
        turns = (event.turn for event in reversed(batch.events) if isinstance(event, TurnEvent))
        turn = next(filter(self._has_just_ended, turns), None)
        if turn is None or thread.attention is None or self._last_ended.get(thread.id) == turn.id:
            return
        event: Event = "completed" if turn.status == "completed" else "failed"
        if not self._wanted(event):
            return
        self._last_ended[thread.id] = turn.id
        more_to_come = event == "completed" and thread.status != "idle"
        if not more_to_come and not self._is_looked_at(thread.id):
            self._announce(_notification(event, thread, turn.id, self._outcome(thread, turn)))

    async def _tell_waiting(self, thread: Thread, ask: Ask) -> None:
        """A person who looks away without answering is told then."""
        while self._is_looked_at(thread.id):
            await anyio.sleep(LOOK_AGAIN_SECONDS)
        text = ask.title if isinstance(ask, Permission) else ask.message
        self._announce(_notification("waiting", thread, ask.turn_id, text))

    def _has_just_ended(self, turn: Turn) -> bool:
        """Not history, nor a turn that a person cancelled or ran in the agent's own program."""
        known_to_a_person = turn.status == "cancelled" or turn.origin == "transcript"
        return turn.ended and not known_to_a_person and (turn.ended_at or 0) >= self._started_at

    def _wanted(self, event: Event) -> bool:
        config = self._threads.config.latest().notify
        return bool(config.command or self._phones) and event in config.events and not self._threads.closing

    def _is_looked_at(self, thread_id: str) -> bool:
        answering = (it for it in self._threads.clients if not it.silent)
        return any(it in self._focused and it.shown_thread == thread_id for it in answering)

    def _outcome(self, thread: Thread, turn: Turn) -> str:
        if turn.error:
            return turn.error.message
        return self._threads.reader.last_answer(thread.id, turn.id) or ""

    def _stop_waiting(self, thread_id: str) -> None:
        if scope := self._waiting.pop(thread_id, None):
            scope.cancel()

    def _forget(self, thread_id: str) -> None:
        self._stop_waiting(thread_id)
        self._last_ended.pop(thread_id, None)


def _notification(event: Event, thread: Thread, turn_id: str, text: str) -> Json:
    return {
        "event": event,
        "threadId": thread.id,
        "turnId": turn_id,
        "title": _shortened(thread.title),
        "text": _shortened(text.strip()),
        "agent": thread.agent,
        "cwd": thread.cwd,
    }


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
