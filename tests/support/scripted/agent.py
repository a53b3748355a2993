"""The scripted agent's side of ACP."""

import json
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.scripted.rpc import Connection, Json, RpcError
from support.scripted.system import System
from support.scripted.turn import Cancelled, Session, Turn

AGENT_NAMES = {
    "plain": "scripted",
    "claude": "@agentclientprotocol/claude-agent-acp",
    "codex": "@agentclientprotocol/codex-acp",
    "gemini": "gemini-cli",
}
WEDGED = "Internal error: [ede_diagnostic] result_type=user last_content_type=n/a stop_reason=null"
MODES = {"currentModeId": "default", "availableModes": [{"id": m, "name": m} for m in ("default", "plan")]}


class Ended(Exception):
    """Unwinds a thread of an agent that has ended, where no process dies and takes its threads along."""


def script_in(prompt: list[Json], default: list[Any]) -> list[Any]:
    _, found, script = "\n".join(block.get("text", "") for block in prompt).rpartition("@script ")
    try:
        return json.JSONDecoder().raw_decode(script)[0] if found else default
    except ValueError as error:  # with no reply, a mistyped script would look like a host that hangs
        raise RpcError(-32602, f"The script is not JSON: {error}") from None


class Agent:
    def __init__(self, system: System, state: str, dialect: str = "plain") -> None:
        self.system, self.state, self.dialect = system, Path(state), dialect
        self.client = Connection(system.stdout)
        self.sessions: dict[str, Session] = {}
        self.deaf = False
        self.ended = threading.Event()

    def run(self) -> None:
        self.state.mkdir(parents=True, exist_ok=True)
        for line in self.system.stdin:
            message = json.loads(line)
            self.log(**message)
            if not self.deaf:
                self.receive(message)
        if self.deaf:
            self.ended.wait(120)
        self.system.exit(0)

    def receive(self, message: Json) -> None:
        self.client.settle(message)
        method = message.get("method")
        if session := self.sessions.get((message.get("params") or {}).get("sessionId", "")):
            if method == "session/cancel":
                session.cancels += 1
                if session.cancels > (self.fault("missed_cancels") or 0):
                    session.cancel.set()
            elif method == "session/prompt":
                session.cancel.clear()
                session.prompt_taken.clear()
        if method and "id" in message:
            self.in_background(self.serve, message)

    def in_background(self, job: Callable[..., None], *arguments: Any) -> None:
        def guarded() -> None:
            try:
                job(*arguments)
            except (Cancelled, ConnectionError):
                pass  # a step after the prompt's reply was cancelled, or the host has hung up
            except Exception:
                if not self.ended.is_set():
                    raise

        threading.Thread(target=guarded, daemon=True).start()

    def end(self) -> None:
        """Wake every thread, so that each ends at its next step."""
        self.ended.set()
        self.client.abandon()
        for session in list(self.sessions.values()):
            session.cancel.set()
            if session.mcp:
                session.mcp.abandon()

    def check_alive(self) -> None:
        if self.ended.is_set():
            raise Ended

    def stall(self) -> None:
        self.ended.wait()
        raise Ended

    def log(self, /, **record: Any) -> None:
        self.check_alive()
        with open(self.state / "log.jsonl", "ab", buffering=0) as file:
            file.write(json.dumps({"pid": self.system.pid, "time": time.time(), **record}).encode() + b"\n")

    def fault(self, name: str) -> Any:
        path = self.state / "faults.json"
        return json.loads(path.read_text()).get(name) if path.exists() else None

    def connect_mcp(self, server: Json) -> Connection:
        env = {**self.system.env, **{item["name"]: item["value"] for item in server.get("env", [])}}
        process = self.system.start([server["command"], *server.get("args", [])], env)
        connection = Connection(process.stdin)

        def read() -> None:
            for line in process.stdout:
                connection.settle(json.loads(line))

        self.in_background(read)
        info = {"name": "scripted", "version": "1"}
        connection.begin("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}).get()
        connection.send(method="notifications/initialized")
        return connection

    def saved(self, session_id: str) -> Path:
        return self.state / f"session-{session_id}"

    def prompt(self, request_id: Any, session: Session, params: Json) -> None:
        if session.hollow:
            raise RpcError(-32603, "Internal error", {"details": f"thread not found: {session.id}"})
        if session.wedged or session.stuck_for or self.fault("wedged"):
            session.stuck_for = max(0, session.stuck_for - 1)
            raise RpcError(-32603, WEDGED)
        steps = script_in(params["prompt"], self.fault("script") or [["stream", 240, 0.025]])
        self.saved(session.id).touch()
        turn = Turn(session)
        try:
            turn.play_prompt(steps)
            reason = turn.stop_reason
        except Cancelled:
            reason = "cancelled"
        except RpcError as error:
            self.client.send(id=request_id, error=error.body)
            turn.play(turn.afterwards)
            return
        self.log(answered=reason)
        self.client.send(id=request_id, result={"stopReason": reason} | turn.in_reply)
        turn.play(turn.afterwards)

    def steer(self, session: Session, params: Json) -> Json:
        """The prompt that is open plays the message's script before its reply."""
        session.prompt_taken.wait(5)  # each request has a thread of its own, and this one may be ahead
        with session.steering:
            if not session.prompted or self.fault("steering") == "refuse":
                return {"outcome": "promptRequired"}
            session.steers.append(script_in(params["prompt"], []))
        self.log(steered=True)
        return {"outcome": "injected"}

    def settings(self, model: str | None = None) -> Json:
        if not (models := self.fault("models")):
            return self.fault("settings") or {"modes": MODES}
        choices = [{"value": name, "name": name} for name in models]
        option = {"id": "model", "name": "Model", "category": "model", "type": "select", "options": choices}
        return {"modes": MODES, "configOptions": [option | {"currentValue": model or models[0]}]}

    def new_session(self, params: Json) -> Json:
        if isinstance(error := self.fault("new"), list):
            raise RpcError(*error)
        if self.fault("new") == "stall":
            self.stall()
        session = Session(self, str(uuid.uuid4()), params)
        self.sessions[session.id] = session
        if self.fault("new") == "login_link":
            link = {"mode": "url", "url": "https://example.com/login", "message": "Log in", "elicitationId": "l"}
            Turn(session).do_begin_request("elicitation/create", link)
        if self.fault("new") == "early_update":
            session.update("available_commands_update", availableCommands=[{"name": "early", "description": "early"}])
        return {"sessionId": session.id, **self.settings()}

    def load_session(self, params: Json) -> Json:
        if isinstance(error := self.fault("load"), list):
            raise RpcError(*error)
        if self.fault("load") == "internal":
            raise RpcError(-32603, "Internal error", {"details": "Query closed before response received"})
        if self.fault("load") == "missing" or not self.saved(params["sessionId"]).exists():
            raise RpcError(-32002, "Resource not found")
        # Like the real adapter, loading a session that is still open keeps it as it is, wedged or not.
        session = self.sessions.setdefault(params["sessionId"], Session(self, params["sessionId"], params))
        session.hollow = self.fault("load") == "hollow"
        if self.fault("load") == "late_replay":
            self.in_background(Turn(session).play, [["sleep", 0.05], ["say", "REPLAYED"]])
        else:
            session.say("REPLAYED")
        return self.settings()

    def start_up(self) -> None:
        if (how := self.fault("start")) == "crash":
            self.system.write_stderr("cannot find module\n")
            self.system.exit(7)
        elif how == "gate":
            Turn(Session(self, "", {})).do_gate("start")
        else:
            self.ended.wait(how or 0)

    def answer(self, method: str, params: Json) -> Json:
        if method == "initialize":
            self.start_up()
            return {
                "protocolVersion": 1,
                "agentInfo": {"name": AGENT_NAMES[self.dialect], "version": self.fault("version") or "0"},
                "agentCapabilities": self.fault("capabilities")
                or {"loadSession": True, "sessionCapabilities": {"close": {}}},
                "authMethods": [],
                "_meta": {"steering": {"supported": bool(self.fault("steering"))}},
            }
        if method == "session/new":
            return self.new_session(params)
        if method == "session/fork" and self.fault("fork") != "fail":
            return self.new_session(params)
        if method == "session/load":
            return self.load_session(params)
        if method == "session/close":
            if self.fault("close") == "stall":
                Turn(Session(self, "", {})).do_deaf()
            self.sessions.pop(params["sessionId"], None)
            return {}
        if method == "session/set_mode":
            if self.fault("set_mode") == "gate":
                Turn(Session(self, "", {})).do_gate("set_mode")
            return {}
        if method == "_session/steering":
            return self.steer(self.sessions[params["sessionId"]], params)
        if method == "session/set_model":
            return {}
        if method == "session/set_config_option":
            return {"configOptions": self.settings(params["value"])["configOptions"]} if self.fault("models") else {}
        raise RpcError(-32601, "Method not found")

    def serve(self, message: Json) -> None:
        params = message.get("params") or {}
        try:
            if message["method"] != "session/prompt":
                self.client.send(id=message["id"], result=self.answer(message["method"], params))
            elif session := self.sessions.get(params["sessionId"]):
                self.prompt(message["id"], session, params)
            else:
                raise RpcError(-32002, "Session not found")
        except RpcError as error:
            self.client.send(id=message["id"], error=error.body)
