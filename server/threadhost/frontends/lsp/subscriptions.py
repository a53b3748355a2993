"""Reading threads, and following them."""

from attrs import field, frozen, validators

from threadhost.api import PAGE
from threadhost.api.clients import Subscription
from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.peer import Broadcast
from threadhost.frontends.lsp.progress import Progress
from threadhost.frontends.lsp.server import EditorServer
from threadhost.model.abridging import abridge_batch
from threadhost.model.events import Batch, Page, PageStart, ThreadEvent
from threadhost.model.thread import Entry, Thread, Turn

METHODS = Methods()
LIMIT = [validators.ge(1), validators.le(500)]
COUNT = [validators.ge(0), validators.lt(2**63)]


@frozen(kw_only=True)
class ThreadRef:
    thread_id: str


@frozen(kw_only=True)
class PageParams(ThreadRef):
    split_turns: bool = False
    abridge: bool = False


@frozen(kw_only=True)
class SubscribeParams(PageParams):
    after_seq: int | None = field(default=None, validator=validators.optional(COUNT))


@frozen(kw_only=True)
class HistoryParams(PageParams):
    before_index: int = field(validator=COUNT)
    before_entry: int | None = field(default=None, validator=validators.optional(COUNT))
    limit: int = field(default=PAGE, validator=LIMIT)


@frozen(kw_only=True)
class History:
    seq: int
    turns: list[Turn]
    entries: list[Entry]
    has_more: bool
    older: PageStart | None = None


@frozen(kw_only=True)
class ContentParams(ThreadRef):
    id: str
    part: int = field(default=0, validator=COUNT)


@frozen(kw_only=True)
class ContentPart:
    text: str
    parts: int


@frozen(kw_only=True)
class ThreadChanged:
    thread: Thread | None = None
    thread_id: str | None = None
    deleted: bool | None = None


@frozen(kw_only=True)
class ViewChanged:
    thread_id: str | None = None
    focused: bool = False


BATCH = METHODS.sent("threadhost/thread/events", Batch)
EVENTS = Broadcast(BATCH, lambda batch: batch)
ABRIDGED_EVENTS = Broadcast(BATCH, abridge_batch)
CHANGED = METHODS.sent("threadhost/thread/changed", ThreadChanged)
UPDATED = Broadcast(CHANGED, lambda thread: ThreadChanged(thread=thread))
SHOW = METHODS.sent("threadhost/thread/show", ThreadRef)


class Subscriptions:
    """The threads that one editor follows, and the changes that keep its lists current."""

    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self._open: dict[str, tuple[Subscription, Progress]] = {}
        self._held_back: dict[str, Thread] = {}

    def join(self) -> None:
        ls = self._ls
        ls.client.show = lambda thread_id: ls.peer.notify(SHOW, ThreadRef(thread_id=thread_id))
        ls.cleanup.enter_context(ls.api.threads.listening(on_changed=self._changed, on_deleted=self._deleted))
        ls.cleanup.callback(self._leave)

    def _leave(self) -> None:
        for thread_id in list(self._open):
            self.drop(thread_id)

    def add(self, page: Page, abridge: bool) -> None:
        ls, events = self._ls, ABRIDGED_EVENTS if abridge else EVENTS
        earlier = self._open.get(page.thread.id)
        progress = earlier[1] if earlier else Progress(ls)

        def deliver(batch: Batch) -> None:
            events.send(ls.peer, batch)
            if isinstance(last := batch.events[-1], ThreadEvent):
                progress.update(last.thread)

        subscription = ls.api.clients.subscribe(ls.client, page.thread.id, page.seq, deliver, ls.peer.stream, abridge)
        self._open[page.thread.id] = subscription, progress
        if earlier:
            earlier[0].close()
        progress.update(page.thread)

    def drop(self, thread_id: str) -> None:
        if subscription := self._open.pop(thread_id, None):
            subscription[0].close()
            subscription[1].update(None)

    def _changed(self, thread: Thread) -> None:
        """A client that is not reading is owed only the last state of each thread."""
        if not self._ls.knows_threads:
            return  # Zed would write each title to its log, as it does with all that it does not know
        if self._held_back or self._ls.peer.stream.congested:
            if not self._held_back:
                self._ls.peer.tasks.start(self._release())
            self._held_back[thread.id] = thread
        else:
            UPDATED.send(self._ls.peer, thread)

    async def _release(self) -> None:
        await self._ls.peer.stream.drained()
        held, self._held_back = self._held_back, {}
        for thread in held.values():
            self._changed(thread)

    def _deleted(self, thread_id: str) -> None:
        self.drop(thread_id)
        self._held_back.pop(thread_id, None)
        if self._ls.knows_threads:
            self._ls.peer.notify(CHANGED, ThreadChanged(thread_id=thread_id, deleted=True))


@METHODS.on_join
def join(ls: EditorServer) -> None:
    ls.part(Subscriptions).join()


@METHODS.request("threadhost/thread/subscribe")
def subscribe(ls: EditorServer, params: SubscribeParams) -> Page:
    page = ls.api.clients.first_page(params.thread_id, params.after_seq, params.split_turns, params.abridge)
    ls.part(Subscriptions).add(page, params.abridge)
    return page


@METHODS.request("threadhost/thread/unsubscribe")
def unsubscribe(ls: EditorServer, params: ThreadRef) -> None:
    ls.part(Subscriptions).drop(params.thread_id)
    ls.api.clients.unsubscribed(ls.client, params.thread_id)


@METHODS.request("threadhost/thread/history")
def history(ls: EditorServer, params: HistoryParams) -> History:
    start = PageStart(before_index=params.before_index, before_entry=params.before_entry)
    page = ls.api.clients.older_page(params.thread_id, start, params.limit, params.split_turns, params.abridge)
    return History(seq=page.seq, turns=page.turns, entries=page.entries, has_more=page.has_more, older=page.older)


@METHODS.request("threadhost/content/read")
def read_content(ls: EditorServer, params: ContentParams) -> ContentPart:
    text, parts = ls.api.reader.content_part(params.thread_id, params.id, params.part)
    return ContentPart(text=text, parts=parts)


@METHODS.notification("threadhost/view/changed")
def view_changed(ls: EditorServer, params: ViewChanged) -> None:
    ls.client.shown_thread = params.thread_id
    ls.api.overview.set_focus(ls.client, params.focused)
