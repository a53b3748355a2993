"""The address and the TLS of a listening socket."""

import asyncio
import ipaddress
import logging
import socket
import ssl

from threadhost.errors import HostError
from threadhost.remote.settings import Binding

log = logging.getLogger(__name__)


async def checked_address(settings: Binding) -> str:
    """The name is resolved once, so the address that was checked is the one that is bound."""
    found = await asyncio.get_running_loop().getaddrinfo(settings.host, None, type=socket.SOCK_STREAM)
    address = str(min(found)[4][0])
    if not ipaddress.ip_address(address).is_loopback and not settings.tls_cert:
        if not settings.allow_plaintext:
            raise HostError(
                "refused",
                f"{settings.host} is beyond loopback, where the token and all text could be read on the way. "
                "Give --tls-cert and --tls-key, or --allow-plaintext if the network is private.",
            )
        log.warning("Listening on %s without TLS, as --allow-plaintext asks", address)
    return address


def server_tls(settings: Binding) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        # With no password given, OpenSSL would stop the host to ask for one.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise HostError("badConfig", f"Cannot use {settings.tls_cert} and its unencrypted key: {error}") from None
    return context


def url_of(scheme: str, address: str, port: int) -> str:
    return f"{scheme}://{f'[{address}]' if ':' in address else address}:{port}"
