"""Checking a websocket address that a user gave."""

from urllib.parse import SplitResult, urlsplit

from threadhost.errors import HostError


def websocket_url(url: str, source: str) -> SplitResult:
    """The error does not quote the address, in case it holds a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("ws", "wss") and (parts.hostname or "").encode("idna") and parts.port != 0:
            if parts.username is None:
                return parts._replace(fragment="")
            raise HostError("badConfig", f"{source} must not hold a user name or a password")
    except ValueError:
        pass
    raise HostError("badConfig", f"{source} must be an address like ws://HOST:PORT or wss://HOST:PORT")
