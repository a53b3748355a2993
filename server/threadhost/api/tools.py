"""Editors' tools: offered by editors, and called by agents."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

from threadhost.features.tools.catalog import Tool, read_tools
from threadhost.features.tools.editors import Editor
from threadhost.features.tools.feature import ClientTools
from threadhost.jsonvalues import Json
from threadhost.runtime.registry import ThreadRegistry

__all__ = ["Editor", "Tool", "ToolsApi", "read_tools"]


class ToolsApi:
    """Both ends of a tool call."""

    def __init__(self, threads: ThreadRegistry, tools: ClientTools) -> None:
        self._threads = threads
        self._tools = tools
        self.editor_offers = tools.editor_offers
        self.editor_left = tools.editor_left
        self.submit_result = tools.submit_result

    @contextlib.contextmanager
    def watching(self, on_change: Callable[[], None]) -> Iterator[None]:
        """Hear whenever a thread's tools may have changed."""
        self._tools.watchers.append(on_change)
        try:
            yield
        finally:
            self._tools.watchers.remove(on_change)

    def offered(self, thread_id: str) -> dict[str, Tool]:
        return self._tools.tools(self._threads.get(thread_id))

    def list_for_agent(self, thread_id: str) -> tuple[dict[str, Tool], Json]:
        """The tools, which the agent now counts as having seen, and the `_meta` that it needs on each."""
        thread = self._threads.get(thread_id)
        return self._tools.list_for_agent(thread), self._tools.profile(thread).tool_meta()

    def invoke(self, thread_id: str, tool: str, arguments: Json, meta: Json) -> Json | Awaitable[Json]:
        return self._tools.invoke(self._threads.get(thread_id), tool, arguments, meta)
