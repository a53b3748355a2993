"""Reading threads, and following them."""

from attrs import field, frozen, validators

from threadhost.frontends.lsp.methods import Methods
from threadhost.frontends.lsp.progress import Progress
from threadhost.frontends.lsp.protocol import Broadcast
from threadhost.frontends.lsp.server import EditorServer
from threadhost.model.events import Batch, Page, ThreadEvent
from threadhost.model.thread import Entry, Thread, Turn
from threadhost.runtime.subscription import Subscription
from threadhost.store.reading import PAGE

METHODS = Methods()
LIMIT = [validators.ge(1), validators.le(500)]
COUNT = [validators.ge(0), validators.lt(2**63)]


@frozen(kw_only=True)
class ThreadRef:
    thread_id: str


@frozen(kw_only=True)
class SubscribeParams(ThreadRef):
    after_seq: int | None = field(default=None, validator=validators.optional(COUNT))


@frozen(kw_only=True)
class HistoryParams(ThreadRef):
    before_index: int = field(validator=COUNT)
    limit: int = field(default=PAGE, validator=LIMIT)


@frozen(kw_only=True)
class History:
    turns: list[Turn]
    entries: list[Entry]
    has_more: bool


@frozen(kw_only=True)
class ThreadChanged:
    thread: Thread | None = None
    thread_id: str | None = None
    deleted: bool | None = None


@frozen(kw_only=True)
class ViewChanged:
    thread_id: str | None = None


EVENTS = Broadcast(METHODS.sent("threadhost/thread/events", Batch), lambda batch: batch)
CHANGED = METHODS.sent("threadhost/thread/changed", ThreadChanged)
UPDATED = Broadcast(CHANGED, lambda thread: ThreadChanged(thread=thread))
SHOW = METHODS.sent("threadhost/thread/show", ThreadRef)


class Subscriptions:
    def __init__(self, ls: EditorServer) -> None:
        self._ls = ls
        self._open: dict[str, tuple[Subscription, Progress]] = {}
        self._held_back: dict[str, Thread] = {}

    def join(self) -> None:
        ls, threads = self._ls, self._ls.threads
        ls.client.show = lambda thread_id: ls.protocol.notify(SHOW, ThreadRef(thread_id=thread_id))
        threads.on_changed.append(self._changed)
        threads.on_deleted.append(self._deleted)
        ls.cleanup.callback(self._leave)

    def _leave(self) -> None:
        self._ls.threads.on_changed.remove(self._changed)
        self._ls.threads.on_deleted.remove(self._deleted)
        for thread_id in list(self._open):
            self.drop(thread_id)

    def add(self, page: Page) -> None:
        ls = self._ls
        earlier = self._open.get(page.thread.id)
        progress = earlier[1] if earlier else Progress(ls)

        def deliver(batch: Batch) -> None:
            EVENTS.send(ls.protocol, batch)
            if isinstance(last := batch.events[-1], ThreadEvent):
                progress.update(last.thread)

        cursor = ls.threads.get(page.thread.id).follow(page.seq, ls.client, deliver, ls.stream)
        self._open[page.thread.id] = cursor, progress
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
        if self._held_back or self._ls.stream.congested:
            if not self._held_back:
                self._ls.stream.when_drained(self._release)
            self._held_back[thread.id] = thread
        else:
            UPDATED.send(self._ls.protocol, thread)

    def _release(self) -> None:
        held, self._held_back = self._held_back, {}
        for thread in held.values():
            self._changed(thread)

    def _deleted(self, thread_id: str) -> None:
        self.drop(thread_id)
        self._held_back.pop(thread_id, None)
        if self._ls.knows_threads:
            self._ls.protocol.notify(CHANGED, ThreadChanged(thread_id=thread_id, deleted=True))


@METHODS.on_join
def join(ls: EditorServer) -> None:
    ls.part(Subscriptions).join()


@METHODS.request("threadhost/thread/subscribe")
def subscribe(ls: EditorServer, params: SubscribeParams) -> Page:
    reader = ls.threads.reader
    # A cursor from the future belongs to a store that has lost its last writes, as in a power cut.
    if params.after_seq is None or params.after_seq > reader.seq(params.thread_id):
        page = reader.page(params.thread_id)
    else:
        page = reader.since(params.thread_id, params.after_seq)
    ls.part(Subscriptions).add(page)
    return page


@METHODS.request("threadhost/thread/unsubscribe")
def unsubscribe(ls: EditorServer, params: ThreadRef) -> None:
    ls.part(Subscriptions).drop(params.thread_id)


@METHODS.request("threadhost/thread/history")
def history(ls: EditorServer, params: HistoryParams) -> History:
    page = ls.threads.reader.page(params.thread_id, params.before_index, params.limit)
    return History(turns=page.turns, entries=page.entries, has_more=page.has_more)


@METHODS.notification("threadhost/view/changed")
def view_changed(ls: EditorServer, params: ViewChanged) -> None:
    ls.client.shown_thread = params.thread_id
