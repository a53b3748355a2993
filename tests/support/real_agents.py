"""A scratch installation whose built-in agents are the real ones, talking to the mock model on loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from support.editor import Editor
from support.host import Host
from support.mock_model import Conversation, read_request
from support.peer import Json
from support.view import ENDED, View
from support.waiting import until

AGENTS = ("claude", "codex", "gemini", "opencode")
# A real agent can take ten seconds to start on a quiet machine.
PATIENCE = 180.0
# With these arguments, Codex asks to run a command outside its sandbox.
ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "test"}

CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", wire_api = "responses", env_key = "MOCK_API_KEY" }}
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-flash"},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
}


class MockModel:
    """A running mock_model.py, whose docstring lists the directives that a prompt can hold."""

    def __init__(self, log: Path) -> None:
        self.log = log
        command = [sys.executable, str(Path(__file__).with_name("mock_model.py")), "--log", str(log)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self.process.stdout.readline())}"

    def requests(self) -> list[Json]:
        """The body of each request so far, but for those that title a session: with no tools, or a reply schema."""
        records = map(json.loads, self.log.read_bytes().split(b"\n")[:-1])
        bodies = [record["body"] for record in records if "body" in record]
        return [body for body in bodies if read_request(body).tools and "format" not in (body.get("text") or {})]

    def conversations(self) -> list[Conversation]:
        """The same, in one shape for every agent: ``tools``, ``scripts`` and ``results``."""
        return [read_request(body) for body in self.requests()]

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def offline_environment(url: str) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "models": {"m": {}},
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:MOCK_API_KEY}"},
    }
    opencode = {"autoupdate": False, "share": "disabled", "model": "mock/m", "enabled_providers": ["mock"]}
    switches = """
        NO_BROWSER CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER
        DISABLE_ERROR_REPORTING OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH
        OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_LSP_DOWNLOAD
    """
    return dict.fromkeys(switches.split(), "1") | {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GOOGLE_GEMINI_BASE_URL": url,
        "MOCK_API_KEY": "dummy",
        "OPENCODE_CONFIG_CONTENT": json.dumps(opencode | {"provider": {"mock": provider}}),
        "npm_config_offline": "true",
    }


def link_programs(folder: Path) -> None:
    """Fill a folder with node, the agents, and the ``claude`` and ``codex`` terminal programs that they bundle."""
    assert "THREADHOST_TEST_AGENTS" in os.environ, "run these tests with `scripts/test agents`"
    modules = Path(os.environ["THREADHOST_TEST_AGENTS"], "node_modules")
    programs = [modules / ".bin" / name for name in ("claude-agent-acp", "codex-acp", "codex", "gemini", "opencode")]
    programs += [next(modules.glob("@anthropic-ai/claude-agent-sdk-*/claude")), Path(shutil.which("node"))]
    folder.mkdir()
    for program in programs:
        (folder / program.name).symlink_to(program)


class RealHost(Host):
    """``root`` is HOME, and ``env`` holds nothing of this machine's own."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        link_programs(root / "bin")
        self.model = MockModel(root / "model.jsonl")
        self.env |= offline_environment(self.model.url)
        self.env |= {"PATH": f"{root / 'bin'}:/usr/bin:/bin", "TMPDIR": str(root / "tmp")}
        for folder in ("tmp", ".claude", ".codex", ".gemini"):
            (root / folder).mkdir()
        # In its first mode, `auto`, Claude adds a billing warning to its reply.
        (root / ".claude/settings.json").write_text(json.dumps({"permissions": {"defaultMode": "default"}}))
        (root / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=self.model.url))
        (root / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))

    def configure(self, extra: str = "", **timeouts: float) -> None:
        """Write config.toml, leaving the built-in agents as they are."""
        timeouts = {"start": PATIENCE} | timeouts
        lines = ["[timeouts]", *(f"{key} = {value}" for key, value in timeouts.items()), extra]
        self.write_config("\n".join(lines))

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.model.close()


def call(tool: str, **arguments: Any) -> str:
    """The line of a prompt that makes the mock model call a tool."""
    return f"@call {tool} {json.dumps(arguments)}"


def create_asking_thread(editor: Editor, agent: str, **params: Any) -> View:
    """A thread whose approvals come to the host."""
    view = editor.create(agent, **params)
    if agent == "codex":  # In its first mode a second model judges approvals, and the mock would refuse them.
        editor.call("threadhost/thread/prepare", {"threadId": view.id, "wait": True})
        editor.call("threadhost/thread/configure", {"threadId": view.id, "mode": "read-only"})
    return view


def start(editor: Editor, view: View, text: str, **extra: Any) -> str:
    """Send a plain-text prompt, and return the turn's id."""
    params = {"threadId": view.id, "prompt": [{"type": "text", "text": text}], **extra}
    return editor.call("threadhost/turn/start", params)["turnId"]


def ended(view: View, turn: str) -> Json:
    until(lambda: view.turns.get(turn, {}).get("status") in ENDED, f"the end of turn {turn}", PATIENCE)
    return view.turns[turn]


def say(editor: Editor, view: View, text: str, **extra: Any) -> str:
    """Run a turn that must complete, and return the reply. Codex puts a warning about the model's name before it."""
    turn = ended(view, start(editor, view, text, **extra))
    assert turn["status"] == "completed", turn
    return view.text(turn["id"])
