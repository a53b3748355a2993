"""Where threadhost keeps things. Plain strings, because relays cannot afford to import pathlib."""

import os
import sys

SOCKET_NAME = "host.sock"
LOG_NAME = "host.log"


def _folder(variable: str, default: str) -> str:
    if home := os.environ.get("THREADHOST_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    if sys.platform == "darwin":
        default = "~/Library/Application Support"
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "threadhost")


def config_file() -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def state_dir() -> str:
    """The store, the log, the lock and the socket."""
    return _folder("XDG_STATE_HOME", "~/.local/state")


def log_file() -> str:
    return os.path.join(state_dir(), LOG_NAME)


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it, going by their text alone."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def folders_overlap(one: str, other: str) -> bool:
    """Whether either folder holds the other."""
    return is_within(one, other) or is_within(other, one)
