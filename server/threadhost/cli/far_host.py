"""`--connect`: the options that name a host on another machine, and the link to it."""

import os
import socket
import sys
from typing import Any

import click
from click.core import ParameterSource

from threadhost.cli.output import Json


class _Pair(click.ParamType):  # type: ignore[type-arg]
    """Two names of one folder. The first may be relative, since `.` is the usual one."""

    name = "pair"
    envvar_list_splitter = os.pathsep

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        here, found, there = value.rpartition("=/")
        if not (here and found):
            self.fail("give a folder here and the host's absolute name for it, as in .=/srv/app", param, ctx)
        return f"{os.path.realpath(os.path.expanduser(here))}=/{there}"


_FILE = click.Path(resolve_path=True)
_OPTIONS: dict[str, dict[str, Any]] = {
    "--connect": {"metavar": "URL", "help": "Use the host that listens at this ws:// or wss:// address."},
    "--token-file": {"type": _FILE, "metavar": "FILE", "help": "Its token, in place of $THREADHOST_TOKEN."},
    "--ca-file": {"type": _FILE, "metavar": "FILE", "help": "Also trust the certificate authorities in this file."},
    "--path-map": {"type": _Pair(), "multiple": True, "metavar": "HERE=THERE", "help": "A folder's name there."},
}
# By flag. A process runs one command, and each of its connections goes to the same host.
_given: dict[str, tuple[str, ...]] = {}
_typed: list[str] = []


def add_options(command: click.Command, is_top: bool = False) -> None:
    """The top command lists the options and reads their variables. Those below it take them too."""
    if any("--connect" in param.opts for param in command.params):
        return
    for flag, settings in _OPTIONS.items():
        variable = f"THREADHOST_{flag[2:].upper().replace('-', '_')}" if is_top else None
        option = click.Option(
            [flag], envvar=variable, hidden=not is_top, expose_value=False, callback=_keep, **settings
        )
        command.params.append(option)
    if isinstance(command, click.Group):
        for below in command.commands.values():
            add_options(below)


def _keep(context: click.Context, option: click.Parameter, value: str | tuple[str, ...] | None) -> None:
    if value == "":
        raise click.BadParameter("it is empty")
    if value:
        _given[option.opts[0]] = (value,) if isinstance(value, str) else value
        if context.get_parameter_source(option.name or "") is not ParameterSource.ENVIRONMENT:
            _typed.append(option.opts[0])


def url() -> str | None:
    """None for this machine's host."""
    if _typed and "--connect" not in _given:
        raise click.UsageError(f"{_typed[0]} needs --connect.")
    return _given.get("--connect", [None])[0]


def flags() -> list[str]:
    """Those that send another `threadhost` command to the same host."""
    return [f"{flag}={value}" for flag, values in _given.items() for value in values] if url() else []


def with_advice(error: Json, folder: str | None) -> Json:
    """The host's refusal of a request that named a folder of this machine."""
    if url() and folder and folder in error["message"]:
        advice = "If the host has another name for this folder, give it: --path-map .=/its/name"
        return error | {"message": f"{error['message']}\n{advice}"}
    return error


class Link:
    """A `threadhost lsp --connect` behind a socket.

    A process of its own answers the listener's pings while this one is suspended or waits for a person, and sends
    the last messages after this one has ended.
    """

    def __init__(self) -> None:
        import subprocess

        self.socket, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", "threadhost", "lsp", *flags()]
        with theirs:
            # In a new session, or Ctrl-C would end it before the turn has been cancelled.
            self._relay = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=subprocess.PIPE, start_new_session=True
            )
        self._reason: str | None = None

    def why_it_ended(self) -> str:
        """Call this only once the socket has ended."""
        if self._reason is None:
            said = self._relay.communicate()[1].decode(errors="replace").strip()
            self._reason = said.rpartition("\n")[2].removeprefix("threadhost: ")
        return self._reason or f"The host at {url()} closed the link"
