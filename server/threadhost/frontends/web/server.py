"""The web client's listening socket."""

import contextlib
import ipaddress
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from aiohttp import web
from attrs import evolve

from threadhost.api import Api
from threadhost.errors import HostError
from threadhost.frontends.web.files import read_files
from threadhost.frontends.web.push import Pusher
from threadhost.frontends.web.saved import Saved
from threadhost.frontends.web.settings import WebSettings
from threadhost.frontends.web.site import Site
from threadhost.remote.binding import checked_address, server_tls, url_of
from threadhost.remote.settings import Binding
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import open_tasks


class _OnlyOurFaults(logging.Filter):
    """The library quotes a request that it cannot parse, and that may hold a cookie."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not (record.exc_info and type(record.exc_info[1]).__module__.startswith("aiohttp"))


logging.getLogger("aiohttp.server").addFilter(_OnlyOurFaults())


@contextlib.asynccontextmanager
async def serving(
    settings: WebSettings,
    api: Api,
    saved: Saved,
    lsp: Callable[[BufferedStream], Awaitable[None]],
    describe_environment: Callable[[], str],
) -> AsyncIterator[tuple[Site, WebSettings]]:
    """Yields once it accepts connections, with the settings that name the port that it got."""
    files, pusher = await anyio.to_thread.run_sync(lambda: (read_files(), Pusher(api.state_dir, saved)))
    tls = server_tls(settings)
    with await _bind(settings) as listener:
        address, port = listener.getsockname()[:2]
        async with open_tasks() as tasks:
            site = Site(
                api=api,
                saved=saved,
                pusher=pusher,
                tasks=tasks,
                origins=_origins(settings, address, port),
                cookie=f"threadhost-{port}",  # cookies know no ports, and two hosts may share a name
                folder=settings.folder,
                lsp=lsp,
                describe_environment=describe_environment,
            )
            runner = web.AppRunner(site.application(files), access_log=None, shutdown_timeout=1)
            await runner.setup()
            saved.on_revoked.append(site.hang_up)
            try:
                await web.SockSite(runner, listener, ssl_context=tls).start()
                with api.overview.notifying(site):
                    yield site, evolve(settings, port=port)
            finally:
                saved.on_revoked.remove(site.hang_up)
                site.hang_up()
                with anyio.CancelScope(shield=True):
                    await runner.cleanup()


async def _bind(binding: Binding) -> socket.socket:
    try:
        address = await checked_address(binding)
        return socket.create_server(
            (address, binding.port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except (OSError, UnicodeError) as error:
        reason = f"Cannot listen on {binding.host}:{binding.port}: {error}"
        raise HostError("refused", f"{reason}. Choose another with `threadhost web --port`.") from None


def _origins(settings: WebSettings, address: str, port: int) -> list[str]:
    bound = ipaddress.ip_address(address)
    if not bound.is_loopback and not settings.url:
        raise HostError("badConfig", f"{settings.host} is beyond loopback. Give --url, the address that devices use.")
    names = ["127.0.0.1" if bound.is_unspecified else address, "localhost"]
    own = [url_of("https" if settings.tls_cert else "http", name, port) for name in names]
    # A proxy may pass its own target as `Host`, so these count beside the public address.
    return [
        *([settings.url] if settings.url else []),
        *(url.removesuffix(":443" if settings.tls_cert else ":80") for url in own),
    ]
