"""The thread on the screen, kept current across the host's restarts."""

import contextlib
from collections.abc import Callable
from typing import Any

import anyio

from threadhost.cli import wording
from threadhost.cli.chat.connection import Connection
from threadhost.cli.chat.transcript import ChatPrinter, ChatScreen
from threadhost.cli.client import HostGone, Refused
from threadhost.cli.output import Json, bold, count, dim, one_line, short, tidy_path
from threadhost.cli.view import View, ended, in_order
from threadhost.platform.connect import ConnectError, NoHost

TURNS_SHOWN = 10
RECONNECT_SECONDS = 0.5


class Session:
    def __init__(self, connection: Connection, subscribed: Json, changed: Callable[[], None]) -> None:
        self.connection = connection
        self.screen = ChatScreen()
        self.on_list_changed: Callable[[], None] = lambda: None
        self.created_with: Json | None = None  # if this chat made the thread
        self._changed = changed
        self._online = anyio.Event()
        self._online.set()
        self._host_wanted = False
        self._show(subscribed)

    @property
    def thread(self) -> Json:
        return self.view.thread

    @property
    def online(self) -> bool:
        return self._online.is_set()

    def queued(self) -> list[Json]:
        """The messages that wait for their turn."""
        return in_order(turn for turn in self.view.turns.values() if turn["status"] == "queued" and turn["prompt"])

    def say(self, *lines: str) -> None:
        self.screen.say(list(lines))
        self._changed()

    def notice(self, text: str) -> None:
        self.say(*wording.notice(text))

    def warn(self, error: Exception) -> None:
        self.notice(wording.problem((error.data if isinstance(error, Refused) else {}) | {"message": str(error)}))

    async def call(self, method: str, /, **params: Any) -> Json:
        """A request about this thread."""
        return await self.connection.request(method, threadId=self.thread["id"], **params)

    def want_host(self) -> None:
        """A host that was stopped is started again only when the person asks for something."""
        self._host_wanted = not self.online

    async def wait_online(self) -> None:
        await self._online.wait()

    async def open(self, thread_id: str) -> None:
        """Leave this thread as it is, running or not, and show that one."""
        if (left := self.thread["id"]) == thread_id:
            return
        await self.connection.request("thread/subscribe", self._show, threadId=thread_id, splitTurns=True)
        self._changed()
        with contextlib.suppress(Refused):  # it was deleted
            await self.connection.request("thread/unsubscribe", threadId=left)

    async def open_new(self, wanted: Json) -> None:
        """Takes the params of `thread/create`."""
        made = await self.connection.request("thread/create", **wanted, draft=True)
        await self.open(made["thread"]["id"])
        self.created_with = wanted
        await self.call("thread/prepare")

    async def stay_connected(self) -> None:
        while True:
            self.connection.listener = self._notified
            async with anyio.create_task_group() as group:
                if not self.online:
                    group.start_soon(self._catch_up)
                await self.connection.serve()
                if self.online:
                    self._online = anyio.Event()
            self._changed()
            self.connection = await self._reconnect()

    async def _reconnect(self) -> Connection:
        while True:
            await anyio.sleep(RECONNECT_SECONDS)
            start, self._host_wanted = self._host_wanted, False
            try:
                return await anyio.to_thread.run_sync(Connection, start, abandon_on_cancel=True)
            except (NoHost, HostGone):
                continue
            except (ConnectError, Refused) as error:
                if start:
                    self.notice(str(error))

    async def _catch_up(self) -> None:
        try:
            try:
                await self.call("thread/subscribe", then=self.view.catch_up, afterSeq=self.view.seq)
            except Refused:
                await self._replace_thread()
        except HostGone:
            return
        except Refused as refusal:
            self.warn(refusal)
        if not self.connection.closed:
            self._online.set()
        self.on_list_changed()
        self._changed()

    async def _replace_thread(self) -> None:
        """A draft ends with its host. The new one gets its settings, so that plan mode, say, is not lost."""
        old = self.thread
        if self.view.turns:
            self.notice("The thread was deleted.")
        like_old = {"agent": old["agent"], "cwd": project_folder(old), "worktree": "worktree" in old}
        await self.open_new(self.created_with or like_old)
        if old["modes"] or old["options"]:
            fresh = (await self.call("thread/prepare", wait=True))["thread"]
            options = {it["id"]: it["currentValue"] for it in old["options"] if it not in fresh["options"]}
            await self.call("thread/configure", mode=old.get("mode"), options=options or None)

    def _show(self, subscribed: Json) -> None:
        self.view = View(subscribed)
        self.created_with = None
        turns = in_order(self.view.turns.values())
        recent = [turn for turn in turns if ended(turn)][-TURNS_SHOWN:]
        first = min((turn["index"] for turn in turns if turn in recent or not ended(turn)), default=0)
        self.printer = ChatPrinter(self.view, self.screen, first)
        self.screen.gap()
        self.screen.lines(_heading(self.thread, first, not turns or "forkedFrom" in self.thread))
        if turns and turns[0]["index"] == first and not self.view.is_whole(turns[0]):
            self.screen.lines([dim("The start of this long turn is left out. /show prints it.")])
        self.printer.tell(answering=True)

    def _notified(self, method: str, params: Json) -> None:
        if method == "thread/events" and params["threadId"] == self.thread["id"]:
            self.view.apply(params)
            self._changed()
        elif method == "thread/changed":
            if params.get("deleted") and params["threadId"] == self.thread["id"]:
                self.notice("The thread was deleted. /new starts another.")
            self.on_list_changed()


def project_folder(thread: Json) -> str:
    """Where a thread's work belongs: for one in a worktree, the main checkout."""
    return str(thread.get("worktree", {}).get("repository") or thread["cwd"])


def _heading(thread: Json, hidden_turns: int, is_new: bool) -> list[str]:
    worktree = thread.get("worktree", {})
    facts = [short(thread["id"]), thread["agent"], tidy_path(thread["cwd"])]
    if origin := thread.get("forkedFrom"):
        facts.append(f"forked from {short(origin['threadId'])}")
    lines = [bold(one_line(thread["title"], 76) or "New thread"), dim(one_line(" · ".join(facts), 1000))]
    lines += [line for text in worktree.get("notes", ()) if is_new for line in wording.notice(text)]
    return lines + [dim(f"/show prints the {count(hidden_turns, 'earlier turn')} too.")] * bool(hidden_turns)
