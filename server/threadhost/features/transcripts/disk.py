"""How a reading does its blocking steps: in a worker thread, and perhaps not now."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Disk(Protocol):
    def __call__(self, step: Callable[[], T], /) -> Awaitable[T]: ...


class Postponed(Exception):
    """Raised in place of a step. What was read so far is stored, and the next reading goes on from there."""
