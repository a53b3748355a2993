"""Serves ACP's fs methods, puts unsaved text into prompts, and warns when the disk overtakes it."""

import weakref

from attrs import field, frozen
from attrs.validators import ge, optional

from threadhost.codec import WIRE
from threadhost.config import ConfigFile
from threadhost.errors import HostError
from threadhost.features.workspace.documents import Buffers
from threadhost.features.workspace.files import Files
from threadhost.jsonvalues import Json
from threadhost.model.content import ContentBlock
from threadhost.model.thread import Turn
from threadhost.runtime.actor import ThreadActor
from threadhost.runtime.context import TurnObserver


@frozen(kw_only=True)
class _Read:
    path: str
    line: int | None = field(default=None, validator=optional(ge(0)))
    limit: int | None = field(default=None, validator=optional(ge(0)))


@frozen(kw_only=True)
class _Write:
    path: str
    content: str


class Workspace(TurnObserver):
    """Each thread's files, as its editors have them."""

    def __init__(self, buffers: Buffers, config: ConfigFile) -> None:
        self._buffers = buffers
        self._config = config
        self._files: weakref.WeakKeyDictionary[ThreadActor, Files] = weakref.WeakKeyDictionary()

    def with_unsaved_text(self, thread: ThreadActor, prompt: list[ContentBlock]) -> list[ContentBlock]:
        return self._files_of(thread).with_unsaved_text(prompt)

    async def after_turn(self, thread: ThreadActor, turn: Turn) -> None:
        for path in self._buffers.overtaken_in(thread.state.thread.cwd, turn.started_at or turn.created_at):
            text = f"{path} changed on disk while it had unsaved changes. Saving it will overwrite what is on disk."
            thread.state.notice(turn.id, "unsavedTextConflict", text)

    async def read(self, thread: ThreadActor, params: Json) -> Json:
        read = WIRE.load(params, _Read)
        try:
            return {"content": await self._files_of(thread).read(read.path, read.line, read.limit)}
        except HostError as problem:
            session = thread.agent.session
            if problem.code == "notFound" and session and not session.connection.profile.understands_missing_file:
                return {"content": ""}
            raise

    async def write(self, thread: ThreadActor, params: Json) -> Json:
        write = WIRE.load(params, _Write)
        if await self._files_of(thread).write(write.path, write.content) and (turn := thread.translator.turn):
            text = f"The agent replaced unsaved text in {write.path}. Undo in the editor brings it back."
            thread.state.notice(turn.id, "unsavedTextReplaced", text)
        return {}

    def _files_of(self, thread: ThreadActor) -> Files:
        if thread not in self._files:
            folder = thread.state.thread.cwd
            self._files[thread] = Files(thread.id, folder, self._buffers, lambda: self._config.latest().timeouts.editor)
        return self._files[thread]
