"""Logging in to the agent from an ACP client."""

import shlex
import subprocess

import pytest

from support.scripts import AGENT

EXPIRED = ["fail", -32000, "Authentication required"]


@pytest.fixture(autouse=True)
def claude(host):
    """The built-in agent of that name. Here its program is the scripted agent, and its login repeats the arguments."""
    config = host.home / "config.toml"
    config.write_text(config.read_text().replace("[agents.claude]", "[agents.spare]").replace('"plain"', '"claude"', 1))
    program = host.root / "claude-agent-acp"
    agent = shlex.join([*AGENT, str(host.state), "claude"])
    program.write_text(f'#!/bin/sh\nif [ "$1" ]; then echo "ran $*"; else exec {agent}; fi\n')
    program.chmod(0o755)
    host.env["PATH"] = f"{host.root}:/usr/bin:/bin"


def test_a_login_is_offered_only_in_a_form_that_the_client_can_run(host, connect):
    assert connect().hello["authMethods"] == []
    [standard] = connect(auth={"terminal": True}).hello["authMethods"]
    assert host.cli("acp", *standard["args"]).stdout == "ran --cli auth login\n"
    [zeds] = connect(_meta={"terminal-auth": True}).hello["authMethods"]
    task = zeds["_meta"]["terminal-auth"]
    env = {"PATH": host.env["PATH"], "HOME": host.env["HOME"]} | task["env"]
    assert subprocess.check_output([task["command"], *task["args"]], env=env) == b"ran --cli auth login\n"


def test_a_login_that_is_not_known_is_refused(host):
    result = host.cli("acp", "--agent", "plain", "--login")
    assert result.returncode == 1
    assert "No login command is known for plain" in result.stderr


def test_a_session_goes_on_after_a_login(connect):
    zed = connect(auth={"terminal": True})
    assert zed.play(session := zed.new(), EXPIRED)["error"]["code"] == -32000
    zed.call("authenticate", {"methodId": "login"})
    assert "result" in zed.play(session, ["say", "back"])


def test_a_login_button_is_not_brought_up_for_another_agent(connect, editor):
    thread = editor.create("plain").id
    for capabilities, code in (({"auth": {"terminal": True}}, -32603), ({}, -32000)):
        zed = connect(**capabilities)
        zed.load(thread)
        error = zed.play(thread, EXPIRED)["error"]
        assert (error["code"], error["data"]["code"]) == (code, "authRequired")
