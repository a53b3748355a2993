"""Finding a Node.js that is installed but not on PATH."""

import glob
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

# The variable that moves a manager's folder, the folder's usual places, and the way from there to each version's node.
_MANAGERS = [
    ("NVM_DIR", ["{home}/.nvm", "{config}/nvm"], "versions/node", "bin"),
    (
        "FNM_DIR",
        ["{data}/fnm", "{home}/.fnm", "{home}/Library/Application Support/fnm"],
        "node-versions",
        "installation/bin",
    ),
    ("VOLTA_HOME", ["{home}/.volta"], "tools/image/node", "bin"),
    ("MISE_DATA_DIR", ["{data}/mise"], "installs/node", "bin"),
    ("ASDF_DATA_DIR", ["{home}/.asdf"], "installs/nodejs", "bin"),
    ("", ["{own}"], "node", "bin"),  # where the dev container Feature puts one
]
_VERSION = re.compile(r"v?(\d+)\.(\d+)\.(\d+)")


def managed_node(oldest: int, env: Mapping[str, str]) -> str | None:
    """The newest node that a version manager has, if its major version is at least `oldest`."""
    return max((it for it in _managed(env) if it[0][0] >= oldest), default=(None, None))[1]


def first_on_path(node: str, env: Mapping[str, str]) -> dict[str, str]:
    return {**env, "PATH": os.pathsep.join([os.path.dirname(node), env.get("PATH", os.defpath)])}


def takes_node_from_path(program: str) -> bool:
    try:
        with open(program, "rb") as file:
            return re.match(rb"#! ?\S*/env (-S )?node\s", file.readline(200)) is not None
    except OSError:
        return False


def _managed(env: Mapping[str, str]) -> Iterator[tuple[tuple[int, ...], str]]:
    home = env.get("HOME") or os.path.expanduser("~")
    places = {
        "home": home,
        "config": env.get("XDG_CONFIG_HOME") or f"{home}/.config",
        "data": env.get("XDG_DATA_HOME") or f"{home}/.local/share",
        "own": sys.prefix,
    }
    for variable, usual, versions, programs in _MANAGERS:
        for root in [env[variable]] if env.get(variable) else [it.format_map(places) for it in usual]:
            for name in glob.glob("*", root_dir=Path(root, versions)):
                node = Path(root, versions, name, programs, "node")
                if (version := _VERSION.fullmatch(name)) and os.access(node, os.X_OK):
                    yield tuple(map(int, version.groups())), str(node)
