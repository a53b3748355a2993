"""The built client's files. They are read once, so that an upgrade on disk cannot mix two builds."""

import gzip
import hashlib
from pathlib import Path

from aiohttp import web

from threadhost import build
from threadhost.errors import HostError

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".ttf": "font/ttf",
    ".webmanifest": "application/manifest+json",
}


class File:
    def __init__(self, path: Path) -> None:
        self._type = _TYPES[path.suffix]
        self._body = path.read_bytes()
        self._compressed = gzip.compress(self._body)
        self._tag = f'W/"{hashlib.sha256(self._body).hexdigest()[:16]}"'

    async def serve(self, request: web.Request) -> web.Response:
        headers = {"ETag": self._tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if request.headers.get("If-None-Match") == self._tag:
            return web.Response(status=304, headers=headers)
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=self._body, content_type=self._type, headers=headers)
        return web.Response(
            body=self._compressed, content_type=self._type, headers=headers | {"Content-Encoding": "gzip"}
        )


def read_files() -> dict[str, File]:
    """By the path of their URL."""
    folder = Path(build.extensions(), "web/dist")
    files = {f"/{path.name}": File(path) for path in folder.glob("*") if path.suffix in _TYPES}
    if "/index.html" not in files:
        raise HostError(
            "refused", "The running host was installed without the web client, which takes Node.js to build."
        )
    return files | {"/": files["/index.html"]}
