"""Joins editors' tools to threads: what each agent is offered, and which turn a call belongs to."""

import sys
import weakref
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from threadhost.acp.connection import AgentConnection
from threadhost.acp.profiles import Profile
from threadhost.acp.profiles.base import TOOL_SERVER
from threadhost.features.tools.announcements import Announcements
from threadhost.features.tools.catalog import Tool
from threadhost.features.tools.editors import Editor, Editors
from threadhost.features.tools.listing import Listing
from threadhost.features.tools.results import failure
from threadhost.features.tools.turn import TurnTools
from threadhost.jsonvalues import Json
from threadhost.model.thread import ToolCall, Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver


class ClientTools(TurnObserver):
    """The editors' tools of all threads. Each of the `watchers` is called when a thread's tools may have changed."""

    def __init__(self, state_dir: Path) -> None:
        self.watchers: list[Callable[[], None]] = []
        self._state_dir = state_dir
        self._editors = Editors()
        self._listings: weakref.WeakKeyDictionary[ThreadActor, Listing] = weakref.WeakKeyDictionary()
        self._turns: dict[ThreadActor, TurnTools] = {}
        self._turns_to_set_up: dict[ThreadActor, Turn] = {}
        self._announcements: dict[ThreadActor, Announcements] = {}

    # Editors

    def editor_offers(self, editor: Editor) -> None:
        self._editors.put(editor)
        self._editor_changed(editor)

    def editor_left(self, editor: Editor) -> None:
        self._editors.remove(editor)
        self._editor_changed(editor)

    def submit_result(self, call_id: str, client_id: str, result: Json) -> bool:
        return any(turn.take_result(call_id, client_id, result) for turn in self._turns.values())

    def _editor_changed(self, editor: Editor) -> None:
        for turn in self._turns.values():
            turn.editor_changed(editor)
        self._tell_watchers()

    def _tell_watchers(self) -> None:
        for watcher in self.watchers:
            watcher()

    # Agents, over MCP

    def tools(self, thread: ThreadActor) -> dict[str, Tool]:
        """An agent keeps the tools of an editor that is away, but is not given those of one that left long before."""
        since = self._listing(thread).started_at - thread.context.config.latest().timeouts.idle
        return self._editors.tools(thread.state.thread.cwd, since)

    def list_for_agent(self, thread: ThreadActor) -> dict[str, Tool]:
        self._listing(thread).show(tools := self.tools(thread))
        return tools

    def profile(self, thread: ThreadActor) -> Profile:
        return self._listing(thread).profile

    def invoke(self, thread: ThreadActor, tool: str, arguments: Json, meta: Json) -> Json | Awaitable[Json]:
        if tool not in self.tools(thread):
            return failure(f"No editor on this thread's folder offers a tool named {tool!r:.80}.")
        if not (tools := self._tools_of_turn(thread)):
            return failure(f"No turn is running, so {tool} was not run.")
        agent_id = meta.get(self.profile(thread).call_id_key or "")
        return tools.invoke(agent_id if isinstance(agent_id, str) else None, tool, arguments)

    def _listing(self, thread: ThreadActor) -> Listing:
        return self._listings.get(thread) or Listing()

    # The thread's life

    def extend_session(self, thread: ThreadActor, connection: AgentConnection, setup: Json) -> None:
        self._listings[thread] = Listing(connection.profile)
        # Agents give their MCP servers a reduced environment, in which the relay might look for another host.
        home = {"name": "THREADHOST_HOME", "value": str(self._state_dir)}
        arguments = ["-P", "-m", "threadhost", "mcp", "--thread", thread.id]
        setup["mcpServers"].append({"name": TOOL_SERVER, "command": sys.executable, "args": arguments, "env": [home]})
        if meta := connection.profile.session_meta([t.name for t in self.tools(thread).values() if t.read_only]):
            setup["_meta"] = setup.get("_meta", {}) | meta

    async def before_turn(self, thread: ThreadActor, turn: Turn) -> None:
        self._tell_watchers()  # An editor's folders may have changed, and with them the threads that it serves.
        if turn.origin != "agent" and not await self._listing(thread).catches_up(partial(self.tools, thread)):
            # A new process lists them as it resumes the session.
            thread.mark_agent_outdated("it needs a new start to see the editor's new tools")
        if not thread.was_stopped(turn.id):
            self._turns_to_set_up[thread] = turn

    def turn_stopping(self, thread: ThreadActor) -> None:
        if tools := self._tools_of_turn(thread):
            tools.end(cancelled=True)

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        self._end(thread)

    def turn_ended(self, thread: ThreadActor, turn: Turn) -> None:
        self._end(thread)

    def agent_gone(self, thread: ThreadActor) -> None:
        self._listings.pop(thread, None)
        # The turn may be tried again in a new process, which knows nothing of the old one's calls.
        if (tools := self._turns.get(thread)) and not tools.ended:
            self._end(thread)
            self._turns_to_set_up[thread] = tools.turn

    def _tools_of_turn(self, thread: ThreadActor) -> TurnTools | None:
        """Those of the running turn, which are set up at their first use."""
        if turn := self._turns_to_set_up.pop(thread, None):
            self._turns[thread] = TurnTools(thread, turn, self._editors, partial(self.tools, thread))
        return self._turns.get(thread)

    def _end(self, thread: ThreadActor) -> None:
        self._announcements.pop(thread, None)
        self._turns_to_set_up.pop(thread, None)
        if tools := self._turns.pop(thread, None):
            tools.end()

    # Agents, over ACP

    def _heard(self, thread: ThreadActor) -> Announcements | None:
        """None for what trails the turn before, and once this one has been cancelled."""
        tools, speaking = self._tools_of_turn(thread), thread.translator.turn
        if not tools or tools.ended or not speaking or speaking.id != tools.turn.id:
            return None
        if thread not in self._announcements:
            self._announcements[thread] = Announcements(tools, self.profile(thread))
        return self._announcements[thread]

    def agent_notified(self, thread: ThreadActor, method: str, params: Json) -> None:
        if heard := self._heard(thread):
            heard.notified(method, params)

    def claim_call(self, thread: ThreadActor, update: Json) -> str | None:
        return heard.claim(update) if (heard := self._heard(thread)) else None

    def call_updated(self, thread: ThreadActor, update: Json, call: ToolCall) -> None:
        if heard := self._heard(thread):
            heard.updated(update, call)

    def permission_asked(self, thread: ThreadActor, update: Json, call: ToolCall) -> tuple[str, bool] | None:
        return heard.asked(update, call) if (heard := self._heard(thread)) else None

    def permission_decided(self, thread: ThreadActor, call: ToolCall, allowed: bool) -> None:
        if heard := self._heard(thread):
            heard.decided(call, allowed)
