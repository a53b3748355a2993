"""The host's process. Neither command starts one."""

import contextlib
import json
import sys

import click

from threadhost import paths
from threadhost.cli import far_host
from threadhost.cli.client import Client
from threadhost.cli.lookup import json_option
from threadhost.cli.output import FAILED, Failure, ago, dim, one_line, say, say_json
from threadhost.platform.connect import PATIENCE, NoHost, connect_to_host


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the host runs, and what it is doing. Exit status 1 if it does not."""
    try:
        reply = Client().call("host/status") if far_host.url() else connect_to_host("status", start=False).reply
        facts = reply["status"]
    except NoHost:
        if as_json:
            say_json({"pid": None, "home": paths.state_dir(), "log": paths.log_file()})
        else:
            say(f"No host is running. Any command that needs one starts it.\n{dim('log')} {paths.log_file()}")
        sys.exit(FAILED)
    if as_json:
        say_json(facts)
        return
    say(f"The host is running, and started {ago(facts.pop('startedAt'))}.")
    width = max(map(len, facts))
    for name, value in facts.items():
        say(f"{dim(name.ljust(width))}  {one_line(_plainly(value), 1000)}")


@click.command()
def stop() -> None:
    """Stop the host and its agents. Running turns are interrupted."""
    try:
        connection = connect_to_host("stop", start=False).socket
    except NoHost:
        say("No host is running.")
        return
    connection.settimeout(PATIENCE)
    try:
        with contextlib.suppress(ConnectionError):
            while connection.recv(4096):
                pass
    except TimeoutError:
        raise Failure(f"The host has not stopped after {PATIENCE:.0f} s. See {paths.log_file()}.") from None
    say("The host has stopped.")


def _plainly(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plainly(part)}" for name, part in value.items() if part is not None)
    if isinstance(value, list):
        return "; ".join(map(_plainly, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value)
