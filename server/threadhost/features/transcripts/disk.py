"""Two ways to do the blocking steps of one and the same coroutine: in a worker thread, or here and now."""

import contextlib
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Disk(Protocol):
    def __call__(self, step: Callable[[], T], /) -> Awaitable[T]: ...


class Postponed(Exception):
    """Raised in place of a step. What was read so far is stored, and the next reading goes on from there."""


def without_yielding(work: Callable[[Disk], Coroutine[Any, Any, None]], seconds: float) -> None:
    """Run as much of `work` as fits in the time, with nothing else running on the loop in between."""
    deadline = time.monotonic() + seconds

    async def at_once(step: Callable[[], T], /) -> T:
        if time.monotonic() > deadline:
            raise Postponed
        return step()

    with contextlib.closing(work(at_once)) as coroutine, contextlib.suppress(StopIteration, Postponed):
        coroutine.send(None)
