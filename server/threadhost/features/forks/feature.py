"""Making threads from other threads and in worktrees, and clearing worktrees away."""

import asyncio
import contextlib
import logging
import os
import uuid
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from threadhost.acp.catalog import agent_named
from threadhost.acp.settings import CHOICES
from threadhost.acp.supervisor import FORK_OF, HAND_OVER, SESSION
from threadhost.errors import HostError
from threadhost.features.forks import files, worktrees
from threadhost.features.forks.history import ForkHistory, copy_into, read_fork_history
from threadhost.features.review import records
from threadhost.features.review.feature import Review
from threadhost.features.review.git import run_in_worker, work_tree_of
from threadhost.model.thread import ForkPoint, Json, Thread, Turn, Worktree
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.agent_requests import PROMPT_PREFIX
from threadhost.runtime.clients import Client
from threadhost.runtime.errands import Errands
from threadhost.runtime.feature import Feature
from threadhost.store.worker_reads import read_in_worker

if TYPE_CHECKING:
    from threadhost.services import Services

log = logging.getLogger(__name__)


class Forks(Feature):
    def __init__(self, services: "Services") -> None:
        self._threads = services.threads
        self._home = services.state_dir
        self._errands = Errands()
        self._one_at_a_time = asyncio.Lock()  # git trips over a worktree that is half made or half gone
        self._forced: set[str] = set()
        self._forking: set[str] = set()

    # For the frontends. Each thread is stored on return.

    async def create_in_worktree(self, agent: str | None, cwd: str) -> ThreadActor:
        async def create() -> ThreadActor:
            thread_id = str(uuid.uuid4())
            async with self._new_worktree(thread_id, agent, cwd, None) as (worktree, inside):
                thread = self._threads.create(agent, inside, thread_id, worktree=worktree)
                thread.commit()
            return thread

        return await self._errands.finish(create())

    async def fork(
        self,
        client: Client,
        thread_id: str,
        turn_id: str | None = None,
        before_turn_id: str | None = None,
        agent: str | None = None,
        worktree: bool = False,
    ) -> ThreadActor:
        source = self._threads.get(thread_id)
        source.commit()
        store = self._threads.context.committer.database.path
        kept = await read_in_worker(store, lambda reader: read_fork_history(reader, thread_id, turn_id, before_turn_id))
        fork = await self._errands.finish(self._make(source, kept, agent or source.state.thread.agent, worktree))
        if self._fits_own_fork(source, kept, fork):
            self._errands.start(self._fork_session(client, source, kept, fork))
        return fork

    async def delete(self, thread_id: str, remove_worktree: bool = False) -> str | None:
        """Returns the path of the thread's worktree, if that was left."""
        worktree = self._threads.get(thread_id).state.thread.worktree
        if worktree and remove_worktree:
            self._forced.add(thread_id)
        await self._threads.delete(thread_id)
        return worktree.path if worktree and os.path.exists(worktree.path) else None

    # Hooks

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        if thread.id not in self._forking:
            thread.state.remember(FORK_OF, None)  # left by a host that died; the source may have moved on

    async def thread_deleted(self, thread: Thread, memo: Json) -> None:
        forced = thread.id in self._forced
        self._forced.discard(thread.id)
        if thread.worktree and not self._threads.reader.threads(thread.worktree.path, limit=1)[0]:
            await self._remove(thread.worktree, forced)

    async def close(self) -> None:
        await self._errands.close()

    # Worktrees

    @contextlib.asynccontextmanager
    async def _new_worktree(
        self, thread_id: str, agent: str | None, cwd: str, beside: Worktree | None
    ) -> AsyncIterator[tuple[Worktree, str]]:
        self._check(agent, cwd)
        repository = beside.repository if beside else None
        async with self._one_at_a_time:
            worktree, inside = await run_in_worker(lambda: worktrees.create(self._home, thread_id[:8], cwd, repository))
        try:
            yield worktree, inside
        except Exception:
            await self._remove(worktree, forced=True)
            raise

    def _check(self, agent: str | None, cwd: str) -> None:
        """What `ThreadRegistry.create` would refuse, before anything is made for it."""
        config = self._threads.config.checked()
        agent_named(agent or config.default_agent, config)
        if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
            raise HostError("invalidParams", f"cwd must be the absolute path of a folder, and {cwd!r} is not")

    async def _remove(self, worktree: Worktree, forced: bool) -> None:
        try:
            async with self._one_at_a_time:
                if forced or not await run_in_worker(lambda: worktrees.holds_work(worktree)):
                    await run_in_worker(lambda: worktrees.remove(worktree))
        except HostError as problem:
            log.warning("The worktree %s was left: %s", worktree.path, problem)

    # Forks

    async def _make(self, source: ThreadActor, kept: ForkHistory, agent: str, in_worktree: bool) -> ThreadActor:
        original, fork_id = source.state.thread, str(uuid.uuid4())
        self._check(agent, original.cwd)
        place: contextlib.AbstractAsyncContextManager[tuple[Worktree | None, str]] = (
            self._new_worktree(fork_id, agent, original.cwd, original.worktree)
            if in_worktree
            else contextlib.nullcontext((original.worktree, original.cwd))
        )
        async with place as (worktree, cwd):
            root, work_trees = work_tree_of(original.cwd), self._threads.feature(Review).work_trees
            moved_to = worktree.path if worktree and in_worktree else None
            spans = await files.inherit(work_trees, source, kept, fork_id, root, moved_to) if root else {}
            fork = self._threads.create(agent, cwd, fork_id, worktree=worktree, **_fields(original, kept, agent))
            copy_into(fork.state, kept)
            for index, span in spans.items():
                records.put_span(fork.state, index, span)
            if root:
                records.note_root(fork.state, moved_to or root)
            _add_fork_notes(fork, source, kept)
            fork.commit()
        return fork

    def _fits_own_fork(self, source: ThreadActor, kept: ForkHistory, fork: ThreadActor) -> bool:
        """An agent can only fork a session whole, and keeps its sessions by folder."""
        one, other, memo = source.state.thread, fork.state.thread, source.state.memo
        same = (one.agent, one.cwd) == (other.agent, other.cwd)
        return same and kept.is_all and SESSION in memo and HAND_OVER not in memo

    async def _fork_session(self, client: Client, source: ThreadActor, kept: ForkHistory, fork: ThreadActor) -> None:
        """At once, and with the source held still, since a later fork would take in the source's later turns."""
        async with source.between_turns():
            next_turn = self._threads.reader.turn_at(source.id, kept.total)
            if (next_turn and next_turn.status != "queued") or fork.agent.in_use:
                return
            self._forking.add(fork.id)
            fork.state.remember(FORK_OF, source.state.memo.get(SESSION))
            try:
                with contextlib.suppress(HostError):  # The first turn tries again, and says why.
                    await fork.prepared(client)
            finally:
                fork.state.remember(FORK_OF, None)
                self._forking.discard(fork.id)


