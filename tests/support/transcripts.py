"""Session files in the shape that Claude Code 2.1 and Codex 0.172 write them, with only the fields that matter."""

import contextlib
import fcntl
import json
import os
import re
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from support.waiting import until

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def new_id():
    return str(uuid.uuid4())


def stamp():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class SessionFile:
    """Each method appends to the file at once, as the agent would."""

    agent: str
    path: Path

    def __init__(self, home, cwd, session_id=None):
        self.home, self.cwd, self.id = Path(home), str(cwd), session_id or new_id()
        self.last = None
        """In Claude's file, the parent of the next record. Setting it to an earlier value is a rewind."""

    def write(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")

    def records(self):
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]

    def turn(self, prompt, reply):
        self.prompt(prompt)
        self.finish(reply)
        return self


class ClaudeFile(SessionFile):
    agent = "claude"

    def __init__(self, home, cwd, session_id=None):
        super().__init__(home, cwd, session_id)
        self.path = self.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", self.cwd) / f"{self.id}.jsonl"
        self.processes = self.home / ".claude/sessions"
        self.processes.mkdir(parents=True, exist_ok=True)
        self.queue("enqueue")

    def record(self, kind, **fields):
        common = {"uuid": new_id(), "timestamp": stamp(), "cwd": self.cwd, "sessionId": self.id, "isSidechain": False}
        self.write(record := {"type": kind, **common, "parentUuid": self.last, **fields})
        self.last = record["uuid"]

    def queue(self, operation, content=None, **fields):
        common = {"type": "queue-operation", "operation": operation, "timestamp": stamp(), "sessionId": self.id}
        self.write(common | fields | ({"content": content} if content else {}))

    def prompt(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def block(self, block, stop_reason="tool_use", message_id=None, model="claude", **fields):
        message = {"id": message_id or new_id(), "model": model, "content": [block], "stop_reason": stop_reason}
        self.record("assistant", message=message, **fields)

    def say(self, text, message_id=None):
        self.block({"type": "text", "text": text}, message_id=message_id)

    def finish(self, text, message_id=None):
        self.block({"type": "text", "text": text}, "end_turn", message_id)
        self.write({"type": "last-prompt", "sessionId": self.id})

    def call(self, name, arguments, call_id=None):
        self.block({"type": "tool_use", "id": (call_id := call_id or new_id()), "name": name, "input": arguments})
        return call_id

    def result(self, call_id, content, failed=False):
        self.prompt([{"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}])

    def run(self, command, output, call_id=None):
        self.result(self.call("Bash", {"command": command}, call_id), output)

    def copy(self):
        """A new session that begins with this one's records."""
        other = ClaudeFile(self.home, self.cwd)
        for record in self.records():
            other.write(record | {"sessionId": other.id})
        other.last = self.last
        return other

    @contextlib.contextmanager
    def held(self, status="busy", pid=None, started_at=None):
        record = self.processes / f"{pid or os.getpid()}.json"
        started = (started_at or time.time()) * 1000
        record.write_text(
            json.dumps({"pid": pid or os.getpid(), "sessionId": self.id, "startedAt": started, "status": status})
        )
        yield
        record.unlink()


class CodexFile(SessionFile):
    agent = "codex"

    def __init__(self, home, cwd, session_id=None, suffix="", **meta):
        super().__init__(home, cwd, session_id)
        name = time.strftime(f"%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{self.id}{suffix}.jsonl")
        self.path = self.home / ".codex/sessions" / name
        self.locks = self.home / ".codex/thread-writer-locks"
        self.locks.mkdir(parents=True, exist_ok=True)
        self.record("session_meta", **{"id": self.id, "cwd": self.cwd, "history_mode": "paginated"} | meta)

    def record(self, kind, **payload):
        self.write({"timestamp": stamp(), "type": kind, "payload": payload})

    def item(self, kind, item_id=None, **fields):
        self.record("event_msg", type="item_completed", item={"type": kind, "id": item_id or new_id(), **fields})

    def for_model(self, role, text):
        self.record("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text):
        self.record("event_msg", type="task_started")
        self.for_model("user", "<environment_context>injected</environment_context>")
        self.for_model("user", text)
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def say(self, text, message_id=None):
        self.item("AgentMessage", message_id, content=[{"type": "Text", "text": text}])
        self.for_model("assistant", text)

    def finish(self, text, message_id=None):
        self.say(text, message_id)
        self.record("event_msg", type="task_complete", turn_id=new_id(), last_agent_message=text)

    def run(self, command, output, call_id=None):
        call_id = call_id or new_id()
        self.record("response_item", type="function_call", name="exec_command", call_id=call_id, arguments="{}")
        words = ["/bin/bash", "-lc", command]
        self.item("CommandExecution", call_id, command=words, status="completed", aggregated_output=output)
        self.record("response_item", type="function_call_output", call_id=call_id, output=output)

    def copy(self):
        """A new session that begins with this one's records."""
        other = CodexFile(self.home, self.cwd)
        for record in self.records()[1:]:
            other.write(record)
        return other

    def archive(self):
        (folder := self.home / ".codex/archived_sessions").mkdir(exist_ok=True)
        self.path = self.path.rename(folder / self.path.name)

    def compress(self):
        plain, self.path = self.path, self.path.with_suffix(".jsonl.zst")
        plain.with_suffix(".tmp").write_bytes(zstd.compress(plain.read_bytes()))
        plain.with_suffix(".tmp").rename(self.path)
        plain.unlink()

    def decompress(self):
        compressed, self.path = self.path, self.path.with_suffix("")
        self.write(zstd.decompress(compressed.read_bytes()))
        compressed.unlink()

    def base(self):
        """What a file that continues this one from here says of it."""
        return {"thread_id": self.id, "end_byte_offset": self.path.stat().st_size}

    @contextlib.contextmanager
    def held(self):
        with (self.locks / f"{self.id}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def conversation(view):
    """Each turn as its prompt's text, followed by the text or the title of each entry that is not a notice."""
    entries = sorted(view.entries.copy().values(), key=lambda entry: entry["index"])
    return [
        [
            "".join(block.get("text", "") for block in turn["prompt"]),
            *(e.get("text") or e.get("title") for e in entries if e["turnId"] == turn["id"] and e["kind"] != "notice"),
        ]
        for turn in turns(view)
    ]


def turns(view):
    return sorted(view.turns.copy().values(), key=lambda turn: turn["index"])


def notices(view):
    return [notice["code"] for notice in view.of("notice")]


def adopt(editor, agent, session_id):
    """Import a session and subscribe to its thread."""
    thread = editor.call("threadhost/session/import", {"agent": agent, "sessionId": session_id})["thread"]
    return editor.watch(thread["id"])


def shows(view, *expected):
    """Wait until the thread is idle and holds this conversation."""
    with contextlib.suppress(AssertionError):
        until(lambda: conversation(view) == list(expected) and view.thread["status"] == "idle", "the conversation")
    assert conversation(view) == list(expected)
    assert view.thread["status"] == "idle"
