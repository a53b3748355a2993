"""Work that an agent begins with no prompt. It gets a turn, so that it shows, can be stopped and has a checkpoint."""

import uuid
from typing import TYPE_CHECKING

from threadhost.model.state import now
from threadhost.model.thread import Turn

if TYPE_CHECKING:
    from threadhost.runtime.actor import ThreadActor


def place_own_work(thread: "ThreadActor") -> None:
    """Give the agent's output a turn: the one that is about to begin, or else a new one."""
    job_turn_id, job_was_stopped = thread.translator.jobs.take_wake_cause()
    if job_was_stopped and thread.agent.session:
        # It would only tell its model that the job failed, which might then start it again.
        thread.agent.session.send_cancel()
    elif upcoming := thread.upcoming_turn():
        thread.translator.begin(upcoming)
    else:
        thread.translator.begin(thread.add_own_turn(_own_turn(thread, job_turn_id)))


def _own_turn(thread: "ThreadActor", job_turn_id: str | None) -> Turn:
    """A turn that may do what the one which began the work might, unless the user has cancelled since."""
    newest = thread.translator.turn or thread.newest_stored_turn()
    newest = thread.reader.turn(thread.id, newest.id) if newest else None
    cause = (thread.reader.turn(thread.id, job_turn_id) if job_turn_id else None) or newest
    approve = cause.approve if cause else None
    stopped = any(it and (it.status == "cancelled" or thread.was_stopped(it.id)) for it in (cause, newest))
    return Turn(
        id=str(uuid.uuid4()),
        index=0,
        prompt=[],
        origin="agent",
        attended=cause.attended if cause else True,
        approve=None if stopped and approve in ("all", "reads") else approve,
        created_at=now(),
    )
