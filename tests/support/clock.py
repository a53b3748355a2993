"""An event loop whose time a test can advance."""

import asyncio
import contextvars
from collections.abc import Callable
from typing import Any

import uvloop

from support.waiting import until


class Timer:
    """A timer that can be set again for the same moment, after the time has jumped."""

    def __init__(self, loop: "AdjustableLoop", delay: float, callback: Callable[..., Any], arguments, context) -> None:
        self.delay = delay
        self._loop, self._when = loop, loop.time() + delay
        self._callback, self._arguments, self._context = callback, arguments, context
        self._cancelled = False
        self._handle = uvloop.Loop.call_later(loop, delay, self._fire, context=context)
        loop.timers[self] = None

    def when(self) -> float:
        return self._when

    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        self._cancelled = True
        self._handle.cancel()
        self._loop.timers.pop(self, None)

    def reschedule(self) -> None:
        self._handle.cancel()
        delay = self._when - self._loop.time()
        self._handle = uvloop.Loop.call_later(self._loop, delay, self._fire, context=self._context)

    def _fire(self) -> None:
        del self._loop.timers[self]
        self._callback(*self._arguments)


class AdjustableLoop(uvloop.Loop):
    """The host's own kind of loop. Its time runs as usual, and can also jump."""

    def __init__(self) -> None:
        super().__init__()
        self.timers: dict[Timer, None] = {}
        self._skipped = 0.0

    def time(self) -> float:
        return super().time() + self._skipped

    def call_later(self, delay: float, callback: Callable[..., Any], *arguments: Any, context=None) -> Timer:
        return Timer(self, delay, callback, arguments, context or contextvars.copy_context())

    def skip(self, seconds: float) -> None:
        self._skipped += seconds
        for timer in sorted(self.timers, key=Timer.when):
            timer.reschedule()


class Clock:
    """The time of a loop that runs on another thread."""

    def __init__(self, loop: AdjustableLoop) -> None:
        self._loop = loop

    def advance(self, seconds: float) -> None:
        """Jump forward. The timers that fall due have fired, in order, when this returns."""

        async def skip() -> None:
            self._loop.skip(seconds)
            await asyncio.sleep(0)

        asyncio.run_coroutine_threadsafe(skip(), self._loop).result()

    def wait_for_timer(self, seconds: float) -> None:
        """Wait until the host has begun a wait of that length, give or take the moment that it took to set it."""
        near = max(0.05, seconds / 50)
        until(lambda: any(abs(t.delay - seconds) < near for t in list(self._loop.timers)), f"a timer of {seconds} s")

    def expire(self, seconds: float) -> None:
        """Let a time-out of that length run out. A bare `advance` could come before the host has set it."""
        self.wait_for_timer(seconds)
        self.advance(seconds)
