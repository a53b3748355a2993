"""Tokens in files. No message here quotes one."""

import contextlib
import os
import re
import secrets
from pathlib import Path

from threadhost.errors import HostError

MIN_LENGTH = 16
_MAX_LENGTH = 8192


def checked(token: str, source: str) -> str:
    token = token.strip()
    if not re.fullmatch(rf"[!-~]{{1,{_MAX_LENGTH}}}", token):
        raise HostError("badConfig", f"{source} must hold one token: printable ASCII, with no spaces")
    return token


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return checked(file.read(2 * _MAX_LENGTH), path)
    except OSError as error:
        raise HostError("badConfig", f"Cannot read the token in {path}: {error.strerror}") from None


def read_or_generate(path: str) -> str:
    """The listener's token. It is kept, so that clients outlive a restart."""
    try:
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError), open(path, "x", opener=_private) as file:
            file.write(secrets.token_urlsafe(32) + "\n")
    except OSError as error:
        raise HostError("badConfig", f"Cannot write a token to {path}: {error.strerror}") from None
    if len(token := read(path)) < MIN_LENGTH:
        raise HostError(
            "badConfig", f"The token in {path} is under {MIN_LENGTH} characters. Delete it to get a new one."
        )
    return token


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
