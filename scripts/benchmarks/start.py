"""What a command costs when the host is running already, and what the idle host costs."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.measuring import RUNS, compare, median_ms, report, scratch_host
from support.host import Host
from support.peer import Peer
from support.scripts import AGENT, script

IDLE_SECONDS = 10


def attach(host: Host, face: str) -> None:
    """From starting the relay to the answer to `initialize`."""
    client = Peer([host.program, face], host.env, host.workspace, headers=face == "lsp")
    client.call("initialize", {"capabilities": {}} if face == "lsp" else {"protocolVersion": 1})
    host.peers.append(client)


def run(host: Host, *command: str) -> str:
    options = {"env": host.env, "cwd": host.workspace, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def main() -> None:
    acpx = str(Path(os.environ["THREADHOST_TEST_ACP_CLIENTS"], "node_modules/.bin/acpx"))
    hello = script(["say", "hello"])
    with scratch_host() as host:

        def one_shot(*command: str) -> float:
            return median_ms(lambda: run(host, *command, hello).index("hello"), 3)

        def bare_python() -> float:
            return median_ms(lambda: run(host, sys.executable, "-c", "import json, socket"), 7)

        host.editor()
        process = psutil.Process(host.pid())
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        report(f"Idle host's CPU time in {IDLE_SECONDS} s", sum(process.cpu_times()[:2]) - before, 0, "s")
        report("Idle host's memory", process.memory_info().rss / 2**20, 70, "MB")
        for face in ("lsp", "acp"):
            pairs = [(median_ms(lambda face=face: attach(host, face), 7), bare_python()) for _ in range(RUNS)]
            compare(f"Attach, {face.upper()}, against a bare Python", pairs, 2)
        through_acpx = (acpx, "--agent", shlex.join([*AGENT, str(host.state)]), "exec")
        pairs = [(one_shot(host.program, "run"), one_shot(*through_acpx)) for _ in range(RUNS)]
        compare("One-shot prompt, against acpx exec", pairs, 0.1)
