"""Whoever is connected: an editor window, a terminal command, or an orchestrator."""

from collections.abc import Callable, Mapping

from attrs import define, field

from threadhost.model.thread import Origin


@define(kw_only=True, eq=False)
class Client:
    """`env` is what agents started for this client get. It is None for a remote one, and is never stored."""

    id: str
    origin: Origin = "editor"
    name: str | None = None
    attended: bool = True
    env: Mapping[str, str] | None = field(default=None, repr=False)
    folders: list[str] = field(factory=list)
    shown_thread: str | None = None
    show: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
