"""Serves ACP's fs methods, puts unsaved text into prompts, and warns when the disk overtakes it."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

from attrs import field, frozen
from attrs.validators import ge, optional

from threadhost.codec import WIRE
from threadhost.config import ConfigFile
from threadhost.live.feature import Feature
from threadhost.live.thread import LiveThread
from threadhost.problems import Problem
from threadhost.threads.model import Json, Turn
from threadhost.workspace.documents import Buffers
from threadhost.workspace.files import Files


@frozen(kw_only=True)
class _Read:
    path: str
    line: int | None = field(default=None, validator=optional(ge(0)))
    limit: int | None = field(default=None, validator=optional(ge(0)))


@frozen(kw_only=True)
class _Write:
    path: str
    content: str


class Workspace(Feature):
    def __init__(self, buffers: Buffers, config: ConfigFile) -> None:
        self._buffers = buffers
        self._config = config
        self._files: weakref.WeakKeyDictionary[LiveThread, Files] = weakref.WeakKeyDictionary()

    def capabilities(self) -> Json:
        return {"fs": {"readTextFile": True, "writeTextFile": True}}

    def agent_requests(self) -> Mapping[str, Callable[[LiveThread, Json], Any]]:
        return {"fs/read_text_file": self._read, "fs/write_text_file": self._write}

    def shape_prompt(self, thread: LiveThread, prompt: list[Json]) -> list[Json]:
        return self._files_of(thread).with_unsaved_text(prompt)

    async def after_turn(self, thread: LiveThread, turn: Turn) -> None:
        for path in self._buffers.overtaken_in(thread.journal.thread.cwd, turn.started_at or turn.created_at):
            text = f"{path} changed on disk while it had unsaved changes. Saving it will overwrite what is on disk."
            thread.journal.notice(turn.id, "unsavedTextConflict", text)

    async def _read(self, thread: LiveThread, params: Json) -> Json:
        read = WIRE.load(params, _Read)
        try:
            return {"content": await self._files_of(thread).read(read.path, read.line, read.limit)}
        except Problem as problem:
            session = thread.agent.session
            if problem.code == "notFound" and session and not session.connection.profile.understands_missing_file:
                return {"content": ""}
            raise

    async def _write(self, thread: LiveThread, params: Json) -> Json:
        write = WIRE.load(params, _Write)
        if await self._files_of(thread).write(write.path, write.content) and (turn := thread.scribe.turn):
            text = f"The agent replaced unsaved text in {write.path}. Undo in the editor brings it back."
            thread.journal.notice(turn.id, "unsavedTextReplaced", text)
        return {}

    def _files_of(self, thread: LiveThread) -> Files:
        if thread not in self._files:
            folder = thread.journal.thread.cwd
            self._files[thread] = Files(thread.id, folder, self._buffers, lambda: self._config.latest().timeouts.editor)
        return self._files[thread]
