"""Going on after a usage limit."""

import os
import time

import anyio
from attrs import evolve

from threadhost.api.turns import TurnsApi
from threadhost.errors import HostError
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Hold, Notice
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.tasks import loop_time

# The loop's clock stops while the machine sleeps, so the time of day is looked at this often.
CHECK_SECONDS = 60.0
_FINISH_FIRST = "(A usage limit cut your last turn short. Finish that work first.)"


class LimitsApi:
    """Ends the hold that a usage limit put on a thread, now or at a time that outlives the host."""

    def __init__(self, threads: ThreadRegistry, turns: TurnsApi) -> None:
        self._threads = threads
        self._turns = turns

    def recover(self) -> None:
        """Take up the times that were set under the last host. The agent then gets this host's own environment."""
        for thread_id in self._threads.reader.busy_thread_ids():
            if (hold := self._threads.reader.thread(thread_id).hold) and hold.continue_at:
                client = Client(id="threadhost", name="threadhost", env=os.environ)
                self._threads.context.tasks.start(self._continue_later(client, self._threads.get(thread_id), hold))

    async def go_on(self, client: Client, thread_id: str, at: float | None) -> str | None:
        """Returns the turn that goes on, or None if that is set for later."""
        thread = self._threads.get(thread_id)
        if not (hold := thread.state.thread.hold):
            raise HostError("refused", "No usage limit holds this thread.")
        if at is None or at <= time.time():
            return await self._continue(client, thread, hold)
        thread.state.update_thread(hold=(hold := evolve(hold, continue_at=at)))
        thread.commit()
        thread.context.tasks.start(self._continue_later(client, thread, hold))
        return None

    async def _continue_later(self, client: Client, thread: ThreadActor, hold: Hold) -> None:
        at = hold.continue_at or 0
        deadline = loop_time() + at - time.time()
        while thread.state.thread.hold == hold and not thread.buffer.closed:
            if (left := min(at - time.time(), deadline - loop_time())) > 0:
                await anyio.sleep(min(left, CHECK_SECONDS))
                continue
            try:
                await self._continue(client, thread, hold)
            except HostError as error:
                thread.state.update_thread(hold=evolve(hold, continue_at=None))
                thread.state.notice(hold.turn_id, "continueFailed", f"The thread could not go on: {error.message}")
            return

    async def _continue(self, client: Client, thread: ThreadActor, hold: Hold) -> str:
        cut_short = thread.reader.existing_turn(thread.id, hold.turn_id)
        had_begun = not all(
            isinstance(entry, Notice) for entry in thread.reader.abridged.entries(thread.id, hold.turn_id)
        )
        again: list[ContentBlock] | None = None if had_begun else cut_short.prompt
        if queued := thread.state.next_queued():  # turns run in order, so the rest of the work goes with the next
            thread.prompts.add_prefix(again or [text_block(_FINISH_FIRST)])
            thread.lift_hold(client)
            thread.commit()
            return queued.id
        sender, prompt = evolve(client, attended=cut_short.attended), again or [text_block("continue")]
        return (await self._turns.start(sender, thread.id, prompt, approve=cut_short.approve)).id
