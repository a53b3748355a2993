"""Where the host listens beyond its own socket."""

from attrs import field, frozen


@frozen(kw_only=True)
class Binding:
    host: str
    port: int
    tls_cert: str | None = None
    tls_key: str | None = None
    allow_plaintext: bool = False


@frozen(kw_only=True)
class ListenSettings(Binding):
    """What `threadhost serve --listen` asks of the host."""

    token: str = field(repr=False)
    origins: list[str] = field(factory=list)
