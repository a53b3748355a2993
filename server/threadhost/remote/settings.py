"""What `threadhost serve --listen` asks of the host."""

from attrs import field, frozen


@frozen(kw_only=True)
class ListenSettings:
    token: str = field(repr=False)
    host: str
    port: int
    origins: list[str] = field(factory=list)
    tls_cert: str | None = None
    tls_key: str | None = None
    allow_plaintext: bool = False
