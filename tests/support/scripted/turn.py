"""The scripted agent's sessions, and the verbs that a script can use."""

from __future__ import annotations

import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from support.scripted.rpc import Connection, Json, RpcError

if TYPE_CHECKING:
    from support.scripted.agent import Agent

CALL_ID_KEYS = {"claude": "claudecode/toolUseId", "codex": "callId"}
OPTIONS = [
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]


class Cancelled(Exception):
    pass


class Session:
    def __init__(self, agent: Agent, session_id: str, setup: Json) -> None:
        self.agent, self.id, self.setup = agent, session_id, setup
        self.wedged = self.hollow = False
        self.stuck_for = self.cancels = 0
        self.mcp: Connection | None = None
        self.cancel = threading.Event()
        self.prompted = False
        self.prompt_taken = threading.Event()
        self.prompt_taken.set()
        self.steers: list[list[Any]] = []
        self.steering = threading.Lock()

    def update(self, kind: str, /, **fields: Any) -> None:
        params = {"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}}
        self.agent.client.send(method="session/update", params=params)

    def say(self, text: str) -> None:
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def editor(self) -> Connection:
        if self.mcp is None:
            self.mcp = self.agent.connect_mcp(next(s for s in self.setup["mcpServers"] if s["name"] == "editor"))
        return self.mcp


class Turn:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.agent = session.agent
        self.afterwards: list[Any] = []
        self.stop_reason = "end_turn"
        self.in_reply: Json = {}

    def play(self, steps: list[Any]) -> None:
        for verb, *arguments in steps:
            self.agent.check_alive()
            getattr(self, f"do_{verb}")(*arguments)

    def play_prompt(self, steps: list[Any]) -> None:
        """Play a prompt's script, and then that of each message which has joined it."""
        session = self.session
        session.prompted, session.steers = True, [steps]
        session.prompt_taken.set()
        try:
            while session.prompted:
                self.play(session.steers.pop(0))
                with session.steering:
                    session.prompted = bool(session.steers)
        finally:
            session.prompted = False

    def do_say(self, text: str, repeat: int = 1) -> None:
        self.session.say(text * repeat)

    def do_calls(self, count: int, size: int = 1, media: bool = False) -> None:
        """Finished calls, each with a different text or image of about that size."""
        for number in range(count):
            text = f"{number:08}".ljust(size, "A")
            block = (
                {"type": "image", "mimeType": "image/png", "data": text} if media else {"type": "text", "text": text}
            )
            call = {"toolCallId": f"call{number}", "title": f"call {number}", "status": "completed"}
            self.session.update("tool_call", **call, content=[{"type": "content", "content": block}])

    def do_stream(self, count: int, delay: float = 0) -> None:
        """Chunks "w0 ", "w1 ", ..."""
        for number in range(count):
            self.session.say(f"w{number} ")
            self.do_sleep(delay)

    def do_stamps(self, count: int, delay: float) -> None:
        """Chunks that hold the time at which they were sent."""
        for _ in range(count):
            self.session.say(f"{time.monotonic()};")
            self.do_sleep(delay)

    def do_sleep(self, seconds: float) -> None:
        if self.session.cancel.wait(seconds) if seconds else self.session.cancel.is_set():
            raise Cancelled

    def do_gate(self, name: str) -> None:
        """Wait until the test opens the gate, or the turn is cancelled."""
        self.agent.log(gate=name)
        while not (self.agent.state / f"gate-{name}").exists():
            self.agent.check_alive()
            self.do_sleep(0.005)

    def do_wait(self, name: str) -> None:
        """As ``gate``, but a cancel does not end it."""
        self.agent.log(gate=name)
        while not (self.agent.state / f"gate-{name}").exists():
            self.agent.check_alive()
            time.sleep(0.005)
        self.session.cancel.clear()

    def do_on_cancel(self, steps: list[Any]) -> None:
        """Wait for a cancel, play ``steps``, and only then acknowledge it."""
        self.session.cancel.wait()
        self.session.cancel.clear()
        self.play(steps)
        raise Cancelled

    def do_after(self, steps: list[Any]) -> None:
        """Play ``steps`` once the prompt has been answered."""
        self.afterwards = steps

    def do_wedge(self) -> None:
        """Fail every later prompt until the session is closed or the process replaced."""
        self.session.wedged = True

    def do_unwedge_after(self, prompts: int) -> None:
        """Fail that many prompts as a wedged session does, and then recover unaided."""
        self.session.stuck_for = prompts

    def do_deaf(self) -> None:
        """Never answer anything again, and outlive stdin."""
        self.agent.deaf = True
        self.agent.stall()

    def do_exit(self, code: int) -> None:
        self.agent.system.exit(code)

    def do_fail(self, code: int, message: str, data: Json | None = None) -> None:
        raise RpcError(code, message, data)

    def do_stop_reason(self, reason: str) -> None:
        self.stop_reason = reason

    def do_usage(self, tokens: Json) -> None:
        self.in_reply["usage"] = tokens

    def do_raw(self, message: Json) -> None:
        """One of the raw messages of Claude's SDK."""
        self.do_notify("_claude/sdkMessage", {"message": {"type": "system", "session_id": self.session.id} | message})

    def do_notify(self, method: str, params: Json) -> None:
        self.agent.client.send(method=method, params={"sessionId": self.session.id} | params)

    def do_working(self, at_work: bool) -> None:
        """Say in the dialect's way that work has begun or ended. A plain agent cannot."""
        if self.agent.dialect == "claude":
            self.do_raw({"subtype": "session_state_changed", "state": "running" if at_work else "idle"})
        elif self.agent.dialect == "codex":
            status = {"type": "active" if at_work else "idle"}
            self.session.update("session_info_update", _meta={"codex": {"threadStatus": status}})

    def do_work(self, steps: list[Any]) -> None:
        """Play ``steps`` as one round of work, which a cancel ends."""
        self.do_working(True)
        try:
            self.play(steps)
        finally:
            self.do_working(False)

    def do_jobs(self, *names: str) -> None:
        tasks = [{"task_id": name, "task_type": "local_bash", "description": name} for name in names]
        self.do_raw({"subtype": "background_tasks_changed", "tasks": tasks})

    def do_child_update(self, child: str, kind: str, fields: Json) -> None:
        self.do_notify("session/update", {"sessionId": child, "update": {"sessionUpdate": kind, **fields}})

    def do_begin_request(self, method: str, params: Json) -> None:
        """As ``request``, without waiting."""
        reply = self.agent.client.begin(method, {"sessionId": self.session.id, **params})
        self.agent.in_background(lambda: self.agent.log(asked=method, reply=reply.get()))

    def do_lose_engine(self) -> None:
        """As Claude's adapter does when its engine is killed."""
        del self.agent.sessions[self.session.id]
        raise RpcError(-32603, "Internal error: The Claude Agent process exited unexpectedly")

    def do_env(self, name: str) -> None:
        self.session.say(self.agent.system.env.get(name, "unset"))

    def do_run(self, command: list[str]) -> None:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    def do_daemon(self) -> None:
        """Leave an orphan in a session of its own."""
        started = subprocess.run(
            ["sh", "-c", "sleep 120 >/dev/null 2>&1 & echo $!"], capture_output=True, start_new_session=True
        )
        self.agent.log(child=int(started.stdout))

    def do_child(self) -> None:
        """Start a process that would outlive this one."""
        sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
        self.agent.log(child=subprocess.Popen(sleeper, stdin=subprocess.DEVNULL).pid)

    def do_stdout(self, line: str) -> None:
        self.agent.client.write(line.replace("$SESSION", self.session.id).encode() + b"\n")

    def do_stderr(self, text: str, repeat: int = 1) -> None:
        self.agent.system.write_stderr(text * repeat)

    def do_update(self, kind: str, fields: Json) -> None:
        self.session.update(kind, **fields)

    def do_disk(self, path: str, text: str | None) -> None:
        """Write or delete a file behind the client's back, as Claude and Codex do."""
        file = Path(self.session.setup["cwd"], path)
        if text is None:
            file.unlink()
        else:
            file.write_text(text)

    def do_request(self, method: str, params: Json) -> None:
        """Call the client and log its reply."""
        reply = self.agent.client.begin(method, {"sessionId": self.session.id, **params}).get()
        self.agent.log(asked=method, reply=reply)

    def do_ask(self, *calls: str) -> None:
        """Ask permission for all of ``calls`` at once, and log each outcome."""
        params = {"sessionId": self.session.id, "options": OPTIONS}
        replies = [
            self.agent.client.begin("session/request_permission", params | {"toolCall": {"toolCallId": c}})
            for c in calls
        ]
        for call, reply in zip(calls, replies, strict=True):
            self.agent.log(permission=call, outcome=reply.get()["result"]["outcome"])
        self.do_sleep(0)

    def do_partial(self, call: str, tool: str, arguments: Json) -> None:
        """Claude's view of a call whose input is still streaming."""
        name = f"mcp__editor__{tool}"
        meta = {"claudeCode": {"toolName": name}}
        fields = {"name": name, "title": name, "kind": "other", "status": "pending"}
        self.session.update("tool_call", toolCallId=call, rawInput={}, _meta=meta, **fields)
        self.session.update("tool_call_update", toolCallId=call, rawInput=arguments, _meta=meta)

    def do_announce(self, call: str, tool: str, arguments: Json) -> None:
        """Show a client tool call with its complete input, without making it."""
        if self.agent.dialect == "claude":
            self.do_partial(call, tool, arguments)
            if self.session.setup.get("_meta", {}).get("claudeCode", {}).get("emitRawSDKMessages"):
                block = {"type": "tool_use", "id": call, "name": f"mcp__editor__{tool}", "input": arguments}
                message = {"type": "assistant", "message": {"role": "assistant", "content": [block]}}
                self.agent.client.send(
                    method="_claude/sdkMessage", params={"sessionId": self.session.id, "message": message}
                )
            return
        fields: Json = {"title": f"editor_{tool}", "kind": "other", "rawInput": arguments}
        if self.agent.dialect == "codex":
            raw = {"server": "editor", "tool": tool, "arguments": arguments}
            fields = {"title": f"editor: {tool}", "kind": "execute", "rawInput": raw}
            fields["_meta"] = {"is_mcp_tool_call": True}
        self.session.update("tool_call", toolCallId=call, status="in_progress", **fields)

    def do_invoke(self, call: str, tool: str, arguments: Json) -> None:
        """Make the call over MCP and log what came back."""
        meta = {CALL_ID_KEYS[self.agent.dialect]: call} if self.agent.dialect in CALL_ID_KEYS else {}
        editor = self.session.editor()
        began = time.monotonic()
        reply = editor.begin("tools/call", {"name": tool, "arguments": arguments, "_meta": meta}).get()
        self.agent.log(invoked=call, reply=reply, waited=time.monotonic() - began)
        failed = "error" in reply or reply["result"].get("isError")
        self.session.update("tool_call_update", toolCallId=call, status="failed" if failed else "completed")
