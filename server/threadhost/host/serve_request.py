"""What `threadhost serve` asks of a host. It holds tokens, so it is never stored or logged."""

from attrs import frozen

from threadhost.faces.sync.settings import SyncSettings
from threadhost.remote.settings import ListenSettings
from threadhost.threads.model import Approve


@frozen(kw_only=True)
class ServeRequest:
    sync: SyncSettings | None = None
    listen: ListenSettings | None = None
    approve: Approve | None = None
