"""Waking followers when files change. A folder is watched once, however many threads follow files in it."""

import asyncio
import contextlib
import importlib
import math
from collections.abc import Iterator
from pathlib import Path

import anyio.to_thread
from attrs import define, field

from threadhost.tasks import Tasks

_BURST_MS = 400
# watchfiles sleeps this long between looks at what the system has told it, so a change or a stop waits as long.
_STEP_MS = 200


@define(eq=False)
class ChangeSignal:
    """`changed` is set once the watch is in place, after each change, and when the watch breaks with `error`."""

    changed: asyncio.Event = field(factory=asyncio.Event)
    error: str | None = None


class Watcher:
    def __init__(self, tasks: Tasks) -> None:
        self._watches: dict[Path, tuple[set[ChangeSignal], asyncio.Event]] = {}
        self._tasks = tasks

    @contextlib.contextmanager
    def watch(self, folder: Path, signal: ChangeSignal) -> Iterator[None]:
        if folder in self._watches:
            signal.changed.set()
        else:
            self._watches[folder] = set(), asyncio.Event()
            self._tasks.start(self._run(folder, *self._watches[folder]))
        signals, stop = self._watches[folder]
        signals.add(signal)
        try:
            yield
        finally:
            signals.remove(signal)
            if not signals:
                self._stop(folder, stop)

    def _stop(self, folder: Path, stop: asyncio.Event) -> None:
        if not stop.is_set():
            stop.set()
            del self._watches[folder]

    async def _run(self, folder: Path, signals: set[ChangeSignal], stop: asyncio.Event) -> None:
        def ring(error: str | None = None) -> None:
            for signal in signals:
                signal.error = error or signal.error
                signal.changed.set()

        await asyncio.to_thread(importlib.import_module, "watchfiles")  # slow enough to hold up every stream
        import watchfiles

        # Each watch keeps one of anyio's threads, of which there are otherwise 40.
        anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf
        changes = watchfiles.awatch(
            folder,
            watch_filter=None,
            stop_event=stop,
            debounce=_BURST_MS,
            step=_STEP_MS,
            rust_timeout=0,
        )
        # The watch is set up before the loop below first waits, so no change falls between it and the first reading.
        asyncio.get_running_loop().call_soon(ring)
        try:
            async for _ in changes:
                ring()
                if not folder.is_dir():
                    raise FileNotFoundError("it was removed")
        except Exception as error:  # The library raises several kinds, some inside a group.
            self._stop(folder, stop)
            ring(f"{folder} cannot be watched: {error}")
