"""What the host lends to its frontends and features."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from attrs import define, field, frozen

from threadhost.features.workspace.documents import Buffers
from threadhost.runtime.registry import ThreadRegistry


@define
class Services:
    """Each function in `status` gives one field of `threadhost status`. New clients are shown the `warnings`."""

    threads: ThreadRegistry
    state_dir: Path
    buffers: Buffers = field(factory=Buffers)
    status: dict[str, Callable[[], Any]] = field(factory=dict)
    warnings: list[str] = field(factory=list)


@frozen(kw_only=True)
class Hello:
    """The line with which a connection begins. A remote client has no `env`."""

    face: str  # the frontend; this is its released name on the wire
    version: str
    cwd: str
    env: Mapping[str, str] | None = field(default=None, repr=False)
    options: dict[str, Any] = field(factory=dict, repr=False)
    lends_stdio: bool = False
