"""What tells one installed build from another with the same version. Standard library only, for the relays."""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))


def extensions() -> str:
    """The folder of the clients: in the package, or for an editable install in its checkout."""
    bundled = os.path.join(FOLDER, "bundled")
    return bundled if os.path.isdir(bundled) else os.path.normpath(os.path.join(FOLDER, "../../extensions"))


def written_at(folder: str = FOLDER) -> float:
    """When the newest of the package's source files was written. An install or a checkout rewrites them."""
    newest = 0.0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                newest = max(newest, entry.stat(follow_symlinks=False).st_ctime)
            elif entry.name != "__pycache__" and entry.is_dir():
                newest = max(newest, written_at(entry.path))
    return newest
