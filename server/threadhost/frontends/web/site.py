"""The web client's routes, and who may use them."""

import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

import anyio
from aiohttp import web
from aiohttp.typedefs import Handler
from attrs import define, evolve, field, frozen

from threadhost import jsontext
from threadhost.api import Api
from threadhost.codec import WIRE
from threadhost.errors import HostError
from threadhost.frontends.web import allowed, push
from threadhost.frontends.web.connection import carry
from threadhost.frontends.web.files import File
from threadhost.frontends.web.pairing import Pairing
from threadhost.frontends.web.saved import Device, Saved, Subscription
from threadhost.jsonvalues import Json
from threadhost.rpc.framing import MAX_HEADER, MAX_MESSAGE
from threadhost.rpc.stream import BufferedStream
from threadhost.tasks import Tasks

log = logging.getLogger(__name__)
T = TypeVar("T")

COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers keep one; each visit renews it
SEEN_EVERY_SECONDS = 600
LARGEST_BODY = 16 * 1024
LONGEST_NAME = 60
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; media-src data:; connect-src 'self'; worker-src 'self'; manifest-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Server": "threadhost",
}


@frozen(kw_only=True)
class _PairRequest:
    code: str = field(repr=False)
    name: str = ""


@frozen(kw_only=True)
class _PushRequest:
    subscription: Subscription | None = None


@define(kw_only=True)
class Site:
    """`origins` are those that the page may have, the one for links first. `lsp` serves a browser's stream."""

    api: Api
    saved: Saved
    pusher: push.Pusher
    tasks: Tasks
    origins: list[str]
    cookie: str
    folder: str
    lsp: Callable[[BufferedStream], Awaitable[None]]
    describe_environment: Callable[[], str]
    pairing: Pairing = field(factory=Pairing)
    _links: dict[anyio.CancelScope, str] = field(factory=dict, init=False)  # to their devices' ids

    def application(self, files: dict[str, File]) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_BODY)
        app.on_response_prepare.append(_add_headers)
        app.add_routes([web.get(path, file.serve) for path, file in files.items()])
        posts = {
            "/pair": self._pair,
            "/session": self._session,
            "/unpair": self._unpair,
            "/push": self._set_push,
            "/push/test": self._test_push,
        }
        app.add_routes([web.get("/lsp", self._connect), *(web.post(path, it) for path, it in posts.items())])
        return app

    def hang_up(self, device_id: str | None = None) -> None:
        """End that device's connections, or everyone's."""
        for scope, owner in self._links.items():
            if device_id in (None, owner):
                scope.cancel()

    def link_to(self, thread_id: str) -> str:
        return f"{self.origins[0]}/#/thread/{thread_id}"

    def push(self, notification: Json) -> None:
        for device in self.saved.devices:
            if device.push:
                self.tasks.start(self.pusher.send(device, push.message_for(notification), self.origins[0]))

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """`Host` keeps out a name that was pointed at this machine, and `Origin` another site's page."""
        if request.headers.get("Host", "").lower() not in (urlsplit(origin).netloc for origin in self.origins):
            raise web.HTTPForbidden(text="threadhost is not served under this name. Give it to `threadhost web --url`.")
        origin = request.headers.get("Origin")
        only_reads = request.method in ("GET", "HEAD") and request.path != "/lsp"
        if origin not in self.origins and not (origin is None and only_reads):
            raise web.HTTPForbidden(text="This page's address is not the one that `threadhost web --url` was given.")
        try:
            return await handler(request)
        except HostError as problem:
            return web.Response(status=400 if problem.code == "invalidParams" else 403, text=problem.message)

    def _device(self, request: web.Request) -> Device:
        if not (device := self.saved.holder_of(request.cookies.get(self.cookie, ""))):
            raise web.HTTPUnauthorized(text="This device is not paired.")
        return device

    def _with_cookie(self, request: web.Request, reply: Json, credential: str) -> web.Response:
        response = web.json_response(reply)
        secure = request.headers["Origin"].startswith("https:")
        age = COOKIE_SECONDS if credential else 0
        response.set_cookie(self.cookie, credential, max_age=age, httponly=True, samesite="Strict", secure=secure)
        return response

    async def _pair(self, request: web.Request) -> web.Response:
        asked = await _body(request, _PairRequest)
        name = " ".join("".join(it if it.isprintable() else " " for it in asked.name).split()) or "Browser"
        if len(name) > LONGEST_NAME:
            raise HostError("invalidParams", f"A device's name can have at most {LONGEST_NAME} characters.")
        self.pairing.spend(asked.code)
        credential = self.saved.pair(name)
        log.info("Paired device %s", self.saved.devices[-1].id)
        return self._with_cookie(request, self.saved.devices[-1].shown(), credential)

    async def _session(self, request: web.Request) -> web.Response:
        device, now = self._device(request), round(time.time())
        if now - device.seen_at > SEEN_EVERY_SECONDS:
            with contextlib.suppress(HostError):  # a full disk must not lock the user out
                self.saved.update(device.id, lambda it: evolve(it, seen_at=now))
        reply = device.shown() | {"pushKey": self.pusher.public_key, "environment": self.describe_environment()}
        return self._with_cookie(request, reply, request.cookies[self.cookie])

    async def _unpair(self, request: web.Request) -> web.Response:
        self.saved.revoke(self._device(request).id)
        return self._with_cookie(request, {}, "")

    async def _set_push(self, request: web.Request) -> web.Response:
        device = self._device(request)
        if subscription := (await _body(request, _PushRequest)).subscription:
            push.check(subscription)
        self.saved.update(device.id, lambda it: evolve(it, push=subscription))
        return web.json_response({})

    async def _test_push(self, request: web.Request) -> web.Response:
        message = {"title": "threadhost", "body": "Notifications work."}
        if problem := await self.pusher.send(self._device(request), message, self.origins[0]):
            raise HostError("refused", problem)
        return web.json_response({})

    async def _connect(self, request: web.Request) -> web.WebSocketResponse:
        device = self._device(request)
        link = web.WebSocketResponse(compress=False, max_msg_size=MAX_MESSAGE + MAX_HEADER, timeout=2)
        check = partial(allowed.checked, api=self.api, device_name=device.name, folder=self.folder)
        # Listed before the first wait, so that no revoke is missed.
        with anyio.CancelScope() as scope:
            self._links[scope] = device.id
            try:
                await link.prepare(request)
                await carry(link, check, self.lsp)
            finally:
                del self._links[scope]
        if scope.cancel_called and request.transport:
            request.transport.abort()  # a polite close would wait for a phone that is asleep
        return link


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")


async def _body(request: web.Request, kind: type[T]) -> T:
    try:
        return WIRE.load(jsontext.loads(await request.read()), kind)
    except ValueError:
        raise HostError("invalidParams", "The body must be JSON.") from None
