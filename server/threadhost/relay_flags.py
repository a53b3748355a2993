"""The flags of `threadhost lsp`, `acp` and `mcp`. Standard library only."""

import argparse
from typing import Any


def parse(frontend: str, arguments: list[str]) -> dict[str, Any]:
    """Those that were given, by the names that the frontend's options have."""
    parser = argparse.ArgumentParser(
        prog=f"threadhost {frontend}",
        description=f"Speak {frontend.upper()} on stdio.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    if frontend == "acp":
        parser.add_argument("--agent", help="the agent for new threads")
        parser.add_argument("--login", action="store_true", help="log in to the agent, and exit")
    if frontend == "mcp":
        parser.add_argument("--thread", help="the thread whose editor tools are served")
    else:
        _add_remote_flags(parser)
    # Language clients add these two unasked.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    options = vars(parser.parse_args(arguments))
    if options.get("connect") == "":
        parser.error("--connect needs an address")
    if "connect" in options and "login" in options:
        parser.error("--login works only on the host's own machine")
    if "connect" not in options and options.keys() & {"token_file", "ca_file"}:
        parser.error("--token-file and --ca-file need --connect")
    return {name: value for name, value in options.items() if name not in ("stdio", "clientProcessId")}


def _add_remote_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--path-map",
        dest="pathMap",
        metavar="EDITOR=HOST",
        type=_pair,
        action="append",
        help="a folder as the editor and the host name it; repeatable",
    )
    parser.add_argument("--connect", metavar="URL", help="use the host at this ws:// or wss:// address")
    parser.add_argument("--token-file", metavar="FILE", help="its token, in place of $THREADHOST_TOKEN")
    parser.add_argument("--ca-file", metavar="FILE", help="also trust the certificate authorities in this PEM file")


def _pair(text: str) -> dict[str, str]:
    from threadhost.remote.path_map import PathMap

    # The host's folder starts with a slash, which lets either name hold an equals sign.
    editor, found, rest = text.rpartition("=/")
    if not found:
        raise argparse.ArgumentTypeError("give two absolute folders, as EDITOR=HOST")
    try:
        PathMap([(editor, f"/{rest}")])
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return {"editor": editor, "host": f"/{rest}"}
