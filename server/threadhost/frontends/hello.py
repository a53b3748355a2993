"""The line with which a connection to the host begins."""

from collections.abc import Mapping

from attrs import field, frozen

from threadhost.jsonvalues import Json


@frozen(kw_only=True)
class Build:
    """Where a client's package is installed, and when it was written there."""

    folder: str
    written_at: float


@frozen(kw_only=True)
class Hello:
    """`face` names the frontend that the client wants. A remote client has no `env`, and an old one no `build`."""

    face: str
    version: str
    cwd: str
    build: Build | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
    options: Json = field(factory=dict, repr=False)
    lends_stdio: bool = False
    replay_bytes: int | None = None
    """How much a relay sends of the last host's notes, behind its stdio. None for an old one, which keeps no notes."""
