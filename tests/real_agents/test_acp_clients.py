"""`threadhost acp` in front of the real agents, and behind acpx, an ACP client that we did not write."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support.acp_editor import AcpEditor
from support.acp_schema import check_conversation
from support.real_agents import AGENTS, say


def acpx(host, *arguments):
    program = Path(os.environ["THREADHOST_TEST_ACP_CLIENTS"], "node_modules/.bin/acpx")
    agent = shlex.join([host.program, "acp", "--agent", "claude"])
    # acpx refuses a prompt that comes just as its background process times out, so that outlasts the test.
    command = [program, "--agent", agent, "--approve-all", "--ttl", "300", "--format", "quiet", *arguments]
    done = subprocess.run(command, env=host.env, cwd=host.workspace, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_acpx_completes_a_turn(host):
    assert acpx(host, "exec", "@say hello from acpx") == "hello from acpx"


def test_an_acpx_session_is_a_thread_that_an_editor_shares(host, editor):
    acpx(host, "sessions", "new")
    assert acpx(host, "prompt", "@say one") == "one"
    [thread] = editor.call("threadhost/thread/list", {})["threads"]
    view = editor.watch(thread["id"])
    assert say(editor, view, "@say two") == "two"
    assert acpx(host, "prompt", "@say three") == "three"
    acpx(host, "sessions", "close")
    exported = json.loads(editor.call("threadhost/thread/export", {"threadId": view.id, "format": "json"})["text"])
    assert [entry["text"] for entry in exported["entries"] if entry["kind"] == "message"] == ["one", "two", "three"]


@pytest.mark.parametrize("agent", AGENTS)
def test_what_a_real_agent_offers_and_says_is_valid_acp(host, agent):
    host.peers.append(zed := AcpEditor([host.program, "acp", "--agent", agent], host.env, host.workspace))
    opened = zed.begin("session/new", zed.setup).get(timeout=300)["result"]
    assert "modes" in opened or "configOptions" in opened
    assert zed.type(opened["sessionId"], "@say hello").get(timeout=300)["result"]["stopReason"] == "end_turn"
    assert zed.text().endswith("hello")
    zed.load(opened["sessionId"])
    check_conversation(zed)
