"""Each turn's share of the running total that an agent reports for its session."""

from threadhost.model.content import Cost
from threadhost.model.private import PrivateKey
from threadhost.model.thread import Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver

_COUNTED = PrivateKey("costCounted", float)


class TurnCosts(TurnObserver):
    """Sets a turn's `cost`. What is reported between two turns goes to the later one."""

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if thread.state.recall(_COUNTED) is None and (total := _total(thread)):
            thread.state.remember(_COUNTED, total["amount"])  # from turns that were stored with no cost

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if total := _total(thread):
            amount, counted = total["amount"], thread.state.recall(_COUNTED) or 0
            thread.state.remember(_COUNTED, amount)
            share = amount - counted if amount >= counted else amount  # the agent began to count anew
            thread.state.update_turn(turn.id, cost=Cost(amount=round(share, 6), currency=total["currency"]))


def _total(thread: ThreadActor) -> Cost | None:
    match thread.state.thread.usage:
        case {"cost": {"amount": int(amount) | float(amount), "currency": str(currency)}}:
            return Cost(amount=float(amount), currency=currency)
    return None
