"""A scratch installation to run threadhost in."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from support.acp_editor import AcpEditor
from support.editor import Editor
from support.orchestrator import Orchestrator, sandbox
from support.peer import Json, Peer, start_process
from support.scripts import AGENT
from support.waiting import PATIENCE, alive, until
from threadhost.config.editing import replace_file


class Host:
    """One scratch installation: a config, a workspace, and the scripted agent in three dialects.

    The host, its relays and its agents are real processes, which start when a command needs them.
    """

    program = str(Path(sys.executable).with_name("threadhost"))

    def __init__(self, root: Path) -> None:
        self.root = root
        self.home, self.workspace, self.state = root / "home", root / "work space", root / "agent"
        for folder in (self.home, self.workspace, self.state):
            folder.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "THREADHOST_HOME": str(self.home)}
        self.peers: list[Peer] = []
        self.served: list[subprocess.Popen[bytes]] = []
        self.configure()

    def configure(self, extra: str = "", settle: float | None = 0, **timeouts: float) -> None:
        """Write config.toml. Time-outs are long unless a test is about one. ``settle=None`` is each agent's own."""
        timeouts = {"start": PATIENCE, "cancel": PATIENCE / 2, "editor": PATIENCE / 2} | timeouts
        lines = ['default_agent = "plain"', "[timeouts]", *(f"{key} = {value}" for key, value in timeouts.items())]
        for dialect in ("plain", "claude", "codex"):
            lines += [f"[agents.{dialect}]", f"command = {json.dumps([*AGENT, str(self.state), dialect])}"]
            lines += [] if settle is None else [f"settle = {settle}"]
        self.write_config("\n".join([*lines, extra]))

    def write_config(self, text: str) -> None:
        """In one step, since a running host may read it at any moment."""
        replace_file(self.home / "config.toml", text.encode())

    def cli(self, *arguments: str, stdin: str = "", timeout: float = PATIENCE) -> subprocess.CompletedProcess[str]:
        options = {"env": self.env, "cwd": self.workspace, "input": stdin, "timeout": timeout}
        return subprocess.run([self.program, *arguments], capture_output=True, text=True, **options)

    def editor(self, client_id: str | None = None, **options: Any) -> Editor:
        self.peers.append(editor := Editor(self, client_id or f"editor-{len(self.peers)}", **options))
        return editor

    def acp_editor(self, *arguments: str, **capabilities: Any) -> AcpEditor:
        command = [self.program, "acp", *arguments]
        self.peers.append(editor := AcpEditor(command, self.env, self.workspace, capabilities, self.start))
        return editor

    def expect_client(self) -> None:
        """Call this before you run the program yourself. A real host needs nothing, since that program starts it."""

    def start(self, command: list[str], env: dict[str, str], cwd: Path) -> Any:
        """Start a client's relay."""
        return start_process(command, env, cwd)

    def serve(self, orchestrator: Orchestrator, port: int | None = None, helix: bool = False) -> None:
        """Run the host as a dev container would, and wait until it reports ready. ``port`` is that of a proxy."""
        ready = len(orchestrator.all("agent_ready"))
        env = self.env | sandbox(port or orchestrator.port)
        self.served.append(subprocess.Popen([self.program, "serve", *["--helix"] * helix], env=env, cwd=self.workspace))
        until(lambda: len(orchestrator.all("agent_ready")) > ready, "agent_ready")

    def pid(self) -> int:
        return json.loads(self.cli("status", "--json").stdout)["pid"]

    def stop(self) -> None:
        """Stop the host cleanly. The next client starts another."""
        self.cli("stop")

    def agent_alive(self, pid: int) -> bool:
        """Takes the ``pid`` of a record in the agent's log."""
        return alive(pid)

    def crash(self) -> None:
        """Kill the host and its clients with no warning."""
        pid = self.pid()
        os.kill(pid, signal.SIGKILL)
        for peer in self.peers:
            peer.kill()
        until(lambda: not alive(pid), "the host to die")

    def faults(self, **faults: Any) -> None:
        replace_file(self.state / "faults.json", json.dumps(faults).encode())

    def at_gate(self, name: str) -> None:
        until(lambda: self.log(gate=name), f"the agent to reach gate {name}")

    def open_gate(self, name: str) -> None:
        (self.state / f"gate-{name}").touch()

    def log(self, *keys: str, **match: Any) -> list[Json]:
        """The agent's log records that have all of ``keys`` and equal ``match``."""
        path = self.state / "log.jsonl"
        records = map(json.loads, path.read_bytes().split(b"\n")[:-1] if path.exists() else [])
        return [r for r in records if all(key in r for key in keys) and match.items() <= r.items()]

    def prompts(self) -> list[Json]:
        return self.log(method="session/prompt")

    def describe(self) -> str:
        """The newest threads as the editors have them, and the end of the host's log."""
        views = [view for peer in self.peers if isinstance(peer, Editor) for view in peer.views.values()]
        log = self.home / "host.log"
        logged = log.read_text(errors="replace").splitlines() if log.exists() else []
        return "\n".join([*(view.describe() for view in views[-2:]), *logged[-20:]])

    def close(self) -> None:
        for peer in self.peers:
            peer.kill()
        self.stop()
        for process in self.served:
            process.kill()
            process.wait()
