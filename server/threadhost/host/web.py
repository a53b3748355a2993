"""Turning the web client on and off, and the other requests of `threadhost web`."""

import asyncio
import contextlib
import importlib
import logging
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING, Literal

import anyio
from attrs import evolve, field, frozen

from threadhost import __version__
from threadhost.api import Api
from threadhost.codec import WIRE
from threadhost.errors import HostError, as_host_error
from threadhost.frontends.hello import Hello
from threadhost.frontends.lsp import connection as lsp
from threadhost.frontends.web.saved import Saved
from threadhost.frontends.web.settings import WebSettings, public_origin
from threadhost.jsonvalues import Json
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks, fail, open_tasks

if TYPE_CHECKING:
    from threadhost.frontends.web.site import Site

log = logging.getLogger(__name__)

_FROM_TERMINAL = (
    "Agents that a device starts get the environment, and so the keys, of the terminal that last ran "
    "`threadhost web`. That lasts until the host restarts; from then on they get the host's own."
)
_FROM_HOST = (
    "The host has restarted, so agents that a device starts get the host's own environment: that of the command or "
    "editor that started it. If a key is missing, run `threadhost web` in a terminal that has it."
)


@frozen(kw_only=True)
class WebRequest:
    """`changes` holds the fields of the settings that were given as flags. The others stay as they were."""

    action: Literal["on", "off", "devices", "revoke"]
    changes: Json = field(factory=dict)
    device_id: str = ""


@frozen
class _Running:
    site: "Site"
    settings: WebSettings
    stop: asyncio.Event
    stopped: asyncio.Event


class WebSwitch:
    """The web client's state in this host. The terminal's environment is kept in memory only."""

    def __init__(self, api: Api, tasks: Tasks) -> None:
        self._api = api
        self._tasks = tasks
        self._lock = anyio.Lock()
        self._saved: Saved | None = None
        self._running: _Running | None = None
        self._env: Mapping[str, str] | None = None
        self._problem: str | None = None
        api.status["web"] = self._status

    async def resume(self) -> None:
        """Serve again what the last host served. A failure must not keep the host from starting."""
        try:
            if (saved := self._load()).on and saved.settings:
                await self._start(saved.settings)
        except Exception as error:
            self._problem = f"The web client is not being served. {as_host_error(error).message}"
            self._api.warnings.append(self._problem)

    async def answer(self, hello: Hello) -> Json:
        try:
            request = WIRE.load(hello.options, WebRequest)
            async with self._lock:
                saved = self._load()
                if request.action == "on":
                    return {"result": await self._turn_on(saved, request.changes, hello)}
                if request.action == "revoke":
                    return {"result": {"device": saved.revoke(request.device_id).shown()}}
                if request.action == "off":
                    saved.turn(False, saved.settings)
                    await self._stop()
                return {"result": {"devices": [device.shown() for device in saved.devices]}}
        except Exception as error:
            return {"error": as_host_error(error).message}

    async def _turn_on(self, saved: Saved, changes: Json, hello: Hello) -> Json:
        before = self._running and self._running.settings
        wanted = WIRE.load(
            {"folder": hello.cwd} | (WIRE.dump(saved.settings) if saved.settings else {}) | changes, WebSettings
        )
        wanted = evolve(wanted, url=public_origin(wanted.url) if wanted.url else None)
        if before and wanted.port == 0:
            wanted = evolve(wanted, port=before.port)
        is_new_environment, self._env = hello.env != self._env, hello.env
        if wanted != before or wanted.tls_cert:  # a certificate may have been renewed
            await self._stop()
            try:
                await self._start(wanted)
            except HostError:
                if before:
                    await self._start(before)
                raise
        assert self._running
        site = self._running.site
        site.folder = hello.cwd
        self._running = evolve(self._running, settings=evolve(self._running.settings, folder=hello.cwd))
        saved.turn(True, self._running.settings)
        if is_new_environment:
            site.hang_up()  # they come back at once, with it
        code, url = site.pairing.new_code(), site.origins[0]
        return {"url": url, "code": code, "link": f"{url}/#pair={code}", "environment": self._describe_environment()}

    async def _start(self, settings: WebSettings) -> None:
        # The HTTP server and the push library would add a third to an idle host, and take a while to load.
        await anyio.to_thread.run_sync(importlib.import_module, "threadhost.frontends.web.server")
        from threadhost.frontends.web.server import serving

        started: asyncio.Future[_Running] = asyncio.get_running_loop().create_future()
        stop, stopped = asyncio.Event(), asyncio.Event()

        async def serve() -> None:
            try:
                async with serving(settings, self._api, self._load(), self._lsp, self._describe_environment) as up:
                    started.set_result(_Running(*up, stop, stopped))
                    await stop.wait()
            except Exception as error:
                fail(started, as_host_error(error))
            finally:
                stopped.set()

        self._tasks.start(serve())
        self._running = await started
        self._forget_problem()
        log.info("Serving the web client at %s", self._running.site.origins[0])

    async def _stop(self) -> None:
        self._forget_problem()
        if running := self._running:
            self._running = None
            running.stop.set()
            await running.stopped.wait()

    async def _lsp(self, stream: BufferedStream) -> None:
        if self._running:
            hello = Hello(face="web", version=__version__, cwd=self._running.site.folder, env=self._env)
            await lsp.serve(stream, hello, self._api)

    def _load(self) -> Saved:
        self._saved = self._saved or Saved(self._api.state_dir)
        return self._saved

    def _forget_problem(self) -> None:
        if self._problem:
            self._api.warnings.remove(self._problem)
        self._problem = None

    def _describe_environment(self) -> str:
        return _FROM_TERMINAL if self._env else _FROM_HOST

    def _status(self) -> Json | None:
        if not self._running:
            return None
        site = self._running.site
        status = {
            "url": site.origins[0],
            "devices": len(site.saved.devices),
            "environment": "terminal" if self._env else "host",
        }
        return status | ({"pushProblem": site.pusher.last_problem} if site.pusher.last_problem else {})


@contextlib.asynccontextmanager
async def open_web(api: Api) -> AsyncIterator[WebSwitch]:
    async with open_tasks() as tasks:
        await (switch := WebSwitch(api, tasks)).resume()
        yield switch
