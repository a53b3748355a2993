"""Making a thread from another thread."""

import contextlib
import uuid
from typing import Any

from threadhost.acp.settings import copy_choices
from threadhost.errors import HostError
from threadhost.features.forks import files
from threadhost.features.forks.history import ForkHistory, copy_into, read_fork_history
from threadhost.features.review import records
from threadhost.features.review.git import work_tree_of
from threadhost.features.review.work_trees import WorkTrees
from threadhost.features.worktrees.feature import Worktrees
from threadhost.model.thread import ForkPoint, Thread
from threadhost.model.worktree import Worktree
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry


class Forks:
    """Copies a thread's history and checkpoints, and where it can, has the agent fork its own session."""

    def __init__(self, threads: ThreadRegistry, work_trees: WorkTrees, worktrees: Worktrees) -> None:
        self._threads = threads
        self._work_trees = work_trees
        self._worktrees = worktrees

    async def fork(
        self,
        client: Client,
        thread_id: str,
        turn_id: str | None = None,
        before_turn_id: str | None = None,
        agent: str | None = None,
        worktree: bool = False,
    ) -> ThreadActor:
        """The new thread, which is stored on return."""
        source = self._threads.get(thread_id)
        source.commit()
        kept = await self._threads.read(lambda reader: read_fork_history(reader, thread_id, turn_id, before_turn_id))
        fork = await self._make(source, kept, agent or source.state.thread.agent, worktree)
        if _fits_own_fork(source, kept, fork):
            self._threads.context.tasks.start(self._fork_session(client, source, kept, fork))
        return fork

    async def _make(self, source: ThreadActor, kept: ForkHistory, agent: str, in_worktree: bool) -> ThreadActor:
        original, fork_id = source.state.thread, str(uuid.uuid4())
        self._threads.check_new(agent, original.cwd)
        place: contextlib.AbstractAsyncContextManager[tuple[Worktree | None, str]] = (
            self._worktrees.new(fork_id, original.cwd, original.worktree)
            if in_worktree
            else contextlib.nullcontext((original.worktree, original.cwd))
        )
        async with place as (worktree, cwd):
            root = work_tree_of(original.cwd)
            moved_to = worktree.path if worktree and in_worktree else None
            spans = await files.inherit(self._work_trees, source, kept, fork_id, root, moved_to) if root else {}
            fork = self._threads.create(agent, cwd, fork_id, worktree=worktree, **_fields(original, kept, agent))
            copy_into(fork.state, kept)
            for index, span in spans.items():
                records.put_span(fork.state, index, span)
            if root:
                records.note_root(fork.state, moved_to or root)
            _add_fork_notes(fork, source, kept)
            fork.commit()
        return fork

    async def _fork_session(self, client: Client, source: ThreadActor, kept: ForkHistory, fork: ThreadActor) -> None:
        """At once, and with the source held still, since a later fork would take in the source's later turns."""
        async with source.between_turns():
            next_turn = self._threads.reader.turn_at(source.id, kept.total)
            if (next_turn and next_turn.status != "queued") or fork.agent.in_use:
                return
            fork.session_record.fork_of = source.session_record.id
            try:
                with contextlib.suppress(HostError):  # The first turn tries again, and says why.
                    await fork.prepared(client)
            finally:
                fork.session_record.fork_of = None


def _fits_own_fork(source: ThreadActor, kept: ForkHistory, fork: ThreadActor) -> bool:
    """Whether the agent can fork its session: only whole, and only in the same folder."""
    one, other, record = source.state.thread, fork.state.thread, source.session_record
    same = (one.agent, one.cwd) == (other.agent, other.cwd)
    return same and kept.is_all and record.id is not None and not record.needs_history


def _fields(original: Thread, kept: ForkHistory, agent: str) -> dict[str, Any]:
    last = kept.history[-1][0].id if kept.history else None
    fields = {"forked_from": ForkPoint(thread_id=original.id, turn_id=last), "title": original.title if last else ""}
    if agent == original.agent:
        fields |= {name: getattr(original, name) for name in ("mode", "modes", "options", "commands")}
    return fields


def _add_fork_notes(fork: ThreadActor, source: ThreadActor, kept: ForkHistory) -> None:
    """Record what the fork's agent has to know besides the prompt."""
    original, cwd, add_note = source.state.thread, fork.state.thread.cwd, fork.prompts.add_note
    if original.agent == fork.state.thread.agent:
        copy_choices(source.state, fork.state)
    if not kept.history:
        return
    fork.session_record.set_needs_history(True)
    if kept.is_all:
        fork.prompts.add_prefix(source.prompts.prefix)
    if cwd != original.cwd:
        add_note(f"(You now work in {cwd}, a git worktree. Use it in place of {original.cwd}, and leave that alone.)")
    dropped = [span for index, span in records.spans_of(source.state).items() if index >= len(kept.history)]
    if records.reverts_of(source.state) or any(span.before != span.after for span in dropped):
        add_note("(Files may have changed since the conversation so far. Read a file again before you edit it.)")
