"""The loop behind `run`, `watch` and `demo`: it waits for the host, the keyboard and Ctrl-C at once."""

import contextlib
import math
import os
import select
import shlex
import shutil
import signal
import sys
import time
from collections.abc import Callable
from typing import Self

from click import unstyle

from threadhost import paths
from threadhost.cli import far_host, summaries, wording
from threadhost.cli.client import Client, HostGone, Refused
from threadhost.cli.live import dialogs
from threadhost.cli.live.attention import Attention
from threadhost.cli.live.keyboard import Keyboard
from threadhost.cli.live.printer import ThreadPrinter
from threadhost.cli.output import Failure, Json, dim, note, one_line, short, tidy_path, write
from threadhost.platform.connect import ConnectError

# How often to notice that a person has stopped typing, and how long an idle agent may take to wake by itself.
LOOK_SECONDS, WAKE_SECONDS = 1.0, 2.0
KEYS = " · Ctrl-C cancels · Ctrl-D leaves it running"


class Left(Exception):
    """The person pressed Ctrl-D. The thread goes on without them."""


class _Withdrawn(Exception):
    """What was being asked needs no answer any more."""


class TerminalLoop:
    """While entered, the first Ctrl-C cancels the turn that `cancels` names, if any, and the second one leaves.

    That turn is also cancelled at the `deadline`, a monotonic time.
    """

    def __init__(
        self, client: Client, printer: ThreadPrinter, keyboard: Keyboard | None, cancels: Callable[[], str | None]
    ) -> None:
        self._client, self._printer, self._keyboard, self._cancels = client, printer, keyboard, cancels
        self._view, self._screen = printer.view, printer.screen
        self._thread_id: str = self._view.thread["id"]
        self._attention = keyboard and Attention(client, self._view, keyboard)
        self.interrupted = False
        self.deadline: float | None = None
        self.timed_out = False
        self._quiet_since: float | None = None
        self._gave_reason_at = -math.inf
        self._hold: Json | None = None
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
            self._cleanup.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, self._suspend))
        if self._attention:
            self._cleanup.callback(self._attention.close)
            self._attention.update()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            # A second Ctrl-C, or the first one's effect on the rest of a pipeline, can get here before the cancel.
            if self.interrupted and not self.cancelled and (turn_id := self._cancels()):
                with contextlib.suppress(HostGone):
                    self._client.post("turn/cancel", threadId=self._thread_id, turnId=turn_id)
            self._screen.end_text()
            self._drop_stray_text()
            self._screen.refresh([])

    def follow(self, until: Callable[[], object]) -> None:
        while True:
            try:
                self._client.deliver()
                self._printer.tell(answering=self._client.attended)
                self._tell_hold()
                if self._attention:
                    self._attention.update()
                if until():
                    return
                self._step()
            except HostGone:
                self.reconnect()

    def is_at_rest(self) -> bool:
        """Whether the thread has had nothing to do for a moment. An agent whose job has ended wakes a little later."""
        thread = self._view.thread
        if thread["status"] != "idle" or thread.get("background") or "continueAt" in thread.get("hold", ()):
            self._quiet_since = None
            return False
        self._quiet_since = self._quiet_since or time.monotonic()
        return time.monotonic() - self._quiet_since >= WAKE_SECONDS

    def expects_turn(self) -> bool:
        """An agent that cannot take a refusal's reason during its turn gets it in a new one, a moment later."""
        return time.monotonic() - self._gave_reason_at < WAKE_SECONDS

    def reconnect(self) -> None:
        """Go on from the last event seen. A host that was stopped is not started again behind the user's back."""
        self._client.socket.close()
        name = short(self._thread_id)
        lost = Failure(
            f"Lost the link to {far_host.url()}. If its host still runs, so does the turn: threadhost watch {name}"
            if far_host.url()
            else f"The host went away. What it had stored is kept: threadhost show {name}"
        )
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

    def _tell_hold(self) -> None:
        if (hold := self._view.thread.get("hold")) != self._hold:
            self._hold = hold
            self._screen.lines(summaries.hold(self._view.thread))

    def _is_late(self) -> bool:
        return self.deadline is not None and not self.timed_out and time.monotonic() >= self.deadline

    def _step(self) -> None:
        if (is_late := self._is_late()) or (self.interrupted and not self.cancelled):
            self.timed_out |= is_late
            if (turn_id := self._cancels()) is not None:
                self._client.call("turn/cancel", threadId=self._thread_id, turnId=turn_id)
                self.cancelled = turn_id
            elif self.interrupted:
                raise KeyboardInterrupt
            return
        asks = [it for it in self._view.unfinished("permission", "question") if it["id"] not in self._answered]
        if asks and self._keyboard and not self.cancelled:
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
        jobs = [f"Waiting for {one_line(job['description'])}" for job in self._view.thread.get("background", ())]
        if busy := self._printer.busy():
            if self.cancelled:
                busy[-1] = "Cancelling" + dim(" · Ctrl-C again leaves at once")
            elif self._keyboard and len(unstyle(busy[-1]) + KEYS) + 2 < shutil.get_terminal_size().columns:
                busy[-1] += dim(KEYS)
        busy = busy or jobs
        if busy and self._keyboard and self._keyboard.stray_text.strip():
            busy[-1] = "What you type here is not sent" + dim(" · threadhost chat can steer a turn")
        self._screen.refresh(busy)
        # A slow frame puts off the next, so that drawing never keeps the text from being read.
        pause = max(self._screen.frame, 2 * (time.monotonic() - began))
        self._next_frame = time.monotonic() + pause
        return pause if busy else None

    def _wait(self, seconds: float | None) -> str | None:
        """Wait for anything to happen. Returns the line that was typed, if that is what did."""
        limits = [seconds, LOOK_SECONDS if self._keyboard else None, self._quiet_since and WAKE_SECONDS / 8]
        if self.deadline is not None and not self.timed_out:
            limits.append(min(max(self.deadline - time.monotonic(), 0), 3600))
        seconds = min((limit for limit in limits if limit is not None), default=None)
        keyboards = [self._keyboard.fileno()] if self._keyboard else []
        ready, _, _ = select.select([self._client.socket.fileno(), self._woken, *keyboards], [], [], seconds)
        if self._woken in ready:
            os.read(self._woken, 64)
        if self._client.socket.fileno() in ready:
            self._client.receive()
        if self._keyboard and self._keyboard.fileno() in ready:
            if self._keyboard.echoing:
                if (line := self._keyboard.read_line()) is None:
                    raise Left
                return line
            if not self._keyboard.read_keys():
                raise Left
            if "\n" in self._keyboard.stray_text:
                self._drop_stray_text()
        return None

    def _drop_stray_text(self) -> None:
        if self._keyboard:
            self._keyboard.read_keys()
            text, self._keyboard.stray_text = one_line(self._keyboard.stray_text, 2000), ""
            if text:
                command = "steer" if self._view.running() else "run --thread"
                advice = f"To send it: threadhost {command} {short(self._thread_id)} {shlex.quote(text)}"
                self._screen.lines([*wording.notice("What you typed was not sent."), dim(f"  {advice}")])

    def _ask(self, entry: Json, keyboard: Keyboard) -> None:
        def ask(text: str) -> str:
            write(sys.stderr, text)
            try:
                while (line := self._wait(None)) is None:
                    self._client.deliver()
                    if self._attention:
                        self._attention.update()
                    if self.interrupted or self._is_late() or self._view.entries[entry["id"]]["status"] != "pending":
                        raise _Withdrawn
            except (_Withdrawn, Left, Failure):
                note()
                raise
            return line

        def ask_hidden(text: str) -> str:
            with keyboard.hidden():
                return ask(text)

        def check(content: Json) -> dict[str, str]:
            reply = self._client.call("question/check", threadId=self._thread_id, entryId=entry["id"], content=content)
            return dict(reply["errors"])

        self._drop_stray_text()
        self._printer.put_to_person(entry)
        try:
            with keyboard.echo(on=True):
                if entry["kind"] == "permission":
                    answer = dialogs.permission(entry, ask)
                else:
                    answer = dialogs.question(entry, ask, check, ask_hidden)
            reply = self._client.call(
                f"{entry['kind']}/respond", threadId=self._thread_id, entryId=entry["id"], **answer
            )
        except _Withdrawn:
            reply, answer = {"accepted": self.interrupted or self._is_late()}, {}
        except Refused as refusal:  # as when a rule cannot be saved. It is asked again
            self._screen.lines(wording.notice(refusal.message))
            return
        self._answered.add(entry["id"])
        if "reason" in answer:
            self._gave_reason_at = time.monotonic()
        if not reply["accepted"]:
            self._screen.lines([dim("That was settled elsewhere.")])
        elif answer.get("saveRules"):
            self._screen.lines([dim(f"Saved in {tidy_path(paths.config_file())}")])
        self._screen.gap()

    def _notified(self, method: str, params: Json) -> None:
        if params.get("threadId") != self._thread_id:
            return
        if method == "thread/events":
            self.on_batch(params)
            self._view.apply(params)
        elif method == "thread/changed" and params.get("deleted"):
            raise Failure("The thread was deleted.")

    def _suspend(self, number: int, frame: object) -> None:
        """Ctrl-Z gives the shell a terminal that echoes and reports no focus."""
        assert self._keyboard
        with self._keyboard.echo(on=True):
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            signal.signal(number, self._suspend)

    def _signalled(self, number: int, frame: object) -> None:
        if number == signal.SIGTERM:
            sys.exit(128 + number)  # by way of __exit__, which gives the terminal its echo back
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True
