"""The web client: turning it on, pairing a device, and revoking one."""

import io
import os
import sys
from typing import Any
from urllib.parse import urlsplit

import click
import segno

from threadhost.cli.lookup import json_option
from threadhost.cli.output import (
    Failure,
    Json,
    ago,
    bold,
    count,
    dim,
    is_terminal,
    one_line,
    passing_note,
    say,
    say_json,
    table,
    write,
)
from threadhost.cli.setup.building import WEB, NotBuilt, build_web
from threadhost.cli.setup.installation import Installation
from threadhost.frontends.web.pairing import CODE_SECONDS
from threadhost.frontends.web.settings import DEFAULT_PORT, is_local
from threadhost.platform.connect import connect_to_host

_FILE = click.Path(exists=True, dir_okay=False)


@click.group(invoke_without_command=True)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help=f"The port ({DEFAULT_PORT}). 0 takes a free one."
)
@click.option("--url", metavar="URL", help="The https address that a phone uses, as from a proxy. '' removes it.")
@click.option("--address", metavar="HOST", help="Listen there (127.0.0.1). Beyond loopback, this needs --url and TLS.")
@click.option("--tls-cert", type=_FILE, metavar="FILE", help="Serve HTTPS with this certificate.")
@click.option("--tls-key", type=_FILE, metavar="FILE", help="The certificate's key.")
@click.option("--allow-plaintext", is_flag=True, help="Listen beyond loopback with no TLS, for a proxy that adds it.")
@json_option
@click.pass_context
def web(
    ctx: click.Context,
    port: int | None,
    url: str | None,
    address: str | None,
    tls_cert: str | None,
    tls_key: str | None,
    allow_plaintext: bool,
    as_json: bool,
) -> None:
    """Reach your threads from a phone or a browser.

    This turns the web client on, and prints a code that pairs one device. It stays on, with these options, until
    `threadhost web off`. The last four options are set together: giving any of them resets the others.
    """
    if ctx.invoked_subcommand:
        return
    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key goes with --tls-cert.")
    changes: Json = {name: value for name, value in (("port", port), ("url", url)) if value is not None}
    if address or tls_cert or allow_plaintext:
        cert, key = (file and os.path.abspath(file) for file in (tls_cert, tls_key))
        changes |= {"host": address or "127.0.0.1", "tlsCert": cert, "tlsKey": key, "allowPlaintext": allow_plaintext}
    _require_client()
    result = _ask("on", changes=changes)
    if as_json:
        say_json(result)
        return
    if is_terminal(sys.stdout):
        write(sys.stdout, _qr_code(result["link"]))
    say(f"Open {bold(result['link'])}\nor open {result['url']} and enter the code {bold(result['code'])}.")
    say(f"The code pairs one device, within {CODE_SECONDS // 60} minutes. That device can then run anything as you.")
    if is_local(urlsplit(result["url"]).hostname or ""):
        say("This address works only on this machine. For a phone, put an https proxy in front, and give --url.")
    say(dim(result["environment"]))


@web.command()
@json_option
def devices(as_json: bool) -> None:
    """List the paired devices."""
    result = _ask("devices")
    rows = [
        [it["id"], ago(it["pairedAt"]), ago(it["seenAt"]), "on" if it["hasPush"] else "off", one_line(it["name"])]
        for it in result["devices"]
    ]
    if as_json:
        say_json(result)
    else:
        say("\n".join(table(["ID", "PAIRED", "SEEN", "PUSH", "NAME"], rows)) if rows else "No device is paired.")


@web.command()
@click.argument("device_id", metavar="ID")
def revoke(device_id: str) -> None:
    """Shut a device out, at once. Its pushes end too."""
    say(f"Revoked {one_line(_ask('revoke', deviceId=device_id)['device']['name'])}.")


@web.command()
def off() -> None:
    """Stop serving the web client, and pushing."""
    paired = len(_ask("off")["devices"])
    say("The web client is off." + (f" It remembers its address and {count(paired, 'device')}." if paired else ""))


def _ask(action: str, **more: Any) -> Json:
    connection = connect_to_host("web", options={"action": action, **more})
    connection.socket.close()
    result: Json = connection.reply["result"]
    return result


def _require_client() -> None:
    """A package brings the built client. In a checkout it is built here, if it is missing or older than its sources."""
    own = Installation.current()
    built = own.extensions / WEB / "app.js"
    if not own.checkout:
        if not built.exists():
            raise Failure(f"This install has no web client. {own.why_missing(WEB)} Install it again with Node.js 22.")
        return
    sources = [file for part in ("web/src", "web/public", "shared/src") for file in (own.extensions / part).rglob("*")]
    edited = max(file.stat().st_mtime for file in sources if file.is_file() and ".generated." not in file.name)
    try:
        if not built.exists() or built.stat().st_mtime < edited:
            with passing_note("Building the web client"):
                build_web(own.checkout, built.parent)
    except NotBuilt as reason:
        raise Failure(f"The web client could not be built. {reason}") from None


def _qr_code(link: str) -> str:
    """White on black whatever the terminal's colours are, since some cameras cannot read the reverse."""
    segno.make(link, micro=False).terminal(text := io.StringIO(), compact=True, border=2)
    return "".join(f"\x1b[97;40m{line}\x1b[0m\n" for line in text.getvalue().splitlines())
