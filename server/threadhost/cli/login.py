"""`threadhost acp --login`: what an ACP client runs in a terminal when its agent needs a login."""

import os
import sys

from threadhost import paths
from threadhost.acp.catalog import agent_named
from threadhost.config import ConfigFile
from threadhost.errors import HostError


def login(name: str | None) -> int:
    """Becomes the agent's own login program, and so returns only if there is none."""
    try:
        config = ConfigFile(paths.config_file()).checked()
        agent = agent_named(name or config.default_agent, config)
        env = agent.environment(os.environ)
        if not (command := agent.login_command(env)):
            raise HostError("refused", f"No login command is known for {agent.name}; use the agent's own.")
        os.execvpe(command[0], command, env)
    except (HostError, OSError) as error:
        print(f"threadhost: {error}", file=sys.stderr)
        return 1
