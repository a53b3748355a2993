"""Running a project's setup command at the start of a turn, as a call in that turn."""

import shlex

from attrs import evolve

from threadhost.acp.command_output import CommandOutput
from threadhost.errors import HostError
from threadhost.features.worktrees.opened import OpenWorktree
from threadhost.model.thread import CallStatus, ToolCall, Turn
from threadhost.runtime.actor import ThreadActor


async def run_setup(tree: OpenWorktree, command: list[str], thread: ThreadActor, turn: Turn) -> None:
    """Raises HostError if it fails. A cancel of the turn stops it."""
    state, output, line = thread.state, CommandOutput([]), shlex.join(command)
    call = ToolCall(title=f"Set up the worktree: {line}", name="setup", tool_kind="execute", status="running")
    call = state.add(turn.id, call)

    def show(_: str, piece: str | None) -> None:
        nonlocal call
        if piece and not thread.buffer.closed:
            output.add(piece)
            state.note_activity()
            if (content := output.content(ended=False)) != call.content:
                state.put(call := evolve(call, content=content))

    status: CallStatus = "cancelled"
    try:
        done = await evolve(tree, progress=show).run_project_command("Setting up", command)
        status = "failed" if done.status else "completed"
    finally:
        if not thread.buffer.closed:
            state.put(evolve(call, status=status, content=output.content(ended=True) if call.content else []))
    if done.status:
        last = "\n".join(done.output[-1000:].splitlines()[-5:])
        raise HostError(
            "setupFailed",
            f"The setup `{line}` failed with {done.how}, so the agent was not asked."
            f" To try again: threadhost worktree setup {thread.id[:8]}" + (f"\n{last}" if last else ""),
        )
    thread.mark_agent_outdated()  # one that was started early has not seen what the setup installed