def _fields(original: Thread, kept: ForkHistory, agent: str) -> dict[str, Any]:
    last = kept.history[-1][0].id if kept.history else None
    fields = {"forked_from": ForkPoint(thread_id=original.id, turn_id=last), "title": original.title if last else ""}
    if agent == original.agent:
        fields |= {name: getattr(original, name) for name in ("mode", "modes", "options", "commands")}
    return fields


def _add_fork_notes(fork: ThreadActor, source: ThreadActor, kept: ForkHistory) -> None:
    """What the fork's agent has to know besides the prompt."""
    memo, original, cwd = source.state.memo, source.state.thread, fork.state.thread.cwd
    if original.agent == fork.state.thread.agent:
        fork.state.remember(CHOICES, memo.get(CHOICES))
    if not kept.history:
        return
    fork.state.remember(HAND_OVER, True)
    if kept.is_all:
        fork.state.remember(PROMPT_PREFIX, memo.get(PROMPT_PREFIX))
    if cwd != original.cwd:
        fork.tell(f"(You now work in {cwd}, a git worktree. Use it in place of {original.cwd}, and leave that alone.)")
    dropped = [span for index, span in records.spans_of(memo).items() if index >= len(kept.history)]
    if records.reverts_of(memo) or any(span.before != span.after for span in dropped):
        fork.tell("(Files may have changed since the conversation so far. Read a file again before you edit it.)")
