"""What `threadhost serve` adds to a host, its own or one that was running: the bridge and the listener."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

import anyio
from attrs import evolve

from threadhost import jsontext
from threadhost.api import Api
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.helix.bridge import Bridge
from threadhost.frontends.hello import Hello
from threadhost.host.frontends import FRONTENDS
from threadhost.host.serve_request import ServeRequest
from threadhost.jsonvalues import Json
from threadhost.remote.listener import listening
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import race

log = logging.getLogger(__name__)


async def serve(stream: BufferedStream, hello: Hello, api: Api) -> None:
    """The `serve` frontend. While its connection lasts, it sends lines of `{note}` and at most one `{error}`."""

    async def until_gone() -> None:
        while await stream.read():
            pass

    def send(**line: str) -> None:
        stream.write(jsontext.dumps(line) + b"\n")

    try:
        await race(lambda: provide(hello, api, lambda note: send(note=note)), until_gone)
    except HostError as problem:
        send(error=problem.message)


async def provide(hello: Hello, api: Api, tell: Callable[[str], None]) -> None:
    """Runs until it is cancelled. `hello.options` is a ServeRequest. Helix's turns get the environment of `serve`."""
    request = WIRE.load(hello.options, ServeRequest)

    def report(note: str) -> None:
        log.info("%s", note)
        tell(note)

    async def attach(frontend: str, options: Json, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        remote = evolve(hello, face=frontend, options=options, env=None)
        try:
            with contextlib.closing(BufferedStream(reader, writer)) as stream:
                await FRONTENDS[frontend](stream, remote, api)
        except Exception:
            log.exception("A remote connection failed")

    async with contextlib.AsyncExitStack() as stack:

        def occupy(name: str, read: Callable[[], Any]) -> None:
            if name in api.status:
                raise HostError("refused", f"Another `threadhost serve` has set up {name} on this host already.")
            api.status[name] = read
            stack.callback(api.status.pop, name)

        if request.listen:
            url = None
            occupy("listen", lambda: url)
            url = await stack.enter_async_context(listening(request.listen, attach))
            report(f"Listening on {url}")
        if request.sync:
            bridge = Bridge(request.sync, api, hello.env, request.approve, report)
            occupy("sync", bridge.status)
            await bridge.run()
        await anyio.sleep_forever()
