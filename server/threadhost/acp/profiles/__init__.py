"""All that differs between agents. A profile is chosen by the name that the agent reports."""

from threadhost.acp.profiles.base import Profile
from threadhost.acp.profiles.claude import Claude
from threadhost.acp.profiles.codex import Codex
from threadhost.acp.profiles.others import Demo, Gemini, OpenCode

__all__ = ["Profile", "profile_for"]

PROFILES = (Claude(), Codex(), Gemini(), OpenCode(), Demo())


def profile_for(reported_name: str) -> Profile:
    """Agents have renamed their packages before, so the product's name anywhere in it will do."""
    return next((profile for profile in PROFILES if profile.name in reported_name.lower()), Profile())
