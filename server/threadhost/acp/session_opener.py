"""Giving a new agent process the thread's session: resumed, forked, or new."""

import re

from threadhost.acp import failures
from threadhost.acp.session import AgentSession
from threadhost.acp.session_record import SessionRecord
from threadhost.jsonvalues import Json
from threadhost.rpc.errors import RpcError


async def open_session(session: AgentSession, record: SessionRecord, setup: Json, lost: str | None) -> bool:
    """Returns True if the thread had a session, which the agent has lost. `lost` is one that is known to be gone."""
    connection, earlier = session.connection, record.id
    if earlier:
        resumes = connection.offers("sessionCapabilities", "resume")
        try:
            if earlier != lost and (resumes or connection.capabilities.get("loadSession")):
                await session.open("session/resume" if resumes else "session/load", setup | {"sessionId": earlier})
                return False
        except RpcError as error:
            if not failures.session_is_lost(error):
                raise
    elif await _fork(session, record, setup):
        return False
    await session.open("session/new", setup)
    return earlier is not None


async def _fork(session: AgentSession, record: SessionRecord, setup: Json) -> bool:
    """Fork the parent's session, once, since the parent moves on. The fallback is a hand-over."""
    parent, record.fork_of, connection = record.fork_of, None, session.connection
    if not parent or not connection.offers("sessionCapabilities", "fork"):
        return False
    params: Json = setup | {"sessionId": parent}
    if record.fork_at:
        # An agent that does not know this key would fork the whole session, with the turns that were dropped.
        version = tuple(map(int, re.findall(r"\d{1,9}", str(connection.info.get("version")))))
        if not (since := connection.profile.forks_at_message_since) or version < since:
            return False
        at_message = {"jetbrains": {"air": {"fork": {"version": 1, "messageId": record.fork_at}}}}
        params["_meta"] = params.get("_meta", {}) | at_message
    try:
        await session.open("session/fork", params)
    except RpcError:
        return False
    record.adopt(session.id)
    record.set_needs_history(False)
    return True
