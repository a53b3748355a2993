"""What ends with an agent, what stays, and what the user is told."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from support.waiting import alive, until
from threadhost.platform.descendants import MARK, kill_marked

SERVER = """
import os, socket, sys, time
server = socket.create_server(("127.0.0.1", 0)) if sys.argv[1] == "tcp" else socket.create_server(sys.argv[1], family=1)
if os.fork():
    os._exit(0)
os.setsid()
print(os.getpid(), server.getsockname()[1], flush=True)
client = server.accept()
print("accepted", flush=True)
time.sleep(120)
"""


@pytest.mark.parametrize(("kind", "used", "stays"), [("s", False, True), ("tcp", True, True), ("tcp", False, False)])
def test_a_daemon_stays_if_others_can_be_using_it(scratch, kind, used, stays):
    command, env = [sys.executable, "-c", SERVER, kind + "0" * (kind == "s")], {MARK: scratch.name}
    with subprocess.Popen(command, env=env, cwd=scratch, stdout=subprocess.PIPE) as start, socket.socket() as client:
        pid, port = map(int, start.stdout.readline().split())
        start.wait()
        daemon = psutil.Process(pid)
        try:
            if used:
                client.connect(("127.0.0.1", port))
                start.stdout.readline()
            found = kill_marked({scratch.name})
            assert [[it.pid for it in part] for part in (found.spared, found.killed)] == [
                [pid] * stays,
                [pid] * (not stays),
            ]
            until(lambda: alive(pid) == stays, "its end")
        finally:
            with contextlib.suppress(psutil.Error):
                daemon.kill()


def notices(view):
    return {entry["code"]: entry["text"] for entry in view.entries.values() if entry["kind"] == "notice"}


@pytest.mark.processes
@pytest.mark.parametrize("ending", ["release", "stop"])
def test_a_notice_names_the_commands_that_ended_with_the_agent_and_not_its_own_parts(host, editor, ending):
    view = editor.create()
    editor.play(view, ["child"], ["daemon"])
    child, daemon = (record["child"] for record in host.log("child"))
    assert host.cli(ending, *[view.id] * (ending == "release")).returncode == 0
    until(lambda: not alive(child) and not alive(daemon), "both to end")
    expected = f"These processes were killed when the agent ended: sleep 120 (pid {daemon})."
    assert notices(host.editor().watch(view.id)) == {"processesKilled": expected}


@pytest.mark.processes
@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("ending", ["release", "crash"])
def test_a_tmux_server_that_the_agent_started_keeps_the_users_sessions(host, editor, ending):
    tmux, view = ["tmux", "-S", str(host.root / "tmux")], editor.create()

    def run(*arguments):
        return subprocess.run([*tmux, *arguments], env=host.env, capture_output=True, text=True).stdout

    orphan = None
    try:
        editor.play(view, ["run", [*tmux, "new", "-d", "-s", "dev", "sleep 100"]], ["daemon"])
        run("new", "-d", "-s", "mine", f"(nohup sleep 100 >/dev/null 2>&1 & echo $! >{host.root}/pid); sleep 100")
        file = host.root / "pid"
        orphan = int(until(lambda: file.exists() and file.read_text(), "the user's own orphan"))
        if ending == "crash":
            host.crash()
            host.editor()
        else:
            host.cli("release", view.id)
            assert "tmux" in until(lambda: notices(view).get("serversKept"), "the notice")
        until(lambda: not alive(host.log("child")[0]["child"]), "the agent's orphan to end")
        assert ("mine" in run("ls"), alive(orphan)) == (True, True)
    finally:
        if orphan and alive(orphan):
            os.kill(orphan, 9)
        run("kill-server")
