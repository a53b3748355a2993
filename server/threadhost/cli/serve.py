"""`threadhost serve`."""

import contextlib
import os
import re
from typing import TYPE_CHECKING, Any

import click

from threadhost import paths
from threadhost.cli.output import Failure, inert, note

if TYPE_CHECKING:
    from threadhost.frontends.helix.settings import SyncSettings
    from threadhost.remote.settings import ListenSettings

DEFAULT_PORT = 7419
TOKEN_FILE = "listen.token"
_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)


def _address(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[str, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"(?:(?:\[([^]]+)\]|([^:]*)):)?([0-9]{1,5})", value)
    if not found or int(found[3]) > 65535:
        raise click.BadParameter("give PORT, HOST:PORT or [IPv6]:PORT")
    return found[1] or found[2] or "127.0.0.1", int(found[3])


@click.command()
@click.option("--helix", is_flag=True, help="Be a Helix sandbox's agent, set up from Helix's own settings.")
@click.option("--approve", type=click.Choice(["all", "reads", "none"]), help="What Helix's turns may do unasked.")
@click.option("--sync-url", metavar="URL", help="The orchestrator's ws:// or wss:// address.")
@click.option("--sync-session-id", metavar="ID", help="The orchestrator's name for this session.")
@click.option("--sync-token-file", type=_FILE, help="A file with the orchestrator's token.")
@click.option("--sync-folder", type=click.Path(exists=True, file_okay=False), help="The folder to bridge.")
@click.option("--sync-ca-file", type=_FILE, help="Also trust the certificate authorities in this PEM file.")
@click.option("--sync-skip-tls-verify", is_flag=True, default=None, help="Trust any certificate.")
@click.option(
    "--listen",
    metavar="[[HOST:]PORT]",
    is_flag=False,
    flag_value=str(DEFAULT_PORT),
    callback=_address,
    help=f"Accept editors over websockets, by default on 127.0.0.1:{DEFAULT_PORT}.",
)
@click.option("--token-file", type=click.Path(dir_okay=False), help="The listener's token; generated if missing.")
@click.option("--tls-cert", type=_FILE, help="The listener's certificate chain, as PEM.")
@click.option("--tls-key", type=_FILE, help="Its key, if that is a separate file.")
@click.option("--allow-plaintext", is_flag=True, help="Listen beyond loopback without TLS.")
@click.option("--allow-origin", metavar="ORIGIN", multiple=True, help="Accept pages from this origin. Repeatable.")
def serve(helix: bool, approve: Any, listen: tuple[str, int] | None, **flags: Any) -> None:
    """Run the host in the foreground, with a link to Helix or a listener.

    In a Helix sandbox give --helix. The address and token come from Helix's variables.
    """
    from threadhost.config import load_config
    from threadhost.config.sync import SyncConfig
    from threadhost.errors import HostError
    from threadhost.frontends.helix.settings import resolve
    from threadhost.host import foreground
    from threadhost.host.serve_request import ServeRequest

    sync_flags = {name.removeprefix("sync_"): flags.pop(name) for name in list(flags) if name.startswith("sync_")}
    if listen is None and (stray := next((name for name, value in flags.items() if value), None)):
        raise click.UsageError(f"--{stray.replace('_', '-')} needs --listen")
    if flags["tls_key"] and not flags["tls_cert"]:
        raise click.UsageError("--tls-key needs --tls-cert")
    try:
        sync = resolve(SyncConfig(**sync_flags), os.environ, load_config().sync)
        if helix:
            sync, approve = _in_sandbox(sync), approve or "all"
        listener = _listener(listen, flags) if listen else None
        foreground.run(ServeRequest(sync=sync, listen=listener, approve=approve), _tell)
    except HostError as problem:
        raise Failure(problem.message) from None


def _in_sandbox(sync: "SyncSettings | None") -> "SyncSettings":
    from attrs import evolve

    from threadhost.frontends.helix.volume import keep_state_in

    if sync is None:
        raise Failure("--helix needs Helix's address: set ZED_EXTERNAL_SYNC_ENABLED and ZED_HELIX_URL, or --sync-url")
    keep_state_in(sync.folder)
    return evolve(sync, zed_settings=os.path.expanduser("~/.config/zed/settings.json"))


def _listener(address: tuple[str, int], flags: dict[str, Any]) -> "ListenSettings":
    from threadhost.remote import tokens
    from threadhost.remote.settings import ListenSettings

    token_file = os.path.abspath(flags["token_file"] or os.path.join(paths.state_dir(), TOKEN_FILE))
    token = tokens.read_or_generate(token_file)
    _tell(f"The listener's token is in {token_file}")
    return ListenSettings(
        host=address[0],
        port=address[1],
        token=token,
        origins=list(flags["allow_origin"]),
        tls_cert=flags["tls_cert"],
        tls_key=flags["tls_key"],
        allow_plaintext=flags["allow_plaintext"],
    )


def _tell(text: str) -> None:
    with contextlib.suppress(OSError):  # whoever read our stderr may have gone, and the host goes on
        note(f"threadhost: {inert(text)}")
