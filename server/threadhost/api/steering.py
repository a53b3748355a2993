"""Messages for a turn that is running: steers, and the reason for a refusal."""

import asyncio
import weakref
from typing import Literal

import anyio
from attrs import frozen

from threadhost.api.turns import TurnsApi
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Permission, Steer, ToolCall, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

# Claude holds back a message that comes while it still counts an approval as open, until its model has answered again.
REFUSAL_SECONDS = 0.5


@frozen(kw_only=True)
class Steered:
    outcome: Literal["steered", "queued"]
    turn_id: str


class SteeringApi:
    """Gets a message to the agent as soon as that can take it. None is lost if its client leaves meanwhile."""

    def __init__(self, threads: ThreadRegistry, turns: TurnsApi) -> None:
        self._threads = threads
        self._turns = turns
        self._in_order: weakref.WeakKeyDictionary[ThreadActor, asyncio.Lock] = weakref.WeakKeyDictionary()

    def steer(
        self, client: Client, thread_id: str, turn_id: str, prompt: list[ContentBlock], steer_id: str | None = None
    ) -> asyncio.Future[Steered]:
        """Add a message to a running turn, or else queue it under that turn's approval. `steer_id` is used once."""
        (thread := self._threads.get(thread_id)).commit()
        turn = thread.reader.existing_turn(thread_id, turn_id)
        self._turns.check(thread, prompt, steer_id)
        mark = f"steer/{steer_id}"

        def record() -> None:
            thread.state.add(turn_id, Steer(prompt=prompt))
            thread.state.mark([mark] if steer_id else [])

        async def deliver() -> Steered:
            async with self._in_order.setdefault(thread, asyncio.Lock()):
                was_queued = steer_id and thread.reader.turn(thread_id, steer_id)
                if thread.reader.is_marked(thread_id, mark) or (
                    not was_queued and await thread.steer(turn_id, prompt, record)
                ):
                    thread.commit()
                    return Steered(outcome="steered", turn_id=turn_id)
                queued = await self._turns.start(client, thread_id, prompt, steer_id, approve=turn.approve)
                return Steered(outcome="queued", turn_id=queued.id)

        return thread.context.tasks.submit(deliver())

    def respond(self, client: Client, thread_id: str, entry_id: str, option_id: str, reason: str | None) -> bool:
        """Answer an approval, and have the model told the reason. False unless this is the first answer."""
        accepted = self._turns.respond(thread_id, entry_id, option_id, (reason or "").strip() or None)
        thread = self._threads.get(thread_id)
        if accepted and isinstance(entry := thread.state.entries.get(entry_id), Permission) and entry.reason:
            turn = thread.reader.existing_turn(thread_id, entry.turn_id)
            thread.context.tasks.start(self._tell_reason(client, thread, turn, entry))
        return accepted

    async def _tell_reason(self, client: Client, thread: ThreadActor, turn: Turn, entry: Permission) -> None:
        refused, session = not entry.chosen_kind.startswith("allow"), thread.agent.session
        answer = f"I {'did not allow' if refused else 'allowed'} “{entry.title}”."
        prompt: list[ContentBlock] = [text_block(f"{answer}\n{entry.reason}")]
        call, option_id = thread.state.entry(entry.tool_call_id), entry.option_id or ""
        ends_turn = (
            session and isinstance(call, ToolCall) and session.connection.profile.refusal_ends_turn(call, option_id)
        )
        if session and not (refused and ends_turn):
            with anyio.move_on_after(REFUSAL_SECONDS):
                await session.next_update()
            if await thread.steer(turn.id, prompt, lambda: None):
                return
        if thread.was_stopped(turn.id) or thread.state.next_queued():
            thread.prompts.add_prefix(prompt)
        else:
            # Left to go on, the agent would look for a way round the refusal without knowing the reason.
            interrupt = refused and not ends_turn and thread.runner is not None and thread.runner.turn.id == turn.id
            await self._turns.start(client, thread.id, prompt, interrupt=interrupt, approve=turn.approve)
