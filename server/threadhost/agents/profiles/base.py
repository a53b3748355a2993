"""How an agent with no known quirks is treated."""

from collections.abc import Mapping


class Profile:
    name = "plain"
    # Seconds of quiet after an answer or a load, for agents whose last updates trail their reply.
    settle = 0.15
    # Whether a cancel that comes right behind its prompt has to be repeated.
    misses_early_cancel = False

    def login(self, command: list[str]) -> list[str] | None:
        """What a person runs to log in, given the command that starts the agent."""
        return None

    def automatic_login(self, env: Mapping[str, str]) -> str | None:
        """An auth method that needs no person, to try when the agent asks for a login."""
        return None
