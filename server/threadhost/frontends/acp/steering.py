"""`/steer`, `/jobs`, `/release` and `/continue`."""

from threadhost.errors import HostError
from threadhost.frontends.acp.session import ClientSession
from threadhost.model.content import text_block
from threadhost.model.export import plain


async def steer(session: ClientSession, argument: str) -> str:
    if not argument:
        raise HostError("invalidParams", "/steer takes the message for the running turn.")
    if not (turn := session.api.turns.running(session.thread_id)):
        return "Nothing is running, so send that as a prompt."
    result = await session.api.steering.steer(
        session.client.identity, session.thread_id, turn.id, [text_block(argument)]
    )
    return (
        "That joined the running turn."
        if result.outcome == "steered"
        else "That could not join the turn, and is queued."
    )


async def jobs(session: ClientSession, argument: str) -> str:
    running = session.thread.background or []
    if not argument:
        lines = [f"{number}. {plain(job.description)}" for number, job in enumerate(running, 1)]
        return "\n".join([*lines, "", "`/jobs stop NUMBER` stops one."]) if lines else "There are no background jobs."
    by_command = {f"stop {number}": job for number, job in enumerate(running, 1)}
    if not (job := by_command.get(" ".join(argument.split()))):
        raise HostError("invalidParams", "/jobs takes nothing, or `stop` and the number that it lists for a job.")
    return "Stopped." if await session.api.jobs.stop(session.thread_id, job.id) else "That job had ended."


async def release(session: ClientSession, _: str) -> str:
    released = await session.api.jobs.release(session.thread_id)
    return "The agent has ended. The next prompt starts it again." if released else "No agent is running."


async def go_on(session: ClientSession, argument: str) -> str:
    hold = session.thread.hold
    if argument not in ("", "later"):
        raise HostError("invalidParams", "/continue takes nothing, or: later")
    if argument and hold and not hold.retry_at:
        raise HostError("refused", "The agent did not say when its limit resets.")
    at = hold.retry_at if hold and argument else None
    turn_id = await session.api.limits.go_on(session.client.identity, session.thread_id, at)
    return "Going on." if turn_id else "The thread goes on when the limit resets. `/stop` takes that back."
