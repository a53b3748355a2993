"""The agents whose quirks have been measured."""

from collections.abc import Mapping

from threadhost.agents.profiles.base import Profile


class Claude(Profile):
    name = "claude"
    settle = 0

    def login(self, command: list[str]) -> list[str]:
        return [*command, "--cli", "auth", "login"]


class Codex(Profile):
    name = "codex"
    settle = 0
    misses_early_cancel = True

    def login(self, command: list[str]) -> list[str]:
        return [*command, "cli", "login"]

    def automatic_login(self, env: Mapping[str, str]) -> str | None:
        return "api-key" if env.get("CODEX_API_KEY") or env.get("OPENAI_API_KEY") else None


class Gemini(Profile):
    name = "gemini"

    def login(self, command: list[str]) -> list[str]:
        return [word for word in command if word not in ("--acp", "--experimental-acp")]


class OpenCode(Profile):
    name = "opencode"

    def login(self, command: list[str]) -> list[str]:
        return [*(word for word in command if word != "acp"), "auth", "login"]


class Demo(Profile):
    name = "threadhost-demo"
    settle = 0


PROFILES = (Claude(), Codex(), Gemini(), OpenCode(), Demo())


def profile_for(reported_name: str) -> Profile:
    """Agents have renamed their packages before, so the product's name anywhere in it will do."""
    return next((profile for profile in PROFILES if profile.name in reported_name.lower()), Profile())
