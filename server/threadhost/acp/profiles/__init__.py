"""All that differs between agents. A profile is chosen by the name that the agent reports."""

from threadhost.acp.profiles.base import Profile
from threadhost.acp.profiles.known import profile_for

__all__ = ["Profile", "profile_for"]
