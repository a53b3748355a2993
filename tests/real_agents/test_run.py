"""Each real agent, through `threadhost run`."""

import pytest

from support.real_agents import AGENTS, PATIENCE


@pytest.mark.parametrize("agent", AGENTS)
def test_run_prints_the_answer_and_continues_the_conversation(host, agent):
    def run(*arguments):
        done = host.cli("run", *arguments, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    assert run("--agent", agent, "@say first") == "first"
    assert run("--continue", "@say second") == "second"
    remembered = [script[0] for script in host.model.conversations()[-1].scripts]
    assert {("say", "first"), ("say", "second")} <= set(remembered)
