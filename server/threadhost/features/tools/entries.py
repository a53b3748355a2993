"""The one thread entry of each client tool call."""

import json

from attrs import evolve

from threadhost.acp.profiles.base import TOOL_SERVER
from threadhost.features.tools.calls import Call, Job
from threadhost.jsonvalues import Json
from threadhost.model.state import ThreadState
from threadhost.model.thread import CallStatus, EditorRun, ToolCall

_LONGEST_TITLE = 200


def described(tool: str, arguments: Json, read_only: bool) -> ToolCall:
    """The call as the host shows it, to the permission rules and where the agent has not."""
    title = f"{TOOL_SERVER}: {tool} {json.dumps(arguments, ensure_ascii=False) if arguments else ''}".strip()
    title = title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"
    return ToolCall(title=title, name=tool, tool_kind="read" if read_only else "other", input=arguments)


class Entries:
    def __init__(self, state: ThreadState, turn_id: str) -> None:
        self.ids: dict[Call, str] = {}
        self.editor_ms: dict[str, float] = {}
        self._state = state
        self._turn_id = turn_id

    def record(self, job: Job) -> str:
        """Bring the entry up to date, adding it if the agent has yet to mention the call. Returns its id."""
        entry = self._state.entry(self.ids.get(job.call))
        if not isinstance(entry, ToolCall):
            entry = self._state.add(self._turn_id, described(job.tool, job.arguments, job.read_only))
            self.ids[job.call] = entry.id
        changed = evolve(entry, editor=EditorRun(tool=job.tool, eager=job.eager, ms=self.editor_ms.get(job.id)))
        # Until the invocation, the agent may yet drop the call; so until then only the agent says how it stands.
        if job.invocation is not None:
            changed = evolve(changed, status=_status(job, entry), input=job.arguments)
            if job.result and not entry.content:
                changed = evolve(changed, content=[{"type": "content", "content": c} for c in job.result["content"]])
        if changed != entry:
            self._state.put(changed)
        return entry.id


def _status(job: Job, entry: ToolCall) -> CallStatus:
    if not entry.open:
        return entry.status
    if job.result:
        return "failed" if job.result.get("isError") else "completed"
    return "running" if job.client_ids else entry.status
