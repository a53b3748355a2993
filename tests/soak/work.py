"""What the soak's agents are asked to do."""

import re

from support.real_agents import ESCALATED, call, create_asking_thread
from support.scripts import AGENT, script

ALLOW_ALL = '[permissions]\ndefault = "allow"'


class ScriptedWork:
    """The scripted agent in its three dialects. Two of them wake by themselves, and loop."""

    agents = ("plain", "claude", "codex")

    def __init__(self, live_agents=8):
        self.live_agents = live_agents

    def configure(self, host, idle=3):
        extra = f"{ALLOW_ALL}\n[limits]\nlive_agents = {self.live_agents}"
        host.configure(extra, settle=0, start=20, cancel=0.5, editor=2, tool=2, idle=idle)
        host.faults(steering=True)

    def create(self, editor, agent, **params):
        return editor.create(agent, **params)

    def prompt(self, rng, agent, turn):
        tool = ["c", rng.choice(["peek", "poke"]), {"turn": turn}]
        middle = [[], [["announce", *tool], ["invoke", *tool]], [["sleep", 0.05]], [["say", "x", 50_000]]]
        steps = [["say", f"{turn} "], *rng.choices(middle, [8, 6, 3, 1])[0], ["stream", rng.randint(1, 30), 0.001]]
        if agent != "plain" and rng.random() < 0.1:
            one_round = [["sleep", rng.choice([0, 0.01, 0.1])], ["work", [["stream", 5, 0.002]]]]
            steps.append(["after", one_round * rng.choice([1, 1, 4])])
        return script(*steps)

    def message(self, turn):
        return script(["say", f"{turn} "])

    def has_started(self, process):
        return AGENT[-1] in process.cmdline()

    def delivered(self, host):
        """The turn of each prompt that reached an agent."""
        return [re.search(r"turn-\d+", record["params"]["prompt"][-1]["text"])[0] for record in host.prompts()]


class RealWork:
    """Claude and Codex on the mock model. Claude starts jobs, which wake it."""

    agents = ("claude", "codex")

    def configure(self, host):
        host.configure(ALLOW_ALL, start=45, cancel=5, editor=5, tool=5, idle=4, background=4)

    create = staticmethod(create_asking_thread)

    def calls(self, agent, turn):
        """A command, and an editor's tool with a side effect."""
        command = f"echo {turn} >>delivered"
        shell = call("exec_command", cmd=command, **ESCALATED)
        if agent == "claude":
            shell = call("Bash", command=f"sleep 1; {command}", run_in_background=True)
        return [shell, call("poke", turn=turn)]

    def prompt(self, rng, agent, turn):
        return f"@say {turn}\n@stream {rng.randint(1, 30)} 20\n{rng.choice([*self.calls(agent, turn), ''])}"

    def message(self, turn):
        return f"@say {turn}"

    def has_started(self, process):
        return "node" in process.cmdline()[0]

    def delivered(self, host):
        """The turn of each command that an agent ran."""
        return [turn for file in host.workspace.glob("*/delivered") for turn in file.read_text().split()]
