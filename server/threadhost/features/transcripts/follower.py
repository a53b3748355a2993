"""When a thread's transcript is read: before each prompt, after each turn, and at each change while it is watched."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import anyio

from threadhost.errors import HostError, as_host_error
from threadhost.features.transcripts.directory import SessionDirectory, Writer
from threadhost.features.transcripts.disk import Postponed
from threadhost.features.transcripts.sync import LOST, OnProgress, TranscriptSync
from threadhost.features.transcripts.watching import ChangeSignal, Watcher
from threadhost.model.thread import Turn
from threadhost.runtime.actor import ThreadActor

T = TypeVar("T")

# A writer that is killed changes no file, so an outside turn is looked at this often for as long as it runs.
RECHECK_SECONDS = 2.0
# The longest that a prompt waits so that outside turns come before it.
ACCEPT_SECONDS = 2.0
# A terminal program that has printed its answer takes a moment to exit.
WRITER_WAITS = (0.1, 0.3, 0.6)
MAX_SENT = 100


class TranscriptFollower:
    def __init__(self, thread: ThreadActor, watcher: Watcher) -> None:
        self._thread = thread
        self._watcher = watcher
        self._sync = TranscriptSync(thread)
        self._signal = ChangeSignal()
        self._lock = asyncio.Lock()
        self.imports = 0

    async def import_all(self, on_progress: OnProgress) -> None:
        self.imports += 1
        try:
            await self._catch_up_between_turns(on_progress)
        finally:
            self.imports -= 1

    async def before_accept(self) -> None:
        if not self.imports:
            with anyio.move_on_after(ACCEPT_SECONDS):
                await self._catch_up_between_turns()

    async def before_turn(self, turn: Turn, directory: SessionDirectory) -> None:
        async with self._lock:
            await self._sync.catch_up(asyncio.to_thread)
            for seconds in WRITER_WAITS:
                if not await self._other_writer():
                    break
                await anyio.sleep(seconds)
                await self._sync.catch_up(asyncio.to_thread)
            if writer := await self._other_writer():
                process = f"process {writer.pid}" if writer.pid else "process"
                raise HostError(
                    "sessionBusy",
                    f"Another {directory.program} {process} has this session open, and a session takes one writer. "
                    "Quit it and send the prompt again, or fork this thread.",
                )
        with self._sync.editing() as cursor:
            cursor.root, cursor.sent = str(directory.root), [*cursor.sent, turn.id][-MAX_SENT:]

    async def _other_writer(self) -> Writer | None:
        agent = self._thread.agent
        writers = await self._sync.writers(asyncio.to_thread)
        is_starting = agent.in_use and not agent.session  # it may hold the lock already, and will say so if it cannot
        return next((one for one in writers if self._sync.is_foreign(one) and (one.pid or not is_starting)), None)

    def wake(self) -> None:
        self._signal.changed.set()

    async def follow(self) -> None:
        """Returns once nobody watches the thread and no outside turn runs."""
        try:
            with contextlib.ExitStack() as watch:
                await self._follow(watch)
        except Exception as error:
            if not self._thread.buffer.closed:
                with contextlib.suppress(HostError):
                    message = as_host_error(error).message
                    self._sync.report(LOST, f"The agent's transcript is not followed: {message}")

    async def _follow(self, watch: contextlib.ExitStack) -> None:
        watched: Path | None = None
        woken = True
        while True:
            self._signal.changed.clear()
            await self._catch_up_between_turns()
            runs = self._sync.outside_turn_runs
            if not (self._thread.subscriptions or runs or self._signal.changed.is_set()):
                return
            if error := self._signal.error:
                self._signal.error, watched = None, None
                watch.close()
                self._sync.report("transcriptUnwatched", f"Outside turns appear only at the next prompt. {error}")
            elif (folder := self._folder()) and folder != watched:
                watch.close()
                watch.enter_context(self._watcher.watch(watched := folder, self._signal))
            # An agent may write its first record after its first answer.
            look_again = runs or (woken and not self._folder())
            with anyio.move_on_after(RECHECK_SECONDS if look_again else None):
                await self._signal.changed.wait()
            woken = self._signal.changed.is_set()

    def _folder(self) -> Path | None:
        files = self._sync.cursor.files
        return self._sync.directory.watched_folder(Path(max(files))) if files else None

    async def _catch_up_between_turns(self, on_progress: OnProgress = lambda _: None) -> None:
        """During a turn of our own the file can be ahead of ACP, so that nothing tells what is ours."""

        async def unless_running(step: Callable[[], T], /) -> T:
            result = await asyncio.to_thread(step)
            if self._thread.runner:
                raise Postponed
            return result

        async with self._lock:
            if not self._thread.runner:
                with contextlib.suppress(Postponed):
                    await self._sync.catch_up(unless_running, on_progress)
