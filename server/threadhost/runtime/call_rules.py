"""A tool call as the permission rules see it."""

import os.path

from threadhost.model.approvals import Action
from threadhost.model.thread import Thread, ToolCall


def action_of(thread: Thread, call: ToolCall, client_tool: tuple[str, bool] | None) -> Action:
    named: list[object] = [item.get("path") for item in (*call.locations, *call.content)]
    if isinstance(call.input, dict):
        named += [call.input.get("path"), call.input.get("file_path")]
    name, read_only = client_tool or (call.name or call.title, False)
    return Action(
        agent=thread.agent,
        folder=os.path.realpath(thread.cwd),
        kind=call.tool_kind,
        name=name,
        paths=tuple(os.path.join(thread.cwd, path) for path in named if isinstance(path, str) and "\0" not in path),
        resolve=os.path.realpath,
        read_only_client_tool=read_only,
    )
