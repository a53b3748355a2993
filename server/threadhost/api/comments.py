"""Comments on a thread's changes, and sending them to its agent."""

import asyncio
import contextlib
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence

from threadhost.api.review import ReviewApi, belongs_to
from threadhost.api.turns import TurnsApi
from threadhost.errors import HostError
from threadhost.features.comments.feature import Comments
from threadhost.features.comments.model import Comment, prompt_for
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.thread import Approve, Turn
from threadhost.runtime.clients import Client
from threadhost.runtime.registry import ThreadRegistry

__all__ = ["Comment", "CommentsApi"]


class CommentsApi:
    """Drafts are the host's, so every client sees the same ones."""

    def __init__(self, threads: ThreadRegistry, comments: Comments, turns: TurnsApi, review: ReviewApi) -> None:
        self.add = comments.add
        self.edit = comments.edit
        self.delete = comments.delete
        self.of_thread = comments.of_thread
        self._threads = threads
        self._comments = comments
        self._turns = turns
        self._sending: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        review.on_changed.append(comments.files_changed)

    async def drafts_in(self, folders: Sequence[str]) -> list[Comment]:
        """Those of every thread of these folders, oldest first."""
        drafts = []
        for thread_id in self._comments.threads_with_drafts():
            if self.is_in(thread_id, folders):
                drafts += [comment for comment in await self.of_thread(thread_id) if comment.status == "draft"]
        return sorted(drafts, key=lambda comment: comment.created_at)

    def is_in(self, thread_id: str, folders: Sequence[str]) -> bool:
        return (thread := self._threads.reader.find(thread_id)) is not None and belongs_to(thread, folders)

    def send(
        self,
        client: Client,
        thread_id: str,
        opening: Sequence[ContentBlock] = (),
        turn_id: str | None = None,
        approve: Approve | None = None,
    ) -> asyncio.Future[Turn]:
        """Start a turn with `opening` and then all the drafts. A known `turn_id` does nothing more."""

        async def send() -> Turn:
            async with self._sending.setdefault(thread_id, asyncio.Lock()):
                if turn_id and (known := self._threads.reader.turn(thread_id, turn_id)):
                    return known
                if not (drafts := [it for it in await self.of_thread(thread_id) if it.status == "draft"]):
                    raise HostError("refused", "This thread has no draft comments to send.")
                prompt = [*opening, text_block(prompt_for(drafts, self._threads.reader.thread(thread_id).cwd))]
                id = turn_id or str(uuid.uuid4())
                self._comments.assign_to_turn(thread_id, {draft.id for draft in drafts}, id)
                turn = await self._turns.start(client, thread_id, prompt, id, approve=approve)
                await self.of_thread(thread_id)
                return turn

        return self._threads.context.tasks.submit(send())

    @contextlib.contextmanager
    def listening(self, on_changed: Callable[[tuple[str, list[Comment]]], None]) -> Iterator[None]:
        """Hear a thread's id and all its comments, whenever they have changed or moved."""
        self._comments.on_changed.append(on_changed)
        try:
            yield
        finally:
            self._comments.on_changed.remove(on_changed)
