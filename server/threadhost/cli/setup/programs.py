"""The versions of other programs."""

import re
import subprocess

PATIENCE = 20


class Version(tuple[int, ...]):
    def __str__(self) -> str:
        return ".".join(map(str, self))


def version_of(program: str) -> Version | None:
    """None if it does not run, or names no version."""
    try:
        said = subprocess.check_output(
            [program, "--version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=PATIENCE
        )
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(rb"\d+(\.\d+)+", said)
    return Version(map(int, found[0].split(b"."))) if found else None
