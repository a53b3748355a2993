"""Keeping state on Helix's workspace volume, which is all that outlives a container."""

import contextlib
import os
from pathlib import Path

from threadhost import paths
from threadhost.errors import HostError


def keep_state_in(workspace: str) -> None:
    """Link the usual folders into the volume, as Helix does for its agents, so that every client finds the same host.

    THREADHOST_HOME is the operator's own choice, and is left alone.
    """
    if os.environ.get("THREADHOST_HOME"):
        return
    state, kept = Path(paths.state_dir()), Path(workspace, ".threadhost-state")
    try:
        _link(state, kept)
    except OSError as error:
        raise HostError(
            "badConfig",
            f"The store must be on the workspace volume, but {state} cannot be linked to {kept}: {error.strerror}. "
            "Run `threadhost stop`, and then move that folder there, or remove it.",
        ) from None
    # If OpenCode has files already, they stay. A session that it loses is replaced, and handed the conversation.
    data = Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"))
    with contextlib.suppress(OSError):
        _link(data / "opencode", Path(workspace, ".opencode-state"))


def _link(usual: Path, kept: Path) -> None:
    if not usual.is_symlink():
        with contextlib.suppress(FileNotFoundError):
            usual.rmdir()  # only if it is empty
        usual.parent.mkdir(parents=True, exist_ok=True)
        usual.symlink_to(kept)
    usual.resolve().mkdir(mode=0o700, exist_ok=True)
