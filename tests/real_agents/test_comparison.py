"""The same work on each real adapter, directly and through threadhost. A user must get no less through threadhost."""

import base64
import json
import re
from fnmatch import fnmatch

import pytest

from support.acp_editor import AcpEditor
from support.real_agents import AGENTS, PATIENCE, call

DIRECT = {
    "claude": ["claude-agent-acp"],
    "codex": ["codex-acp"],
    "gemini": ["gemini", "--acp"],
    "opencode": ["opencode", "acp"],
}
# What Zed declares.
CAPABILITIES = {
    "terminal": True,
    "elicitation": {"form": {}, "url": {}},
    "session": {"configOptions": {"boolean": {}}},
    "_meta": {"terminal_output": True},
}
OF_THE_SESSION = ("available_commands_update", "usage_update")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

# What a user gets only from the agent alone: (agent, pattern of facts), and why that is right.
LISTED = {
    ("claude", "*: session_info_update.*"): "Its title repeats the newest prompt. The host keeps the first.",
    ("codex", "*: session_info_update.*"): "Its title only repeats a prompt, and comes a turn late.",
    ("*", "command: call.terminal_output.data=*"): "The last line end is dropped. The text is checked apart.",
    ("*", "command: call.content.*"): "A command's output comes as a terminal, since Zed draws no text there.",
    ("claude", "failure: agent_message_chunk=*"): "An error is the turn's failure, and not also its answer.",
    ("codex", "failure: agent_message_chunk=*"): "The same.",
    ("codex", "failure: other.*"): "Alone, it ends a failed turn as if all had gone well.",
    ("codex", "session: other.models.*"): "`models` has left ACP. Its options for model and effort say the same.",
    ("gemini", "session: other.models.*"): "`models` has left ACP. They come as the option `model`, which is checked.",
}


def scenarios(agent, folder):
    note, picture, command = str(folder / "note.txt"), str(folder / "dot.png"), "echo out-$((6 * 7)); touch ran"
    choices = [{"label": "red", "description": "warm"}, {"label": "blue", "description": "cold"}]
    own = {
        "claude": {
            "command": call("Bash", command=command),
            "write": call("Write", file_path=note, content="one\n"),
            "edit": call("Edit", file_path=note, old_string="one", new_string="two"),
            "image": call("Read", file_path=picture),
            "plan": call("TaskCreate", subject="step one", description="first"),
            "question": call(
                "AskUserQuestion",
                questions=[{"question": "Which?", "header": "Colour", "multiSelect": True, "options": choices}],
            ),
        },
        "codex": {
            "command": call("exec_command", cmd=command),
            "image": call("view_image", path=picture),
            "plan": call("update_plan", plan=[{"step": "step one", "status": "in_progress"}]),
        },
        "gemini": {
            "command": call("run_shell_command", command="printf out-%s 42; touch ran"),
            "write": call("write_file", file_path=note, content="one\n"),
            "read": call("read_file", file_path=note),
        },
        "opencode": {
            "command": call("bash", command=command, description="run"),
            "write": call("write", filePath=note, content="one\n"),
            "plan": call("todowrite", todos=[{"content": "step one", "status": "pending", "priority": "high"}]),
        },
    }
    return {"answer": "@stream 5 1", **own[agent], "failure": "@fail 400"}


class User(AcpEditor):
    """Allows everything once, and declines each question."""

    def received(self, message):
        super().received(message)
        if message["method"] == "session/request_permission":
            self.choose(message, next(o["optionId"] for o in message["params"]["options"] if o["kind"] == "allow_once"))
        elif "id" in message:
            self.send(id=message["id"], result={"action": "decline"})


def leaves(value, path=""):
    """Each scalar in a JSON value, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path)
    elif value not in (None, ""):
        yield path.lstrip("."), value


def facts(messages):
    """What an editor would show of these messages. Ids and vendors' own fields are not shown, but for terminals."""
    calls, texts, found = {}, {}, set()
    for message in messages:
        kind = message.get("sessionUpdate", "")
        if kind.startswith("tool_call"):
            merged = calls.setdefault(message["toolCallId"], {})
            merged |= {key: value for key, value in message.items() if value is not None and key != "_meta"}
            merged |= {key: value for key, value in (message.get("_meta") or {}).items() if "terminal" in key}
        elif kind.endswith("_chunk"):
            texts[kind] = texts.get(kind, "") + message["content"].get("text", "")
        else:
            found |= set(leaves({kind or "other": message}))
    found |= set(leaves({"call": list(calls.values())}))
    found |= {(kind, word) for kind, text in texts.items() for word in re.findall(r"\bw\d|out-42|mock failure", text)}
    hidden = re.compile(r"_meta|sessionUpdate|(session|toolCall|terminal|elicitation)_?id|rawOutput|\.toolCall\.", re.I)
    counted = re.compile(r"usage")  # the numbers depend on the prompt, which names the editor's tools
    return {path if counted.search(path) else f"{path}={value}" for path, value in found if not hidden.search(path)}


def experience(host, agent, command):
    """All that a user gets from one session, by scenario."""
    (host.workspace / "dot.png").write_bytes(base64.b64decode(PIXEL))
    host.peers.append(user := User(command, host.env, host.workspace, CAPABILITIES))
    opened = user.begin("session/new", user.setup).get(timeout=PATIENCE)["result"]
    got = {f"session: {fact}" for fact in facts([opened])}
    for name, prompt in scenarios(agent, host.workspace).items():
        updates, requests = len(user.updates), len(user.requests)
        reply = user.type(opened["sessionId"], prompt).get(timeout=PATIENCE)
        shown = [update for update in user.updates[updates:] if update["sessionUpdate"] not in OF_THE_SESSION]
        asked = [request["params"] for request in user.requests[requests:]]
        failed = re.findall("mock failure", json.dumps([reply.get("error"), shown]))
        got |= {f"{name}: {fact}" for fact in [*facts([*shown, *asked, reply.get("result", {})]), *failed]}
    got |= {f"session: {fact}" for fact in facts([it for kind in OF_THE_SESSION for it in user.of(kind)[-1:]])}
    for file in host.workspace.iterdir():
        got.add(f"files: {file.name}={file.read_bytes()}")
        file.unlink()
    user.process.stdin.close()
    return got


@pytest.mark.parametrize("agent", AGENTS)
def test_nothing_is_worse_than_with_the_agent_alone(host, agent):
    direct = experience(host, agent, DIRECT[agent])
    assert {"answer: agent_message_chunk=w4", "files: ran=b''", "failure: mock failure"} <= direct
    through = experience(host, agent, [host.program, "acp", "--agent", agent])
    assert any(fact.startswith("command: call.terminal_output.data=") and "out-42" in fact for fact in through)
    lost = direct - through
    if agent == "gemini":
        models = {fact.rpartition("=")[2] for fact in direct if "availableModels.modelId" in fact}
        assert {f"session: other.configOptions.options.value={model}" for model in models} <= through
    listed = [pattern for whose, pattern in LISTED if fnmatch(agent, whose)]
    unlisted = sorted(fact for fact in lost if not any(fnmatch(fact, pattern) for pattern in listed))
    assert not unlisted, "\n".join(unlisted)
    # An agent sends its title when it likes, so a session may end without one.
    certain = [it for whose, it in LISTED if whose == agent and "session_info_update" not in it]
    stale = [it for it in certain if not any(fnmatch(fact, it) for fact in lost)]
    assert stale == []
