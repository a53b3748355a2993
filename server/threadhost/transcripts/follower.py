"""When a thread's transcript is read: before each prompt, after each turn, and at each change while it is watched."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from threadhost.live.thread import LiveThread
from threadhost.problems import Problem, as_problem
from threadhost.threads.model import Turn
from threadhost.transcripts.archive import Archive, Writer
from threadhost.transcripts.disk import Postponed, without_yielding
from threadhost.transcripts.reading import LOST, OnProgress, Reading
from threadhost.transcripts.watching import Alarm, Watcher

T = TypeVar("T")

# A writer that is killed changes no file, so an outside turn is looked at this often for as long as it runs.
RECHECK_SECONDS = 2.0
# The longest that the loop is held so that outside turns come before a new prompt.
ACCEPT_SECONDS = 0.2
# A terminal program that has printed its answer takes a moment to exit.
WRITER_WAITS = (0.1, 0.3, 0.6)
MAX_SENT = 100


class Follower:
    def __init__(self, thread: LiveThread, watcher: Watcher) -> None:
        self._thread = thread
        self._watcher = watcher
        self._reading = Reading(thread)
        self._alarm = Alarm()
        self._lock = asyncio.Lock()
        self._imports = 0

    async def import_all(self, on_progress: OnProgress) -> None:
        self._imports += 1
        try:
            await self._catch_up_between_turns(on_progress)
        finally:
            self._imports -= 1

    def before_accept(self) -> None:
        if self._imports:
            raise Problem("refused", "This session is still being imported. Send the prompt when that has finished.")
        if not self._thread.run:
            without_yielding(self._reading.catch_up, ACCEPT_SECONDS)

    async def before_turn(self, turn: Turn, archive: Archive) -> None:
        agent = self._thread.agent
        if agent.session and not agent.session.connection.alive:
            await asyncio.shield(agent.session.connection.ended)  # or its engine would pass for another's
        if not agent.in_use:
            await agent.released()
        async with self._lock:
            await self._reading.catch_up(asyncio.to_thread)
            for seconds in WRITER_WAITS:
                if not await self._other_writer():
                    break
                await asyncio.sleep(seconds)
                await self._reading.catch_up(asyncio.to_thread)
            if writer := await self._other_writer():
                process = f"process {writer.pid}" if writer.pid else "process"
                raise Problem(
                    "sessionBusy",
                    f"Another {archive.program} {process} has this session open, and a session takes one writer. "
                    "Quit it and send the prompt again, or fork this thread.",
                )
        with self._reading.editing() as cursor:
            cursor.root, cursor.sent = str(archive.root), [*cursor.sent, turn.id][-MAX_SENT:]

    async def _other_writer(self) -> Writer | None:
        agent = self._thread.agent
        writers = await self._reading.writers(asyncio.to_thread)
        is_starting = agent.in_use and not agent.session  # it may hold the lock already, and will say so if it cannot
        return next((one for one in writers if self._reading.is_foreign(one) and (one.pid or not is_starting)), None)

    def wake(self) -> None:
        self._alarm.rung.set()

    async def follow(self) -> None:
        """Returns once nobody watches the thread and no outside turn runs."""
        try:
            with contextlib.ExitStack() as watch:
                await self._follow(watch)
        except Exception as error:
            if not self._thread.pen.closed:
                with contextlib.suppress(Problem):
                    message = as_problem(error).message
                    self._reading.report(LOST, f"The agent's transcript is not followed: {message}")

    async def _follow(self, watch: contextlib.ExitStack) -> None:
        watched: Path | None = None
        woken = True
        while True:
            self._alarm.rung.clear()
            await self._catch_up_between_turns()
            runs = self._reading.outside_turn_runs
            if not (self._thread.cursors or runs or self._alarm.rung.is_set()):
                return
            if error := self._alarm.error:
                self._alarm.error, watched = None, None
                watch.close()
                self._reading.report("transcriptUnwatched", f"Outside turns appear only at the next prompt. {error}")
            elif (folder := self._folder()) and folder != watched:
                watch.close()
                watch.enter_context(self._watcher.watch(watched := folder, self._alarm))
            # An agent may write its first record after its first answer.
            look_again = runs or (woken and not self._folder())
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS if look_again else None):
                    await self._alarm.rung.wait()
            woken = self._alarm.rung.is_set()

    def _folder(self) -> Path | None:
        files = self._reading.cursor.files
        return self._reading.archive.watched_folder(Path(max(files))) if files else None

    async def _catch_up_between_turns(self, on_progress: OnProgress = lambda _: None) -> None:
        """During a turn of our own the file can be ahead of ACP, so that nothing tells what is ours."""

        async def unless_running(step: Callable[[], T], /) -> T:
            result = await asyncio.to_thread(step)
            if self._thread.run:
                raise Postponed
            return result

        async with self._lock:
            if not self._thread.run:
                with contextlib.suppress(Postponed):
                    await self._reading.catch_up(unless_running, on_progress)
