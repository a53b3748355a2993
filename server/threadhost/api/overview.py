"""What needs the user, what was spent, and the way to a thread's session in the agent's own program."""

import os.path

import anyio
from attrs import frozen

from threadhost.acp.catalog import agent_named
from threadhost.api.threads import ThreadList
from threadhost.errors import HostError
from threadhost.features.notify.feature import Notifier
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store import overview
from threadhost.store.overview import UsageTotal

__all__ = ["OverviewApi", "ResumeCommand", "UsageTotal"]

# Each program's way to open a session, and the variable that says where it keeps them.
_RESUME = {
    "claude": ("--resume", "CLAUDE_CONFIG_DIR"),
    "codex": ("resume", "CODEX_HOME"),
    "gemini": ("--resume", "GEMINI_CLI_HOME"),
    "opencode": ("--session", "XDG_DATA_HOME"),
}


@frozen(kw_only=True)
class ResumeCommand:
    command: list[str]
    cwd: str


class OverviewApi:
    """Looks at threads from outside, and changes none."""

    def __init__(self, threads: ThreadRegistry, notifier: Notifier) -> None:
        self._threads = threads
        self._store = threads.context.committer.database.path
        self.set_focus = notifier.set_focus
        self.notifying = notifier.also_telling
        self.test_notification = notifier.send_test

    async def by_attention(self, cwd: str | None, cursor: str | None, limit: int) -> ThreadList:
        ids, next_cursor = await overview.ids_by_attention(self._store, cwd and os.path.realpath(cwd), cursor, limit)
        return ThreadList(threads=list(filter(None, map(self._threads.reader.find, ids))), next_cursor=next_cursor)

    async def projects(self, own: str) -> list[str]:
        """The folders that have threads, those that editors have open, and the caller's `own`, if they exist."""
        opened = [folder for client in self._threads.clients for folder in client.folders]
        known = dict.fromkeys([*await overview.project_folders(self._store), *opened, os.path.realpath(own)])
        return await anyio.to_thread.run_sync(lambda: list(filter(os.path.isdir, known)))

    async def usage_totals(self, cwd: str | None, since: float) -> list[UsageTotal]:
        return await overview.usage_totals(self._store, cwd and os.path.realpath(cwd), since)

    def resume_command(self, thread_id: str) -> ResumeCommand:
        actor = self._threads.get(thread_id)
        thread, session = actor.state.thread, actor.session_record
        agent = agent_named(thread.agent, self._threads.config.latest())
        names = [*map(os.path.basename, agent.command), thread.agent]
        program = next((known for name in names for known in _RESUME if known in name.lower()), None)
        if program is None:
            raise HostError("refused", f"No command is known that opens a session of {thread.agent}.")
        if not session.id or session.needs_history or not actor.state.turn_count:
            raise HostError("refused", f"{thread.agent} has no session for this thread yet. Send it a prompt first.")
        flag, variable = _RESUME[program]
        env = ["env", f"{variable}={agent.config.env[variable]}"] if variable in agent.config.env else []
        return ResumeCommand(command=[*env, program, flag, session.id], cwd=thread.cwd)
