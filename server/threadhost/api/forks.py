"""Forking a thread, and editing one of its prompts."""

import os

from attrs import frozen

from threadhost.api.drafts import Drafts
from threadhost.api.threads import committed
from threadhost.api.turns import TurnsApi
from threadhost.errors import HostError
from threadhost.features.forks.feature import Forks
from threadhost.features.review.feature import Review
from threadhost.features.review.outcome import Reverted
from threadhost.features.review.selection import Selection
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Thread
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry


@frozen(kw_only=True)
class ForkOptions:
    agent: str | None = None
    worktree: bool = False
    draft: bool = False
    cwd: str | None = None


@frozen(kw_only=True)
class Edited:
    """The fork, the prompt for it, the turn if that was sent, and what a revert took back."""

    thread: Thread
    prompt: list[ContentBlock]
    turn_id: str | None = None
    reverted: Reverted | None = None


class ForksApi:
    """Threads made from other threads. A fork is finished even if its client leaves."""

    def __init__(self, threads: ThreadRegistry, drafts: Drafts, turns: TurnsApi, forks: Forks, review: Review) -> None:
        self._threads = threads
        self.stranded = forks.stranded
        self._drafts = drafts
        self._turns = turns
        self._forks = forks
        self._reverter = review.reverter

    async def fork(
        self,
        client: Client,
        thread_id: str,
        options: ForkOptions,
        turn_id: str | None = None,
        before_turn_id: str | None = None,
        client_folder: str | None = None,
    ) -> Thread:
        """Copy a thread up to and with `turn_id`, up to `before_turn_id`, or whole.

        If the thread's folder is gone, the copy works in `client_folder`.
        """
        cwd = options.cwd
        if cwd is None and not os.path.isdir(self._threads.reader.thread(thread_id).cwd):
            cwd = client_folder
        making = self._forks.fork(client, thread_id, turn_id, before_turn_id, options.agent, options.worktree, cwd)
        fork = await self._threads.context.tasks.submit(making)
        if options.draft:
            self._drafts.begin(fork, client)
        return committed(fork)

    async def edit(
        self,
        client: Client,
        thread_id: str,
        turn_id: str,
        options: ForkOptions,
        text: str | None,
        revert: bool,
        send: bool,
        client_folder: str | None = None,
    ) -> Edited:
        """Fork before a turn, with `text` in place of its prompt's text. `revert` takes the files back there too."""
        prompt = self._threads.reader.existing_turn(thread_id, turn_id).prompt
        if text is not None:
            prompt = [*([text_block(text)] if text.strip() else []), *(it for it in prompt if it["type"] != "text")]
        if send and not prompt:
            raise HostError("invalidParams", "The prompt is empty")
        if revert and options.worktree:
            raise HostError("invalidParams", "revert would change the old thread's folder, which worktree is to spare")
        if revert:
            await self._reverter.require_revertible(thread_id, turn_id)
        fork = await self.fork(client, thread_id, options, before_turn_id=turn_id, client_folder=client_folder)
        reverted = None
        if revert:
            reverting = self._reverter.revert(thread_id, turn_id, Selection(), onward=True)
            reverted = await self._threads.context.tasks.submit(reverting)
        # If the files are not as the user asked for, the agent must not start on them.
        sends = send and not (reverted and reverted.conflicts)
        turn = await self._turns.start(client, fork.id, prompt) if sends else None
        thread = self._threads.reader.thread(fork.id)
        return Edited(thread=thread, prompt=prompt, turn_id=turn.id if turn else None, reverted=reverted)
