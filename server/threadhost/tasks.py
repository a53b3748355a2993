"""Task groups for work that must not take its neighbours down with it, and the clock of all time-outs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup

from threadhost.errors import as_host_error, host_stopping

T = TypeVar("T")
R = TypeVar("R")


def loop_time() -> float:
    """Monotonic seconds, by the event loop's clock, which tests can advance."""
    return asyncio.get_running_loop().time()


class Tasks:
    """An anyio task group whose tasks are independent: one that fails is logged, and the others go on."""

    def __init__(self, group: TaskGroup) -> None:
        self._group = group
        self.closed = False

    def start(self, work: Coroutine[Any, Any, object]) -> anyio.CancelScope:
        """Run `work` until it ends, the returned scope is cancelled, or the group closes."""
        scope = anyio.CancelScope()

        async def run() -> None:
            # A cancelled future that `work` awaits raises too, and anyio would then cancel the whole group.
            with contextlib.suppress(asyncio.CancelledError), scope:
                try:
                    await work
                except Exception as error:
                    as_host_error(error)

        if self.closed:
            work.close()
        else:
            self._group.start_soon(run)
        return scope

    def submit(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Run `work`, and give its result or its HostError. Cancelling the future does not stop it."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        async def run() -> None:
            try:
                result = await work
                if not outcome.done():
                    outcome.set_result(result)
            except Exception as error:
                fail(outcome, as_host_error(error))
            except asyncio.CancelledError:
                fail(outcome, host_stopping())

        if self.closed:
            work.close()
            raise host_stopping()
        self._group.start_soon(run)
        return outcome


@contextlib.asynccontextmanager
async def open_tasks() -> AsyncIterator[Tasks]:
    """A group that lasts as long as the body. Leaving cancels its tasks and waits for them."""
    failure = None
    async with anyio.create_task_group() as group:
        tasks = Tasks(group)
        try:
            yield tasks
        except Exception as error:
            failure = error  # raised outside, where it is not wrapped in an exception group
        finally:
            tasks.closed = True
            group.cancel_scope.cancel()
    if failure:
        raise failure


async def race(*jobs: Callable[[], Awaitable[object]]) -> None:
    """Run the jobs until one ends, cancel the rest, and end as that one did."""
    failures: list[Exception] = []

    async def run(job: Callable[[], Awaitable[object]]) -> None:
        try:
            await job()
        except Exception as error:
            if not group.cancel_scope.cancel_called:
                failures.append(error)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for job in jobs:
            group.start_soon(run, job)
    if failures:
        raise failures[0]


def finished(result: T) -> asyncio.Future[T]:
    """A future that has its result already."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    future.set_result(result)
    return future


def then(future: asyncio.Future[T], convert: Callable[[T], R]) -> asyncio.Future[R]:
    """The future's result, converted: at once if it is there, so that a reply keeps its place on the wire.

    Cancelling either future cancels the other.
    """
    if future.done():
        return finished(convert(future.result()))
    converted: asyncio.Future[R] = asyncio.get_running_loop().create_future()

    def on_done(_: object) -> None:
        if future.cancelled():
            converted.cancel()
        settle(converted, lambda done: convert(done.result()), future)

    future.add_done_callback(on_done)
    converted.add_done_callback(lambda _: future.cancel())
    return converted


def settle(future: asyncio.Future[R], convert: Callable[[T], R], value: T) -> None:
    """Give a pending future the converted value, or the error that converting it raises."""
    try:
        if not future.done():
            future.set_result(convert(value))
    except Exception as error:
        fail(future, error)


def fail(future: asyncio.Future[Any], error: Exception) -> None:
    """Give a pending future an error, which is not logged if nobody waits for it any more."""
    if not future.done():
        future.set_exception(error)
        future.exception()
