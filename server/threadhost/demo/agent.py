"""The demo agent's side of ACP."""

import uuid
from collections.abc import Callable, Collection

from threadhost import __version__
from threadhost.demo import scenes
from threadhost.demo.link import INVALID_PARAMS, METHOD_NOT_FOUND, NOT_FOUND, DemoPeer, Json, Refusal
from threadhost.demo.session import MODES, SECONDS_PER_WORD, Cancelled, DemoSession, DemoTurn

INTRODUCTION = {
    "protocolVersion": 1,
    "agentInfo": {"name": "threadhost-demo", "title": "Demo (no model)", "version": __version__},
    "agentCapabilities": {"loadSession": True, "promptCapabilities": {"image": True, "embeddedContext": True}},
    "authMethods": [],
}


class DemoAgent:
    def __init__(self, link: DemoPeer) -> None:
        self._link = link
        self._sessions: dict[str, DemoSession] = {}

    def notified(self, method: str, params: Json) -> None:
        session = self._sessions.get(params.get("sessionId", ""))
        if method == "session/cancel" and session and session.turn:
            session.turn.cancel()

    def accept(self, method: str, params: Json) -> Json | Callable[[], Json]:
        match method:
            case "initialize":
                return INTRODUCTION
            case "session/new":
                session = self._open(str(uuid.uuid4()), params["cwd"])
                return {"sessionId": session.id, **session.settings()}
            case "session/load":
                # No answer depends on an earlier one, so any session can go on and there is nothing to replay.
                return self._open(params["sessionId"], params["cwd"]).settings()
            case "session/set_mode":
                self._session(params).mode = _one_of(params["modeId"], MODES)
                return {}
            case "session/set_config_option":
                _one_of(params["configId"], ["pace"])
                session = self._session(params)
                session.pace = _one_of(params["value"], SECONDS_PER_WORD)
                return {"configOptions": session.settings()["configOptions"]}
            case "session/prompt":
                session, prompt = self._session(params), params["prompt"]
                turn = session.turn = DemoTurn(self._link, session)
                return lambda: _play(turn, prompt)
        raise Refusal(METHOD_NOT_FOUND, f"The demo agent has no method {method}")

    def _open(self, session_id: str, cwd: str) -> DemoSession:
        session = self._sessions[session_id] = DemoSession(session_id, cwd)
        DemoTurn(self._link, session).update("available_commands_update", availableCommands=scenes.COMMANDS)
        return session

    def _session(self, params: Json) -> DemoSession:
        if session := self._sessions.get(params["sessionId"]):
            return session
        raise Refusal(NOT_FOUND, "Session not found")


def _one_of(value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise Refusal(INVALID_PARAMS, f"{value!r} is not one of: {', '.join(choices)}")
    return value


def _play(turn: DemoTurn, prompt: list[Json]) -> Json:
    try:
        scenes.play(turn, prompt)
    except Cancelled:
        return {"stopReason": "cancelled"}
    return {"stopReason": "end_turn"}
