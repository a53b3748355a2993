"""Where the web client is served."""

from urllib.parse import urlsplit

from attrs import frozen

from threadhost.errors import HostError
from threadhost.remote.settings import Binding

DEFAULT_PORT = 7462


@frozen(kw_only=True)
class WebSettings(Binding):
    """`url` is the origin that a phone uses. `folder` is where `threadhost web` ran, which counts as a project."""

    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    url: str | None = None
    folder: str


def is_local(name: str) -> bool:
    """Whether browsers keep this host name on the machine that they run on."""
    return name in ("localhost", "127.0.0.1", "::1") or name.endswith(".localhost")


def public_origin(url: str) -> str:
    """The address as a browser writes it in `Origin`."""
    try:
        parts = urlsplit(url.strip())
        name, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        name = ""
    if not name or parts.username is not None or parts.path.strip("/") or parts.query or parts.fragment:
        raise HostError("badConfig", "--url must be an address like https://NAME or https://NAME:PORT, with no path.")
    if parts.scheme != "https" and (parts.scheme != "http" or not is_local(name)):
        raise HostError("badConfig", "--url must begin with https://, since a device's credential travels over it.")
    is_default = port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{f'[{name}]' if ':' in name else name}{'' if is_default else f':{port}'}"
