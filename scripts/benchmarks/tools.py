"""What eager start saves with an editor 200 ms away: for the scripted agent, and for real Claude."""

import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import RUNS, compare, median_ms, scratch_host, with_real_agents
from support.editor import Editor
from support.host import Host
from support.peer import Json
from support.real_agents import RealHost, say

DISTANCE = 0.2
SETTINGS = [f"[tools]\neager = {value}" for value in ("true", "false")]


class DistantEditor(Editor):
    def __init__(self, host: Host) -> None:
        super().__init__(host, "distant")
        host.peers.append(self)
        self.offer_tools()

    def _run_tool(self, message: Json) -> None:
        time.sleep(DISTANCE)
        super()._run_tool(message)


def on_and_off(host: Host, measure: Callable[[], float], times: int) -> list[tuple[float, float]]:
    def under(setting: str) -> float:
        host.configure(setting)
        return measure()

    measure()  # starts the agent and its MCP server
    return [(under(SETTINGS[0]), under(SETTINGS[1])) for _ in range(times)]


def show(work: str, pairs: list[tuple[float, float]]) -> None:
    on, off = (statistics.median(side) for side in zip(*pairs, strict=True))
    saved = [off - on for on, off in pairs]
    spread = f"saves {statistics.median(saved):.0f} ms ({min(saved):.0f} to {max(saved):.0f})"
    print(f"{work:<46} {on:7.1f} ms eager, {off:7.1f} ms not  {spread}", flush=True)


def scripted() -> None:
    with scratch_host() as host:
        editor = DistantEditor(host)
        view, call = editor.create("claude"), ["c1", "peek", {"path": "a"}]

        def waited_ms(lead: float) -> float:
            editor.play(view, ["announce", *call], ["sleep", lead], ["invoke", *call])
            return float(host.log("invoked")[-1]["waited"]) * 1000

        for lead in (0, DISTANCE / 2, DISTANCE):
            pairs = on_and_off(host, lambda lead=lead: waited_ms(lead), 3 * RUNS)
            show(f"Scripted: a call announced {lead * 1000:.0f} ms ahead", pairs)
        compare("That last wait, against the editor's 200 ms", [(on, DISTANCE * 1000) for on, _ in pairs], 0.1)


def real_claude() -> None:
    with tempfile.TemporaryDirectory(prefix="th-bench-") as root:
        host = RealHost(Path(root).resolve())
        try:
            editor = DistantEditor(host)
            view, numbers = editor.create("claude"), itertools.count()

            def write() -> str:
                return f"@call Write {json.dumps({'file_path': f'{host.workspace}/{next(numbers)}', 'content': ''})}\n"

            def turn_ms(prompt: Callable[[], str]) -> float:
                runs = len(editor.runs)
                took = median_ms(lambda: say(editor, view, prompt(), approve="all"), 1)
                assert len(editor.runs) == runs + 1
                return took

            turns = {"one call": lambda: "@call peek {}", "an edit, then a call": lambda: write() + "@call peek {}"}
            for name, prompt in turns.items():
                show(f"Claude: a turn of {name}", on_and_off(host, lambda prompt=prompt: turn_ms(prompt), 3 * RUNS))
        finally:
            host.close()


def main() -> None:
    scripted()
    with_real_agents(__file__, "real_claude")
