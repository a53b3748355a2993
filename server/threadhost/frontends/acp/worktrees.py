"""`/land` and `/worktree`."""

from threadhost.api.worktrees import LandRequest, Progress
from threadhost.errors import HostError
from threadhost.frontends.acp import reviewing
from threadhost.frontends.acp.session import ClientSession
from threadhost.model.export import fenced, plain
from threadhost.model.worktree import LandMode, WorktreeOutcome

LAND_HINT = "[--squash | --apply | --undo] [--no-check] [message]"
WORKTREE_HINT = "[diff | update | fix | setup [skip] | push | pr | discard [force]]"


async def land(session: ClientSession, argument: str) -> str:
    """The flags come first, and all the rest is the message, as typed."""
    worktrees, client, flags = session.api.worktrees, session.client.identity, set()
    while argument.startswith("--"):
        flag, argument = [*argument.split(maxsplit=1), ""][:2]
        flags.add(flag)
    if flags == {"--undo"} and not argument:
        return _report(await worktrees.undo(client, session.thread_id, _steps(session)))
    if not (flags <= {"--squash", "--no-check"} or flags <= {"--apply", "--no-check"}):
        raise HostError("invalidParams", f"/land takes {LAND_HINT}")
    mode: LandMode = "squash" if "--squash" in flags else "apply" if "--apply" in flags else "commits"
    request = LandRequest(mode=mode, skip_check="--no-check" in flags)
    return _report(await worktrees.land(client, session.thread_id, request, argument or None, _steps(session)))


async def worktree(session: ClientSession, argument: str) -> str:
    worktrees, asking = session.api.worktrees, (session.client.identity, session.thread_id)
    match argument.split():
        case []:
            return await _status(session)
        case ["diff"]:
            return reviewing.describe_changes(session, "The worktree", await worktrees.changes(*asking))
        case ["update"]:
            return _report(await worktrees.update(*asking, None, _steps(session)))
        case ["push" | "pr" as action]:
            return _report(await worktrees.push(*asking, None, action == "pr", _steps(session)))
        case ["fix"]:
            await worktrees.fix(*asking)
            return "Handed to the agent. `/land` again once it is done."
        case ["setup", *rest] if rest in ([], ["skip"]):
            if await worktrees.setup(*asking, skip=bool(rest)):
                return "Sent the prompt again."
            return f"The setup will {'not run' if rest else 'run before the next turn'}."
        case ["discard", *rest] if rest in ([], ["force"]):
            result = await worktrees.discard(*asking, force=bool(rest))
            return plain(result.text) + ("" if result.removed else " `/worktree discard force` discards that too.")
    raise HostError("invalidParams", f"/worktree takes {WORKTREE_HINT}")


async def _status(session: ClientSession) -> str:
    status = await session.api.worktrees.status(session.client.identity, session.thread_id)
    parts = [f"**{plain(status.branch)}**: {plain(status.summary)}", fenced(session.thread.cwd)]
    if status.changed_files:
        parts += ["`/worktree diff` shows its changes. `/land` would commit them as:", fenced(status.message)]
    return "\n\n".join([*parts, *([_report(status.problem)] if status.problem else [])])


def _steps(session: ClientSession) -> Progress:
    """Only the steps: the output of one that fails comes with the outcome."""
    return lambda step, output: None if output else session.say(f"{plain(step)}…\n\n")


def _report(outcome: WorktreeOutcome) -> str:
    parts = [plain(outcome.text), *([fenced(outcome.output)] if outcome.output else [])]
    if outcome.fixable:
        parts.append("`/worktree fix` hands that to the agent.")
    if outcome.outcome == "landed":
        parts.append("`/land --undo` takes it back.")
    return "\n\n".join(parts)
