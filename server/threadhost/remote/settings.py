"""What `threadhost serve --listen` asks of the host."""

from attrs import field, frozen

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7419


@frozen(kw_only=True)
class ListenSettings:
    token: str = field(repr=False)
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    origins: list[str] = field(factory=list)
    tls_cert: str | None = None
    tls_key: str | None = None
    allow_plaintext: bool = False
