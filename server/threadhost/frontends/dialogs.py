"""The approvals and questions that one client is being asked at the moment."""

from collections.abc import Awaitable, Callable

import anyio
import anyio.lowlevel

from threadhost.errors import as_host_error
from threadhost.model.thread import Ask
from threadhost.rpc.errors import PeerGone, RpcError
from threadhost.tasks import Tasks


class Dialogs:
    """Runs `ask` for each pending entry of a thread, and cancels it once the entry is settled, by whomever.

    An entry stays pending if the client dismisses it or fails. `complain` hears why an answer was refused.
    """

    def __init__(self, ask: Callable[[Ask], Awaitable[None]], complain: Callable[[str], None], tasks: Tasks) -> None:
        self._ask = ask
        self._complain = complain
        self._tasks = tasks
        self._pending: dict[str, Ask] = {}
        self._shown: dict[str, anyio.CancelScope] = {}

    def update(self, entry: Ask) -> None:
        if entry.status != "pending":
            self._hide(entry.id)
        elif entry.id not in self._pending:
            self._show(entry)

    def keep_only(self, pending: list[Ask]) -> None:
        for entry_id in self._pending.keys() - {entry.id for entry in pending}:
            self._hide(entry_id)
        for entry in pending:
            self.update(entry)

    @property
    def dismissed(self) -> list[Ask]:
        return [entry for entry in self._pending.values() if entry.id not in self._shown]

    def repeat_dismissed(self) -> None:
        for entry in self.dismissed:
            self._show(entry)

    def withdraw(self) -> None:
        self.keep_only([])

    def _show(self, entry: Ask) -> None:
        self._pending[entry.id] = entry
        self._shown[entry.id] = self._tasks.start(self._run(entry))

    def _hide(self, entry_id: str) -> None:
        self._pending.pop(entry_id, None)
        if scope := self._shown.pop(entry_id, None):
            scope.cancel()

    async def _run(self, entry: Ask) -> None:
        await anyio.lowlevel.checkpoint_if_cancelled()
        try:
            await self._ask(entry)
        except (RpcError, PeerGone):
            pass
        except Exception as error:
            self._complain(as_host_error(error).message)
        self._shown.pop(entry.id, None)
