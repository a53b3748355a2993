"""The [sync] table."""

from attrs import frozen


@frozen(kw_only=True)
class SyncConfig:
    url: str | None = None
