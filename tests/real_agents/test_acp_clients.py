"""acpx, an ACP client that we did not write, through `threadhost acp` to real Claude."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from support.real_agents import say


def acpx(host, *arguments):
    program = Path(os.environ["THREADHOST_TEST_ACP_CLIENTS"], "node_modules/.bin/acpx")
    agent = shlex.join([host.program, "acp", "--agent", "claude"])
    command = [program, "--agent", agent, "--approve-all", "--ttl", "1", "--format", "quiet", *arguments]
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
