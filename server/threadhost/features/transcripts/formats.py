"""The agents whose files can be read, by the name of their terminal program."""

import re
from collections.abc import Mapping
from pathlib import Path

from threadhost.acp.catalog import Agent
from threadhost.features.transcripts.claude.directory import ClaudeDirectory
from threadhost.features.transcripts.codex.directory import CodexDirectory
from threadhost.features.transcripts.directory import SessionDirectory

FORMATS: dict[str, type[ClaudeDirectory | CodexDirectory]] = {"claude": ClaudeDirectory, "codex": CodexDirectory}
_ADAPTER = re.compile(r"\b(claude|codex)(-agent|-code)?-acp\b")


def directory_for(agent: Agent, client_env: Mapping[str, str], cwd: str) -> SessionDirectory | None:
    """Where the agent keeps its sessions when it is started in `cwd` for that client."""
    adapter = _ADAPTER.search(" ".join(agent.command))
    kind = FORMATS.get(adapter[1] if adapter else agent.name)
    if kind is None:
        return None
    env = agent.environment(client_env)
    return kind(Path(cwd, kind.root_in(env, Path(env.get("HOME") or Path.home()))))
