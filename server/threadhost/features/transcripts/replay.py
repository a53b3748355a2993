"""Listing and importing sessions over ACP, for agents whose files the host cannot read."""

import uuid
from collections.abc import Iterator
from typing import IO, TypeGuard

import anyio
from attrs import evolve

from threadhost import jsontext
from threadhost.acp import failures
from threadhost.acp.connection import AgentConnection
from threadhost.acp.translator import UpdateTranslator
from threadhost.errors import HostError
from threadhost.features.transcripts.directory import same_folder
from threadhost.features.transcripts.listing import OutsideSession
from threadhost.features.transcripts.values import moment, string
from threadhost.jsonvalues import Json, an_object, objects
from threadhost.model.content import ContentBlock, text_block
from threadhost.model.prompts import check_prompt, title_from
from threadhost.model.state import ThreadState, now
from threadhost.model.thread import Turn
from threadhost.rpc.errors import RpcError
from threadhost.tasks import loop_time

MAX_PAGES = 50
_QUIET_SECONDS = 0.3
# Gemini replays these as if the user had typed them.
_INJECTED = ("<session_context>", "[Function Response:")


async def list_sessions(connection: AgentConnection, cwd: str) -> list[OutsideSession]:
    sessions: dict[str, OutsideSession] = {}
    params = {"cwd": cwd}
    for _ in range(MAX_PAGES):
        page = await connection.call_logged_in("session/list", params)
        for one in objects(page.get("sessions"), "sessionId", "cwd"):
            if same_folder(one["cwd"], cwd):
                sessions[one["sessionId"]] = OutsideSession(
                    agent=connection.agent.name,
                    session_id=one["sessionId"],
                    cwd=one["cwd"],
                    title=title_from([text_block(string(one.get("title")))]),
                    updated_at=moment(one.get("updatedAt")),
                )
        if not (cursor := string(page.get("nextCursor"))):
            break
        params = {"cwd": cwd, "cursor": cursor}
    return list(sessions.values())


class Replay:
    """Holds a session's history on disk until all of it has come, so that a failed load leaves no thread."""

    def __init__(self, session_id: str, spool: IO[bytes]) -> None:
        self._session_id = session_id
        self._spool = spool
        self._heard_at = 0.0

    def on_notification(self, method: str, params: Json) -> None:
        if method == "session/update" and params.get("sessionId") == self._session_id:
            self._spool.write(jsontext.dumps(an_object(params.get("update"))) + b"\n")
            self._heard_at = loop_time()

    async def load(self, connection: AgentConnection, cwd: str) -> None:
        name = connection.agent.name
        if not connection.capabilities.get("loadSession"):
            raise HostError("refused", f"{name} cannot load a session, so none can be imported.")
        try:
            await connection.call_logged_in(
                "session/load", {"sessionId": self._session_id, "cwd": cwd, "mcpServers": []}
            )
        except RpcError as error:
            if failures.session_is_lost(error):
                raise HostError("notFound", f"{name} has no session {self._session_id!r} in {cwd}") from None
            raise
        # Some agents answer first and replay afterwards.
        self._heard_at = loop_time()
        while (left := self._heard_at + _QUIET_SECONDS - loop_time()) > 0:
            await anyio.sleep(left)

    def updates(self) -> Iterator[Json]:
        self._spool.seek(0)
        return map(jsontext.loads, self._spool)


class ReplayImporter:
    """Turns replayed updates into ended turns. ACP marks no end of a turn, so the next prompt does."""

    def __init__(self, state: ThreadState) -> None:
        self._state = state
        self._translator = UpdateTranslator(state, claim=lambda _: None, on_call=lambda *_: None)
        self._prompt: list[ContentBlock] = []
        self._prompt_id: object = None

    def take(self, update: Json) -> None:
        kind = update.get("sessionUpdate")
        if kind == "user_message_chunk":
            self._user_chunk(an_object(update.get("content")), update.get("messageId"))
            return
        is_output = kind in ("agent_message_chunk", "agent_thought_chunk", "tool_call", "plan")
        if is_output and (self._prompt or not self._translator.turn):
            self._begin_turn()
        self._translator.take(update)

    def finish(self) -> None:
        if self._prompt:
            self._begin_turn()
        self._state.close_entries()

    def _user_chunk(self, block: Json, message_id: object) -> None:
        if string(block.get("text")).lstrip().startswith(_INJECTED) or not _is_block(block):
            return
        if self._prompt and message_id != self._prompt_id:
            self._begin_turn()
        self._prompt.append(block)
        self._prompt_id = message_id

    def _begin_turn(self) -> None:
        self._state.close_entries()
        at = now()
        turn = Turn(id=uuid.uuid4().hex, index=0, prompt=self._prompt, origin="transcript", created_at=at)
        self._translator.begin(self._state.add_turn(evolve(turn, status="completed", started_at=at, ended_at=at)))
        self._prompt = []


def _is_block(block: object) -> TypeGuard[ContentBlock]:
    try:
        check_prompt([block])
    except HostError:
        return False
    return True
