"""The [sync] table. docs/helix.md describes each key."""

from attrs import frozen


@frozen(kw_only=True)
class SyncConfig:
    url: str | None = None
    session_id: str | None = None
    token_file: str | None = None
    folder: str | None = None
    ca_file: str | None = None
    skip_tls_verify: bool | None = None
    questions: bool | None = None
