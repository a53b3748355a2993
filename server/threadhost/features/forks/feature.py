"""Making a thread from another thread."""

import contextlib
import os
import uuid
from typing import Any

from threadhost.acp.session_record import SessionPoint
from threadhost.acp.settings import copy_choices
from threadhost.errors import HostError
from threadhost.features.forks.files import InheritedCheckpoints
from threadhost.features.forks.history import ForkHistory, copy_into, read_fork_history
from threadhost.features.review import records
from threadhost.features.review.roots import require_present, root_of
from threadhost.features.review.work_trees import WorkTrees
from threadhost.features.worktrees.feature import Worktrees
from threadhost.model.thread import ForkPoint, Thread
from threadhost.model.worktree import Worktree
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry
from threadhost.store.reading import Reader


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
        cwd: str | None = None,
    ) -> ThreadActor:
        """The new thread, which is stored on return. With `cwd` it works there, and not in the source's folder."""
        source = self._threads.get(thread_id)
        source.commit()
        agent = agent or source.state.thread.agent
        is_hand_over = agent != source.state.thread.agent
        kept = await self._threads.read(
            lambda reader: read_fork_history(reader, thread_id, turn_id, before_turn_id, is_hand_over)
        )
        fork = await self._make(client, source, kept, agent, worktree, cwd)
        if _fits_own_fork(source, kept, fork):
            self._threads.context.tasks.start(self._fork_session(client, source, kept, fork))
        elif point := _earlier_point(source, kept, fork):
            # A point in the past stays as it is, so the agent can fork it whenever the first turn comes.
            fork.session_record.fork_of, fork.session_record.fork_at = point.session_id, point.message_id
        return fork

    async def _make(
        self, client: Client, source: ThreadActor, kept: ForkHistory, agent: str, in_worktree: bool, folder: str | None
    ) -> ThreadActor:
        original, fork_id = source.state.thread, str(uuid.uuid4())
        if folder is None:
            require_present(original, folder := original.cwd)
        self._threads.check_new(agent, folder)
        stays = os.path.realpath(folder) == os.path.realpath(original.cwd)
        old_worktree = original.worktree if stays else None
        place: contextlib.AbstractAsyncContextManager[tuple[Worktree | None, str]] = (
            self._worktrees.new(fork_id, folder, old_worktree, env=client.env, task=original.title)
            if in_worktree
            else contextlib.nullcontext((old_worktree, folder))
        )
        async with place as (worktree, cwd):
            inherited, own = InheritedCheckpoints(self._work_trees, source, kept, fork_id), {}
            root = self._work_trees.root_for(source) if stays else root_of(cwd)
            if root and stays and worktree and in_worktree:
                own, root = await inherited.in_worktree(root, worktree.path), worktree.path
            elif root and stays:
                own = await inherited.in_same_folder(root)
            elif root and not os.path.isdir(original.cwd):
                own = await inherited.in_moved_folder(root)
            fork = self._threads.create(agent, cwd, fork_id, worktree=worktree, **_fields(original, kept, agent))
            copy_into(fork.state, kept)
            for index, record in own.items():
                records.put_checkpoints(fork.state, index, record)
            if root:
                records.note_root(fork.state, root)
            _add_fork_notes(fork, source, kept)
            fork.commit()
        return fork

    async def stranded(self) -> list[Thread]:
        """The threads whose folder is gone and that no fork has continued, newest first. Worktrees come and go."""

        def find(reader: Reader) -> list[Thread]:
            threads, _ = reader.threads(limit=max(1, reader.count()))
            gone = {cwd for cwd in {thread.cwd for thread in threads} if not os.path.isdir(cwd)}
            continued = {it.forked_from.thread_id for it in threads if it.forked_from and it.cwd not in gone}
            return [it for it in threads if it.cwd in gone and it.id not in continued and not it.worktree]

        return await self._threads.read(find)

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
    return same and kept.is_all and not kept.unfinished and record.id is not None and not record.needs_history


def _earlier_point(source: ThreadActor, kept: ForkHistory, fork: ThreadActor) -> SessionPoint | None:
    """Where the kept turns end in the source's session, for an agent that can fork there."""
    one, other = source.state.thread, fork.state.thread
    if not kept.history or (one.agent, one.cwd) != (other.agent, other.cwd):
        return None
    last, _ = kept.history[-1]
    return source.session_record.end_of_turn(last.index) if last.status == "completed" else None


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
    if kept.unfinished:
        text = f"This turn was copied while it ran. Thread {original.id[:8]} goes on with it, unless you stop it there."
        fork.state.notice(kept.unfinished, "copiedWhileRunning", text)
    if cwd != os.path.realpath(original.cwd):
        what = ", a git worktree" if fork.state.thread.worktree else ""
        add_note(f"(You now work in {cwd}{what}. Use it in place of {original.cwd}, and leave that alone.)")
    dropped = [it for index, it in records.all_checkpoints(source.state).items() if index >= len(kept.history)]
    if records.reverts_of(source.state) or any(it.before != it.after for it in dropped):
        add_note("(Files may have changed since the conversation so far. Read a file again before you edit it.)")
