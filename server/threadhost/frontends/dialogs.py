"""The approvals and questions that one client is being asked at the moment."""

import asyncio
from collections.abc import Awaitable, Callable

from threadhost.errors import as_host_error
from threadhost.model.thread import Ask
from threadhost.rpc.errors import PeerGone, RpcError


class Dialogs:
    """Runs `ask` for each pending entry of a thread, and cancels it once the entry is settled, by whomever.

    An entry stays pending if the client dismisses it or fails. `complain` hears why an answer was refused.
    """

    def __init__(self, ask: Callable[[Ask], Awaitable[None]], complain: Callable[[str], None]) -> None:
        self._ask = ask
        self._complain = complain
        self._pending: dict[str, tuple[Ask, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def update(self, entry: Ask) -> None:
        if entry.status != "pending":
            if shown := self._pending.pop(entry.id, None):
                shown[1].cancel()
        elif entry.id not in self._pending:
            self._show(entry)

    def keep_only(self, pending: list[Ask]) -> None:
        for entry_id in self._pending.keys() - {entry.id for entry in pending}:
            self._pending.pop(entry_id)[1].cancel()
        for entry in pending:
            self.update(entry)

    @property
    def dismissed(self) -> bool:
        return any(task.done() for _, task in self._pending.values())

    def repeat_dismissed(self) -> None:
        for entry, task in list(self._pending.values()):
            if task.done():
                self._show(entry)

    async def close(self) -> None:
        self.withdraw()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def withdraw(self) -> None:
        self._pending.clear()
        for task in self._tasks:
            task.cancel()

    def _show(self, entry: Ask) -> None:
        task = asyncio.create_task(self._run(entry))
        self._pending[entry.id] = entry, task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, entry: Ask) -> None:
        try:
            await self._ask(entry)
        except (RpcError, PeerGone):
            pass
        except Exception as error:
            self._complain(as_host_error(error).message)
