"""The loop behind `run`, `watch` and `demo`: it waits for the host, the keyboard and Ctrl-C at once."""

import contextlib
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from typing import Self

from threadhost.cli.client import Client, HostGone
from threadhost.cli.live import dialogs
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.output import Failure, Json, dim, note, short, write
from threadhost.platform.connect import ConnectError


class Left(Exception):
    """The person pressed Ctrl-D. The thread goes on without them."""


class _Withdrawn(Exception):
    """What was being asked needs no answer any more."""


class TerminalLoop:
    """While entered, the first Ctrl-C cancels the turn that `cancels` names, if any, and the second one leaves."""

    def __init__(
        self, client: Client, printer: ThreadPrinter, keyboard: Keyboard | None, cancels: Callable[[], str | None]
    ) -> None:
        self._client, self._printer, self._keyboard, self._cancels = client, printer, keyboard, cancels
        self._view, self._screen = printer.view, printer.screen
        self._thread_id: str = self._view.thread["id"]
        self.interrupted = False
        self.on_batch: Callable[[Json], None] = lambda batch: None
        self.cancelled: str | None = None
        self._answered: set[str] = set()
        self._reconnected_at: int | None = None
        self._next_frame = 0.0
        client.listener = self._notified

    def __enter__(self) -> Self:
        self._cleanup = contextlib.ExitStack()
        self._woken, wake = os.pipe()
        os.set_blocking(wake, False)
        self._cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wake))
        for number in (signal.SIGINT, signal.SIGTERM):
            self._cleanup.callback(signal.signal, number, signal.signal(number, self._signalled))
        if self._keyboard:
            self._cleanup.enter_context(self._keyboard.echo(on=False))
        return self

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            # A second Ctrl-C, or the first one's effect on the rest of a pipeline, can get here before the cancel.
            if self.interrupted and not self.cancelled and (turn_id := self._cancels()):
                with contextlib.suppress(HostGone):
                    self._client.post("turn/cancel", threadId=self._thread_id, turnId=turn_id)
            self._screen.end_text()
            self._screen.refresh([])

    def follow(self, until: Callable[[], object]) -> None:
        while True:
            try:
                self._client.deliver()
                self._printer.tell(answering=self._client.attended)
                if until():
                    return
                self._step()
            except HostGone:
                self.reconnect()

    def reconnect(self) -> None:
        """Go on from the last event seen. A host that was stopped is not started again behind the user's back."""
        self._client.socket.close()
        lost = Failure(f"The host went away. What it had stored is kept: threadhost show {short(self._thread_id)}")
        if self._reconnected_at == self._view.seq:
            raise lost
        try:
            self._client.connect(start=False)
            missed = self._client.call("thread/subscribe", threadId=self._thread_id, afterSeq=self._view.seq)
        except (ConnectError, HostGone):
            raise lost from None
        events = [{"type": "thread", "thread": missed["thread"]}]
        events += [{"type": "turn", "turn": turn} for turn in missed["turns"]]
        events += [{"type": "entry", "entry": entry} for entry in missed["entries"]]
        self.on_batch({"threadId": self._thread_id, "seq": missed["seq"], "events": events})
        self._view.catch_up(missed)
        self._reconnected_at = self._view.seq

    def _step(self) -> None:
        if self.interrupted and not self.cancelled:
            if (turn_id := self._cancels()) is None:
                raise KeyboardInterrupt
            self._client.call("turn/cancel", threadId=self._thread_id, turnId=turn_id)
            self.cancelled = turn_id
            return
        asks = [it for it in self._view.unfinished("permission", "question") if it["id"] not in self._answered]
        if asks and self._keyboard and not self.interrupted:
            self._ask(asks[0], self._keyboard)
        else:
            self._wait(self._draw())

    def _draw(self) -> float | None:
        """Draw a frame if one is due, and say how long the next can wait."""
        if self._screen.frame is None:
            return None
        began = time.monotonic()
        if began < self._next_frame:
            return self._next_frame - began
        if busy := self._printer.busy():
            if self.cancelled:
                busy[-1] = "Cancelling" + dim(" · Ctrl-C again leaves at once")
            elif self._keyboard:
                busy[-1] += dim(" · Ctrl-C cancels · Ctrl-D leaves it running")
        self._screen.refresh(busy)
        # A slow frame puts off the next, so that drawing never keeps the text from being read.
        pause = max(self._screen.frame, 2 * (time.monotonic() - began))
        self._next_frame = time.monotonic() + pause
        return pause if busy else None

    def _wait(self, seconds: float | None) -> str | None:
        """Wait for anything to happen. Returns the line that was typed, if that is what did."""
        keyboards = [self._keyboard.fileno()] if self._keyboard else []
        ready, _, _ = select.select([self._client.socket.fileno(), self._woken, *keyboards], [], [], seconds)
        if self._woken in ready:
            os.read(self._woken, 64)
        if self._client.socket.fileno() in ready:
            self._client.receive()
        if self._keyboard and self._keyboard.fileno() in ready:
            if (line := self._keyboard.read_line()) is None:
                raise Left
            return line
        return None

    def _ask(self, entry: Json, keyboard: Keyboard) -> None:
        def ask(text: str) -> str:
            write(sys.stderr, text)
            try:
                while (line := self._wait(None)) is None:
                    self._client.deliver()
                    if self.interrupted or self._view.entries[entry["id"]]["status"] != "pending":
                        raise _Withdrawn
            except (_Withdrawn, Left, Failure):
                note()
                raise
            return line

        def check(content: Json) -> dict[str, str]:
            reply = self._client.call("question/check", threadId=self._thread_id, entryId=entry["id"], content=content)
            return dict(reply["errors"])

        self._printer.put_to_person(entry)
        try:
            with keyboard.echo(on=True):
                is_approval = entry["kind"] == "permission"
                answer = dialogs.permission(entry, ask) if is_approval else dialogs.question(entry, ask, check)
            reply = self._client.call(
                f"{entry['kind']}/respond", threadId=self._thread_id, entryId=entry["id"], **answer
            )
        except _Withdrawn:
            reply = {"accepted": self.interrupted}
        self._answered.add(entry["id"])
        if not reply["accepted"]:
            self._screen.lines([dim("That was settled elsewhere.")])
        self._screen.gap()

    def _notified(self, method: str, params: Json) -> None:
        if params.get("threadId") != self._thread_id:
            return
        if method == "thread/events":
            self.on_batch(params)
            self._view.apply(params)
        elif method == "thread/changed" and params.get("deleted"):
            raise Failure("The thread was deleted.")

    def _signalled(self, number: int, frame: object) -> None:
        if number == signal.SIGTERM:
            sys.exit(128 + number)  # by way of __exit__, which gives the terminal its echo back
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True
