"""The editors that offer tools, and those that did until lately."""

import asyncio
import math
import uuid
from collections.abc import Callable
from typing import Any

from attrs import define, field

from threadhost.features.tools.broker import Offer
from threadhost.features.tools.catalog import Tool
from threadhost.jsonvalues import Json
from threadhost.paths import folders_overlap
from threadhost.tasks import loop_time

MOST_ABSENT = 32


@define(kw_only=True, eq=False)
class Editor:
    """One connection. `run` sends `tool/run`, and cancelling its future withdraws that."""

    client_id: str
    folders: Callable[[], list[str]]
    run: Callable[[Json], asyncio.Future[Any]] | None
    tools: dict[str, Tool] = field(factory=dict)
    key: str = field(factory=lambda: uuid.uuid4().hex)
    left_at: float = math.inf
    silent: bool = False

    @property
    def offer(self) -> Offer:
        return Offer(self.client_id, {name: tool.read_only for name, tool in self.tools.items()})

    def covers(self, cwd: str) -> bool:
        return any(folders_overlap(cwd, folder) for folder in self.folders())


class Editors:
    def __init__(self) -> None:
        self.connected: dict[str, Editor] = {}
        self._absent: list[Editor] = []

    def put(self, editor: Editor) -> None:
        self._absent = [other for other in self._absent if other.client_id != editor.client_id]
        self.connected[editor.key] = editor

    def remove(self, editor: Editor) -> None:
        del self.connected[editor.key]
        # What is kept must not keep the connection in memory.
        editor.left_at, editor.run, editor.folders = loop_time(), None, editor.folders().copy
        if all(other.client_id != editor.client_id for other in self.connected.values()):
            self._absent = [*self._absent, editor][-MOST_ABSENT:]

    def tools(self, cwd: str, since: float) -> dict[str, Tool]:
        """Those of the folder's editors that have been here at any time `since`. The newest definition wins."""
        editors = [e for e in (*self._absent, *self.connected.values()) if e.left_at > since and e.covers(cwd)]
        return {name: tool for editor in editors for name, tool in editor.tools.items()}
