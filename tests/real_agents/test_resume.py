"""The line that `threadhost resume` prints opens the thread's conversation in the agent's own program."""

import shlex
import subprocess

import pytest

from support.real_agents import PATIENCE, say

WITHOUT_A_TERMINAL = {"claude": ["-p"], "codex": ["exec", "--skip-git-repo-check"]}


@pytest.mark.parametrize("agent", WITHOUT_A_TERMINAL)
def test_the_agents_own_program_goes_on_with_the_thread(host, editor, agent):
    say(editor, editor.create(agent), "@say first")
    _, folder, _, program, *arguments = shlex.split(host.cli("resume").stdout)
    command = [host.root / "bin" / program, *WITHOUT_A_TERMINAL[agent], *arguments]
    subprocess.run(command, cwd=folder, env=host.env, input=b"@say second", check=True, timeout=PATIENCE)
    assert [script[0][1] for script in host.model.conversations()[-1].scripts] == ["first", "second"]
