"""Where the bridge dials, from flags, then Helix's variables, then the [sync] table."""

import os
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from attrs import asdict, evolve, field, frozen

from threadhost import paths
from threadhost.config.sync import SyncConfig
from threadhost.errors import HostError
from threadhost.remote import tokens
from threadhost.remote.urls import websocket_url

HELIX_PATH = "/api/v1/external-agents/sync"


@frozen(kw_only=True)
class SyncSettings:
    url: str
    folder: str
    token: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    verify: bool = True
    zed_settings: str | None = None
    """The file that Helix writes for Zed, under `--helix`."""

    @property
    def shown_url(self) -> str:
        """Without its query, where another orchestrator might keep a key."""
        return self.url.partition("?")[0]


def resolve(flags: SyncConfig, env: Mapping[str, str], table: SyncConfig) -> SyncSettings | None:
    """None if nothing asks for a bridge."""
    helix = _from_helix(env)
    chosen = _absolute(table, os.path.dirname(paths.config_file()))
    for layer in (helix, _absolute(flags, os.getcwd())):
        chosen = evolve(chosen, **asdict(layer, filter=lambda _, value: value is not None))
    if chosen.url is None:
        if flags != SyncConfig():
            raise HostError("badConfig", "The --sync flags need an address: give --sync-url")
        return None
    url = websocket_url(chosen.url, "The sync address (--sync-url, ZED_HELIX_URL or sync.url)")
    query = dict(parse_qsl(url.query)) | ({"session_id": chosen.session_id} if chosen.session_id else {})
    folder = os.path.realpath(chosen.folder or os.getcwd())
    if not os.path.isdir(folder):
        raise HostError("badConfig", f"The bridge's folder {folder} does not exist")
    return SyncSettings(
        url=url._replace(path=url.path if url.path.strip("/") else HELIX_PATH, query=urlencode(query)).geturl(),
        folder=folder,
        token=_token(flags, env, chosen),
        ca_file=chosen.ca_file,
        verify=not chosen.skip_tls_verify,
    )


def _token(flags: SyncConfig, env: Mapping[str, str], chosen: SyncConfig) -> str | None:
    if env.get("ZED_HELIX_TOKEN") and not flags.token_file:
        return tokens.checked(env["ZED_HELIX_TOKEN"], "ZED_HELIX_TOKEN")
    return tokens.read(chosen.token_file) if chosen.token_file else None


def _from_helix(env: Mapping[str, str]) -> SyncConfig:
    enabled = _switch(env, "ZED_WEBSOCKET_SYNC_ENABLED")
    if enabled is None:
        enabled = _switch(env, "ZED_EXTERNAL_SYNC_ENABLED")
    return SyncConfig(
        url=_helix_url(env) if enabled else None,
        session_id=env.get("HELIX_SESSION_ID") or None,
        folder=env.get("ZED_WORK_DIR") or None,
        skip_tls_verify=_switch(env, "ZED_HELIX_SKIP_TLS_VERIFY"),
    )


def _helix_url(env: Mapping[str, str]) -> str:
    if not (address := env.get("ZED_HELIX_URL")):
        raise HostError("badConfig", "Helix's variables turn sync on, but ZED_HELIX_URL is not set")
    if "://" in address:
        raise HostError("badConfig", "ZED_HELIX_URL must be HOST:PORT, with no scheme; ZED_HELIX_TLS chooses that")
    return f"{'wss' if _switch(env, 'ZED_HELIX_TLS') else 'ws'}://{address}"


def _switch(env: Mapping[str, str], name: str) -> bool | None:
    """A misspelled value is refused: read as false, it could turn TLS off."""
    meanings = {"": None, "true": True, "1": True, "false": False, "0": False}
    try:
        return meanings[env.get(name, "").lower()]
    except KeyError:
        raise HostError("badConfig", f"{name} must be true or false") from None


def _absolute(config: SyncConfig, base: str) -> SyncConfig:
    def absolute(path: str | None) -> str | None:
        return path and os.path.join(base, os.path.expanduser(path))

    return evolve(
        config, token_file=absolute(config.token_file), folder=absolute(config.folder), ca_file=absolute(config.ca_file)
    )
