"""What `doctor` checks around the host: the programs that it relies on, and the editors' clients."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from typing import Literal

from threadhost.acp.catalog import Agent, agent_named, find_program
from threadhost.acp.node import managed_node
from threadhost.cli.output import Failure
from threadhost.cli.setup.command import TARGETS
from threadhost.cli.setup.installation import Installation
from threadhost.cli.setup.programs import version_of
from threadhost.config import load_config
from threadhost.errors import HostError

Result = tuple[Literal["ok", "warning"], str]
Check = tuple[str, Literal["ok", "warning"], str]


def check_programs() -> Iterator[Check]:
    yield ("git", *_git())
    yield ("sqlite", *_sqlite())
    yield ("node", *_node())


def check_editors() -> Iterator[Check]:
    own = Installation.current()
    for name, target in TARGETS.items():
        try:
            if line := target.check(own):
                yield name, "warning" if line.level == "warning" else "ok", line.text
        except (Failure, OSError) as error:
            yield name, "warning", str(error)


def _git() -> Result:
    if (git := shutil.which("git")) is None:
        return "warning", "Not on PATH. Without it, what a turn changed cannot be reverted."
    if (version := version_of(git)) is None:
        return "warning", f"{git} does not run."
    if version < (2, 31):
        risk = "it ignores the settings that keep a repository's hooks and filters from running at a checkpoint"
        return "warning", f"{version} ({git}) is too old: {risk}. Install 2.31 or later."
    return "ok", f"{version} ({git})"


def _sqlite() -> Result:
    if sqlite3.sqlite_version_info < (3, 35):
        return "warning", f"{sqlite3.sqlite_version} is too old for search. Use a Python with SQLite 3.35 or later."
    return "ok", sqlite3.sqlite_version


def _node() -> Result:
    agent = _default_agent()
    env = agent.environment(os.environ) if agent else os.environ
    oldest = agent.package.node if agent and agent.package else 0
    node = find_program("node", env)
    version = version_of(node) if node else None
    found = f"v{version} ({node})" if version else f"{node} does not run" if node else "Not on PATH"
    if version and version >= (oldest,):
        return "ok", found
    if (other := managed_node(oldest, env)) and (other_version := version_of(other)):
        return "ok", f"v{other_version} ({other}), since the one on PATH is {f'v{version}' if version else 'missing'}"
    if agent and oldest:
        return "warning", f"{found}. The default agent, {agent.name}, needs Node.js {oldest} or later."
    return "warning", f"{found}. The built-in agents need it, unless they are installed in another way."


def _default_agent() -> Agent | None:
    try:
        config = load_config()
        return agent_named(config.default_agent, config)
    except HostError:  # doctor reports that by itself
        return None
