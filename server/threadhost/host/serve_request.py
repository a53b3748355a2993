"""What `threadhost serve` asks of a host. It holds tokens, so it is never stored or logged."""

from attrs import frozen

from threadhost.frontends.helix.settings import SyncSettings
from threadhost.model.thread import Approve
from threadhost.remote.settings import ListenSettings


@frozen(kw_only=True)
class ServeRequest:
    sync: SyncSettings | None = None
    listen: ListenSettings | None = None
    approve: Approve | None = None
