"""Putting a thread's approvals and questions to an ACP client. Any other client may answer first."""

from functools import partial

from threadhost.frontends.acp import shapes
from threadhost.frontends.acp.client import AcpClient
from threadhost.frontends.choices import Answer, answer_with_buttons
from threadhost.frontends.relayed import notification
from threadhost.jsonvalues import Json
from threadhost.model.thread import Permission, Question


async def ask_permission(client: AcpClient, session_id: str, entry: Permission) -> str | None:
    """The option that was chosen, if any."""
    return await _choose(client, session_id, shapes.permission_request(entry))


async def ask_question(client: AcpClient, session_id: str, entry: Question) -> Answer | None:
    if client.can("elicitation", entry.mode):
        return await _elicit(client, session_id, entry)
    return await answer_with_buttons(entry, partial(_pick, client, session_id, entry))


async def _choose(client: AcpClient, session_id: str, params: Json) -> str | None:
    """None for `cancelled`, which Zed also sends when it merely takes the buttons away. That is not a denial."""
    match await client.request("session/request_permission", {"sessionId": session_id} | params, withdraw=True):
        case {"outcome": {"outcome": "selected", "optionId": str(option_id)}}:
            return option_id
    return None


async def _elicit(client: AcpClient, session_id: str, entry: Question) -> Answer | None:
    params: Json = {"sessionId": session_id, "mode": entry.mode, "message": entry.message}
    if entry.mode == "url":
        params |= {"elicitationId": f"{session_id}/{entry.id}", "url": entry.url}
    else:
        params["requestedSchema"] = entry.requested_schema or {}
    match await client.request("elicitation/create", params, withdraw=True):
        case {"action": "accept", "content": dict(content)}:
            return "accept", content
        case {"action": "accept" | "decline" | "cancel" as action}:
            return action, None
    return None


async def _pick(client: AcpClient, session_id: str, entry: Question, message: str, labels: list[str]) -> int | None:
    """An approval is the only thing with buttons that every client has. The last button declines."""
    ids = [str(number) for number in range(len(labels))]
    options = [
        {"optionId": option_id, "name": label, "kind": "reject_once" if option_id == ids[-1] else "allow_once"}
        for option_id, label in zip(ids, labels, strict=True)
    ]
    call: Json = {"toolCallId": entry.id, "title": "Question"}
    call["content"] = [{"type": "content", "content": {"type": "text", "text": message}}]
    begun = {"sessionUpdate": "tool_call", "kind": "other", "status": "pending"} | call
    ended = {"sessionId": session_id, "update": shapes.call_update(entry.id, status="completed")}
    client.notify("session/update", {"sessionId": session_id, "update": begun})
    client.notes.keep(note := f"question {session_id} {entry.id}", farewell=[notification("session/update", ended)])
    try:
        chosen = await _choose(client, session_id, {"toolCall": call, "options": options})
    finally:
        client.notify("session/update", ended)
        client.notes.forget(note)
    return ids.index(chosen) if chosen in ids else None
