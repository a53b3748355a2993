"""The web client's server, as a browser meets it."""

import http.client
import itertools
import json
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

from websockets.sync.client import connect

from support.host import Host
from support.peer import Json
from support.waiting import PATIENCE
from threadhost import __version__, paths
from threadhost.rpc.framing import HeaderFramer


class Site:
    """`url` is where requests go, and `origin` is what they claim."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.tls: ssl.SSLContext | None = None
        self.url = self.origin = self.turn_on(port=0)["url"]

    def command(self, action: str, env: Json | None = None, **options: Any) -> Json:
        """What `threadhost web` asks of the host, without its building of the page."""
        self.host.expect_client()
        hello = {"face": "web", "version": __version__, "cwd": str(self.host.workspace), "env": env or self.host.env}
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(self.host.home / paths.SOCKET_NAME))
            link.sendall(json.dumps(hello | {"options": {"action": action, **options}}).encode() + b"\n")
            reply = json.loads(link.makefile().readline())
        return reply.get("result", reply)

    def turn_on(self, env: Json | None = None, **changes: Any) -> Json:
        return self.command("on", env, changes=changes)

    def fetch(self, path: str, body: Any = None, **headers: str | None) -> http.client.HTTPResponse:
        """A POST if there is a body. A header of None is left out."""
        address = urlsplit(self.url).netloc
        link = (
            http.client.HTTPSConnection(address, timeout=PATIENCE, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(address, timeout=PATIENCE)
        )
        sent = {name: it for name, it in ({"Origin": self.origin, "Connection": "close"} | headers).items() if it}
        link.request("GET" if body is None else "POST", path, body if body is None else json.dumps(body), sent)
        return link.getresponse()

    def pair(self, name: str = "Phone") -> "Browser":
        reply = self.fetch("/pair", {"code": self.turn_on()["code"], "name": name})
        assert reply.status == 200, reply.read()
        return Browser(self, json.load(reply)["id"], reply.getheader("Set-Cookie"))


class Browser:
    """A paired device."""

    def __init__(self, site: Site, device_id: str, set_cookie: str) -> None:
        self.site, self.id, self.set_cookie = site, device_id, set_cookie
        self.cookie = set_cookie.partition(";")[0]
        self._ids = itertools.count(1)

    def post(self, path: str, **body: Any) -> http.client.HTTPResponse:
        return self.site.fetch(path, body, Cookie=self.cookie)

    def open(self, origin: str | None = "", **hello: Any) -> "Browser":
        url, origin = f"{self.site.url.replace('http', 'ws')}/lsp", self.site.origin if origin == "" else origin
        headers = {"Cookie": self.cookie}
        self.link = connect(url, origin=origin, additional_headers=headers, proxy=None, ssl=self.site.tls).__enter__()
        assert "result" in self.request("initialize", hello)
        return self

    def send(self, **message: Any) -> None:
        self.link.send(HeaderFramer.frame(json.dumps({"jsonrpc": "2.0", **message}).encode()))

    def receive(self) -> Json:
        return json.loads(self.link.recv(PATIENCE).partition(b"\r\n\r\n")[2])

    def request(self, method: str, params: Any) -> Json:
        self.send(id=(request_id := next(self._ids)), method=method, params=params)
        return next(message for message in iter(self.receive, None) if message.get("id") == request_id)

    def call(self, method: str, **params: Any) -> Any:
        reply = self.request(f"threadhost/{method}", params)
        assert "error" not in reply, reply
        return reply["result"]

    def refusal(self, method: str, **params: Any) -> str:
        return self.request(f"threadhost/{method}", params)["error"]["message"]
