"""Whoever is connected: an editor window, a terminal command, or an orchestrator."""

from collections.abc import Callable, Mapping

from attrs import define, field

from threadhost.jsonvalues import Json
from threadhost.model.thread import Origin


@define(kw_only=True, eq=False)
class Client:
    """One connection, as the rest of the host knows it.

    Agents that are started for it get its `env`, which a remote client lacks, and its `mcp_servers` for that thread.
    Neither is stored. A client that `reloads` may come back under the same id. A `silent` one is connected, but has
    stopped answering.
    """

    id: str
    origin: Origin = "editor"
    name: str | None = None
    attended: bool = True
    env: Mapping[str, str] | None = field(default=None, repr=False)
    mcp_servers: dict[str, list[Json]] = field(factory=dict, repr=False)
    reloads: bool = False
    silent: bool = False
    folders: list[str] = field(factory=list)
    shown_thread: str | None = None
    show: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    disconnect: Callable[[], None] = lambda: None

    @property
    def has_person(self) -> bool:
        """Whether someone could answer an approval here now."""
        return self.attended and not self.silent
