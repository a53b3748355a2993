"""The wait for a new thread's first word, against the agent's own one-shot program. The model is the mock."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measuring import RUNS, compare, median_ms, with_real_agents
from support.editor import Editor
from support.real_agents import RealHost, ended, start
from support.repository import Repository
from support.waiting import until

PROMPT = "Greet me.\n@say zebra"
OWN_PROGRAMS = {"claude": ["claude", "-p"], "codex": ["codex", "exec"]}
TYPING_SECONDS = 4


def one_shot(host: RealHost, command: Sequence[str]) -> float:
    """Until the answer is on stdout."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    time.sleep(TYPING_SECONDS)
    began = time.monotonic()
    with subprocess.Popen([*command, PROMPT], env=host.env, cwd=host.workspace, **pipes) as process:
        assert process.stdout.read(5) == b"zebra"
        waited = time.monotonic() - began
        process.communicate()
    return waited * 1000


def typed(editor: Editor, agent: str) -> float:
    """From Enter, in a client that had the agent started when typing began."""
    view = editor.create(agent)
    editor.ask("thread/prepare", view)
    time.sleep(TYPING_SECONDS)
    turns = []
    waited = median_ms(lambda: (turns.append(start(editor, view, PROMPT)), until(view.text, "the first word")), 1)
    ended(view, turns[0])
    return waited


def measure() -> None:
    for agent, own in OWN_PROGRAMS.items():
        with tempfile.TemporaryDirectory(prefix="th-bench-") as root:
            host = RealHost(Path(root).resolve())
            try:
                Repository(host.workspace, host.root).git("init", "-q")
                editor, run = host.editor(), [host.program, "run", "--agent", agent]
                one_shot(host, own), one_shot(host, run)
                runs = [(typed(editor, agent), one_shot(host, run), one_shot(host, own)) for _ in range(RUNS)]
            finally:
                host.close()
        compare(f"First word, {agent}, from a chat or an editor", [(it[0], it[2]) for it in runs], 0.5)
        compare(f"First word, {agent}, from `run`", [(it[1], it[2]) for it in runs], 1.3)


def main() -> None:
    with_real_agents(__file__, "measure")
