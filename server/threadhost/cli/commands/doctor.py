"""What is wrong, and how to mend it."""

import os
import platform
import shutil
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

import click

from threadhost import __version__, paths
from threadhost.acp.catalog import agent_names
from threadhost.cli import wording
from threadhost.cli.client import Client, Refused
from threadhost.cli.lookup import json_option
from threadhost.cli.output import FAILED, Json, ago, count, dim, inert, one_line, passing_note, say, say_json
from threadhost.cli.setup.checks import check_editors, check_programs
from threadhost.config import load_config
from threadhost.errors import HostError
from threadhost.model.rule_advice import rule_faults
from threadhost.platform.connect import ConnectError, connect_to_host

Level = Literal["ok", "warning", "error"]
MARKS = {
    "ok": click.style("✓", fg="green"),
    "warning": click.style("!", fg="yellow"),
    "error": click.style("✗", fg="red"),
}
NAME_WIDTH = 12


class Finding(NamedTuple):
    name: str
    level: Level
    text: str
    agent: Json | None = None  # the result of agent/check


@click.command()
@click.argument("agents", metavar="[AGENT]...", nargs=-1)
@click.option("--notify", is_flag=True, help="Only send a test notification.")
@json_option
def doctor(agents: tuple[str, ...], notify: bool, as_json: bool) -> None:
    """Check the set-up, and start each agent once.

    Exit status 1 if the config, the host, the default agent or an agent named here does not work.
    """
    findings = []
    for finding in [_test_notification()] if notify else _examine(agents):
        findings.append(finding)
        if not as_json:
            text = inert(finding.text).replace("\n", "\n" + " " * (NAME_WIDTH + 3))
            say(f"{MARKS[finding.level]} {one_line(finding.name).ljust(NAME_WIDTH)} {text}")
    errors = sum(finding.level == "error" for finding in findings)
    if as_json:
        checks = [{key: it for key, it in finding._asdict().items() if it is not None} for finding in findings]
        say_json({"ok": not errors, "checks": checks})
    else:
        say(f"\n{count(errors, 'problem')} to mend." if errors else dim("\nReady to use."))
    sys.exit(FAILED if errors else 0)


def _examine(named: tuple[str, ...]) -> Iterator[Finding]:
    yield Finding("threadhost", "ok", f"{__version__}, on Python {platform.python_version()} ({sys.executable})")
    yield (config := _config())
    if config.level == "ok":
        settings = load_config()
        for fault in rule_faults(settings.permissions.rules, agent_names(settings)):
            yield Finding("rules", "warning", fault)
    yield Finding("data", "ok", f"{paths.state_dir()} (the log is {os.path.basename(paths.log_file())})")
    for name, level, text in (*check_programs(), *check_editors()):
        yield Finding(name, level, text)
    try:
        client = Client()
        host = connect_to_host("status", start=False).reply["status"]
    except (ConnectError, Refused) as error:
        yield Finding("host", "error", str(error))
        return
    yield from _host(host)
    if config.level == "ok":
        yield from _notify(host.get("notify", {}))
        yield from _agents(client, named)


def _config() -> Finding:
    try:
        load_config()
    except HostError as problem:
        return Finding("config", "error", f"{problem.message}\nNo agent is checked until that is mended.")
    path = paths.config_file()
    return Finding("config", "ok", path if os.path.exists(path) else f"{path} (not there, so the defaults apply)")


def _host(host: Json) -> Iterator[Finding]:
    text = f"{host['version']}, pid {host['pid']}, {count(host['threads'], 'thread')}"
    if host["version"] == __version__:
        yield Finding("host", "ok", text)
    else:
        yield Finding("host", "warning", f"{text}\nThat is not this version. `threadhost stop` makes way for it.")
    if sync := host.get("sync"):
        facts = ", ".join(str(sync[key]) for key in ("state", "url", "error") if sync.get(key))
        yield Finding("sync", "warning" if sync.get("error") else "ok", facts)


def _notify(status: Json) -> Iterator[Finding]:
    config = load_config().notify
    if config.command is None:
        return
    program, advice = config.command[0], "`threadhost doctor --notify` sends a test."
    if failure := status.get("lastFailure"):
        tally = f"{status['failed']} of {count(status['failed'] + status['sent'], 'run')} failed"
        yield Finding("notify", "warning", f"{tally}, the last {ago(failure['at'])}: {failure['message']}\n{advice}")
    elif not shutil.which(os.path.expanduser(program), path=config.env.get("PATH")):
        yield Finding("notify", "warning", f"There is no program {program}.")
    else:
        yield Finding("notify", "ok", f"{status.get('sent', 0)} sent since the host started. {advice}")


def _test_notification() -> Finding:
    problem = Client().call("notify/test").get("problem")
    return Finding("notify", "error", problem) if problem else Finding("notify", "ok", "The command took a test.")


def _agents(client: Client, named: tuple[str, ...]) -> Iterator[Finding]:
    known = {agent["name"]: agent for agent in client.call("agent/list")["agents"]}
    wanted = named or (load_config().default_agent,)
    for name in dict.fromkeys(named or (*wanted, *known)):
        trouble: Level = "error" if name in wanted else "warning"
        if name not in known:
            yield Finding(name, trouble, f"There is no such agent. There are: {', '.join(known)}")
        elif not known[name]["available"]:
            yield Finding(name, trouble, known[name].get("reason", "It cannot run."))
        else:
            yield _start(client, name, trouble, known[name]["default"])


def _start(client: Client, name: str, trouble: Level, is_default: bool) -> Finding:
    try:
        with passing_note(f"  {one_line(name).ljust(NAME_WIDTH)} starting; the first time may install it"):
            check = client.call("agent/check", agent=name, cwd=os.getcwd())
    except Refused as refusal:
        return Finding(name, trouble, refusal.message)
    facts = [
        " ".join(str(check[key]) for key in ("name", "version") if check.get(key)),
        f"started in {check['startMs'] / 1000:.1f} s" if "startMs" in check else "",
        {"ok": "logged in", "required": "not logged in"}.get(
            check["login"], "" if "error" in check else "login unknown"
        ),
        "the default" if is_default else "",
    ]
    lines = [", ".join(filter(None, facts)), wording.problem(check["error"]) if "error" in check else ""]
    works = "error" not in check and check["login"] != "required"
    return Finding(name, "ok" if works else trouble, "\n".join(filter(None, lines)), check)
